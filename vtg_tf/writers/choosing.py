"""Which writer words a network's results."""

import dataclasses
import functools
from typing import TypeVar

from vtg_tf.analysis.video import Video
from vtg_tf.errors import UsageError
from vtg_tf.export import ready_made
from vtg_tf.export.card import ModelCard
from vtg_tf.results import NETWORK, Paragraph, Title
from vtg_tf.writers import Writer

AUTO = "auto"
TIMEOUT = 300.0

_LONGEST_TIMEOUT = 86_400
_Result = TypeVar("_Result", Title, Paragraph)


class WriterChoice:
    """What a user has asked for. `vtg_tf.load` explains the arguments.

    Attributes:
        server: The writer, if it is a server.
    """

    def __init__(self, writer: str | Writer | None, model: str | None, timeout: float) -> None:
        self._asked, self._model = writer, model
        self.server: Writer | None = None
        if not 0 < timeout <= _LONGEST_TIMEOUT:
            raise UsageError(f"--writer_timeout must be above 0, and at most a day, not {timeout}.")
        if isinstance(writer, str) and "://" in writer:
            from vtg_tf.writers.server.writer import ServerWriter

            self.server = ServerWriter(writer, model, timeout=timeout)
        elif writer not in (None, AUTO, NETWORK) and not isinstance(writer, Writer):
            raise UsageError(
                f"The writer is {AUTO}, {NETWORK}, a URL such as http://localhost:11434, or an "
                "object that has title, describe and fingerprint."
            )
        if model and (writer == NETWORK or isinstance(writer, Writer)):
            raise UsageError(f"--writer_model names the model of --writer={AUTO} or of a server.")

    def of(self, card: ModelCard, video: Video | None = None) -> Writer | None:
        """The writer for that network, and for `video`. None stands for the network's own words."""
        if isinstance(self._asked, Writer):
            return _Signed(self._asked)
        asked = self._asked or (AUTO if self._model or ready_made.has_card(card) else NETWORK)
        if asked == NETWORK or (video and not video.source and not video.transcript.speech):
            return None
        return self.server or self._embedded

    def listens(self, card: ModelCard) -> bool:
        """Whether that network's writer is sure to ask what is said. A user's own may not."""
        return not isinstance(self._asked, Writer) and self.of(card) is not None

    @functools.cached_property
    def _embedded(self) -> Writer:
        from vtg_tf.writers.embedded import EmbeddedWriter

        return EmbeddedWriter(self._model)


class _Signed:
    """A user's own writer. Its results are checked, and bear its class's name unless it signs."""

    def __init__(self, writer: Writer) -> None:
        self._writer, self._name = writer, type(writer).__name__

    @property
    def fingerprint(self) -> str:
        return f"{self._name} {self._writer.fingerprint}"

    def title(self, video: Video, draft: Title) -> Title:
        return self._checked(self._writer.title(video, draft), draft)

    def describe(self, video: Video, draft: Paragraph) -> Paragraph:
        return self._checked(self._writer.describe(video, draft), draft)

    def _checked(self, own: object, draft: _Result) -> _Result:
        if not isinstance(own, type(draft)):
            raise UsageError(
                f"{self._name} must return a {type(draft).__name__}, not {type(own).__name__}. "
                "Use dataclasses.replace(draft, ...)."
            )
        return dataclasses.replace(own, writer=self._name) if own.writer == draft.writer else own
