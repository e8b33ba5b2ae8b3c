"""The one path of inference: exported SavedModels, here or on a server, run on videos."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from vtg_tf.errors import InputError, UsageError
from vtg_tf.files import StrPath, listed
from vtg_tf.serving.answers import answer
from vtg_tf.serving.card import ModelCard
from vtg_tf.serving.inputs import InputReader, Observed
from vtg_tf.serving.local import LocalSource
from vtg_tf.serving.predictor import Predictor, Source
from vtg_tf.serving.remote import RemoteSource
from vtg_tf.serving.results import Failure, Paragraph, Title
from vtg_tf.serving.server import Server
from vtg_tf.serving.signatures import CANDIDATES, MAX_CANDIDATES
from vtg_tf.serving.transport import NotFoundError
from vtg_tf.video.preprocessing import Preprocessing

_Result = TypeVar("_Result")
_COMMANDS = {"title": "title", "paragraph": "describe"}


class Model:
    """A titler, a describer, or one of each. `vtg_tf.load` makes one, and explains the arguments.

    Attributes:
        source: Where the SavedModels run.
    """

    def __init__(
        self,
        path: StrPath | Sequence[StrPath],
        *,
        backbone_weights: Sequence[str] = (),
        server: Server | None = None,
        crop_bars: bool | None = None,
        tone_map: bool | None = None,
    ) -> None:
        self._crop_bars, self._tone_map = crop_bars, tone_map
        backbone_weights = listed(backbone_weights)
        self._on_disk = LocalSource(listed(path), backbone_weights)
        self.source: Source = (
            RemoteSource(server, self._on_disk, backbone_weights) if server else self._on_disk
        )

    @property
    def path(self) -> Path | None:
        """The SavedModel's folder; of several, the first. None if it is only on a server."""
        return next((model.path for model in self._on_disk.models.values()), None)

    @property
    def card(self) -> ModelCard:
        """What it was trained on, and how it scored. Of two models, the titler's."""
        return self.predictors()[0].card

    def title(self, video: StrPath, *, candidates: int = 0) -> Title:
        """The title of one video, or of one video's feature file. Raises `InputError`.

        `candidates` asks for up to so many different titles, as `Title.candidates`.
        """
        return _only(self.titles([video], candidates=candidates), video)

    def titles(
        self, inputs: StrPath | Iterable[StrPath], *, candidates: int = 0
    ) -> Iterator[Title | Failure]:
        """A result for each video in `inputs`: video files, folders and feature files."""
        if not 0 <= candidates <= MAX_CANDIDATES:
            raise UsageError(f"Ask for up to {MAX_CANDIDATES} candidates, not {candidates}.")
        if candidates and CANDIDATES not in (model := self.predictors("title")[0]).signature_names:
            raise UsageError(f"{model}: too old to give candidates. Run `vtg export` again.")
        return self._each(inputs, "title", candidates)

    def describe(self, video: StrPath) -> Paragraph:
        """The paragraph of one video, or of one video's feature file. Raises `InputError`."""
        return _only(self.paragraphs([video]), video)

    def paragraphs(self, inputs: StrPath | Iterable[StrPath]) -> Iterator[Paragraph | Failure]:
        """A result for each video in `inputs`: video files, folders and feature files."""
        return self._each(inputs, "paragraph")

    def analyze(
        self,
        video: StrPath,
        *,
        task: str | None = None,
        on_progress: Callable[[float], object] = lambda share: None,
    ) -> list[Title | Paragraph]:
        """What each model says of one video file. Models that take the same features share them.

        Args:
            video: Always read as a video, whatever its name.
            task: "title" or "paragraph", to run only that model.
            on_progress: Is told how much of the reading is done, from 0 to 1.
        """
        models = self.predictors(task)
        kinds = [(m.card.backbone, m.card.rate, self._preprocessing(m.card)) for m in models]
        cards = {kind: model.card for kind, model in zip(kinds, models, strict=True)}
        seen: dict[object, Observed] = {}
        for kind, card in cards.items():
            seen[kind] = self._reader(card).read_video(
                Path(video), lambda share: on_progress((len(seen) + share) / len(cards))
            )
        return [answer(model, seen[kind]) for kind, model in zip(kinds, models, strict=True)]

    def predictors(self, task: str | None = None) -> list[Predictor]:
        """The model for `task`; with no task, every model that writes. Never an empty list."""
        if task and (model := self.source.find(task)):
            return [model]
        writers = list(self.source.writers().values())
        if writers and task:
            other = writers[0].card.task
            raise UsageError(
                f"{writers[0]}: this model writes {other}s, not {task}s. Use `{_COMMANDS[other]}`."
            )
        if not writers and isinstance(self.source, RemoteSource):
            raise NotFoundError(
                f"{self.source}: it serves no model named `title` or `paragraph`. If yours has "
                f"another name, write {self.source}/NAME."
            )
        if not writers:
            raise UsageError(f"{self.source}: a backbone writes nothing. Name a run or its export.")
        return writers

    def _each(
        self, inputs: StrPath | Iterable[StrPath], task: str, candidates: int = 0
    ) -> Iterator[Any]:
        [model] = self.predictors(task)
        paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs  # It may be lazy.
        videos = self._reader(model.card).read(map(Path, paths))
        return (
            video if isinstance(video, Failure) else answer(model, video, candidates=candidates)
            for video in videos
        )

    def _reader(self, card: ModelCard) -> InputReader:
        preprocessing = self._preprocessing(card)
        find_network = functools.partial(self.source.network, version=preprocessing.version)
        return InputReader(card, find_network=find_network, preprocessing=preprocessing)

    def _preprocessing(self, card: ModelCard) -> Preprocessing:
        return card.preprocessing.for_inference(
            card.backbone, crop_bars=self._crop_bars, tone_map=self._tone_map
        )


def _only(results: Iterator[_Result | Failure], video: StrPath) -> _Result:
    result, another = next(results), next(results, None)
    if another is not None:
        raise UsageError(f"{video}: holds several videos. Use the method that takes many.")
    if isinstance(result, Failure):
        raise InputError(result.error)
    return result
