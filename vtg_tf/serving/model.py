"""The one path of inference: an exported SavedModel, run on videos or on features."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from vtg_tf import runtime
from vtg_tf.data.annotation import Event
from vtg_tf.data.times import inside
from vtg_tf.errors import InputError, UsageError
from vtg_tf.files import StrPath
from vtg_tf.serving.card import ModelCard, find_version
from vtg_tf.serving.inputs import InputReader, Observed
from vtg_tf.serving.results import Failure, Paragraph, Title

_Result = TypeVar("_Result")
_COMMANDS = {"title": "title", "paragraph": "describe"}


class Model:
    """An exported model. `vtg_tf.load` makes one.

    Attributes:
        path: The SavedModel's folder.
        card: What it was trained on, and how it scored.
    """

    def __init__(self, path: StrPath, *, backbone_weights: Sequence[str] = ()) -> None:
        self.path = find_version(Path(path))
        self.card = ModelCard.load(self.path)
        self._reader = InputReader(self.card, backbone_weights)

    def title(self, video: StrPath) -> Title:
        """The title of one video, or of one video's feature file. Raises `InputError`."""
        return _only(self.titles([video]), video)

    def titles(self, inputs: Iterable[StrPath]) -> Iterator[Title | Failure]:
        """A result for each video in `inputs`: video files, folders and feature files."""
        return self._each(inputs, "title", self._title)

    def describe(self, video: StrPath) -> Paragraph:
        """The paragraph of one video, or of one video's feature file. Raises `InputError`."""
        return _only(self.paragraphs([video]), video)

    def paragraphs(self, inputs: Iterable[StrPath]) -> Iterator[Paragraph | Failure]:
        """A result for each video in `inputs`: video files, folders and feature files."""
        return self._each(inputs, "paragraph", self._paragraph)

    def _each(
        self, inputs: Iterable[StrPath], task: str, run: Callable[[Observed], _Result]
    ) -> Iterator[_Result | Failure]:
        if self.card.task != task:
            raise UsageError(
                f"{self.path}: this model writes {self.card.task}s, not {task}s. "
                f"Use `{_COMMANDS[self.card.task]}`."
            )
        videos = self._reader.read(map(Path, inputs))
        return (video if isinstance(video, Failure) else run(video) for video in videos)

    def _title(self, video: Observed) -> Title:
        outputs = self._predict(video.rows)
        covered = len(video.rows) / self.card.rate
        return Title(
            video=video.name,
            duration=video.duration,
            title=outputs["text"].decode(),
            highlight=inside(outputs["highlight"], covered, video.duration),
            curve=tuple(outputs["highlight_curve"].tolist()),
            clip_seconds=float(outputs["clip_seconds"]),
        )

    def _paragraph(self, video: Observed) -> Paragraph:
        outputs = self._predict(video.rows)
        covered = len(video.rows) / self.card.rate
        events = tuple(
            Event(*inside(span, covered, video.duration), sentence.decode())
            for span, sentence in zip(outputs["spans"], outputs["sentences"], strict=True)
        )
        return Paragraph(video=video.name, duration=video.duration, events=events)

    def _predict(self, rows: np.ndarray) -> dict[str, Any]:
        signature = self._saved_model.signatures["serving_default"]
        outputs = signature(features=rows[None], num_rows=np.array([len(rows)], np.int32))
        return {name: tensor.numpy()[0] for name, tensor in outputs.items()}

    @functools.cached_property
    def _saved_model(self) -> Any:
        runtime.start()
        import tensorflow as tf
        from google.protobuf.message import DecodeError

        try:
            return tf.saved_model.load(str(self.path))
        except (
            OSError,
            DecodeError,
            IndexError,
            RuntimeError,
            ValueError,
            tf.errors.OpError,
        ) as error:
            cause = str(error).strip().splitlines()[0]
            raise InputError(f"{self.path}: the SavedModel is damaged: {cause}") from error


def _only(results: Iterator[_Result | Failure], video: StrPath) -> _Result:
    result, another = next(results), next(results, None)
    if another is not None:
        raise UsageError(f"{video}: holds several videos. Use the method that takes many.")
    if isinstance(result, Failure):
        raise InputError(result.error)
    return result
