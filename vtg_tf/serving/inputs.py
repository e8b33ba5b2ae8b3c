"""Turns whatever a user points at into the feature rows that a model expects."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vtg_tf.errors import InputError
from vtg_tf.progress import log
from vtg_tf.serving import _folders
from vtg_tf.serving.card import ModelCard
from vtg_tf.serving.results import Failure
from vtg_tf.video.backbones.network import Network
from vtg_tf.video.extract import Extractor
from vtg_tf.video.feature_files import is_feature_file
from vtg_tf.video.features import FeatureStore, open_features
from vtg_tf.video.preprocessing import Preprocessing


class Observed(NamedTuple):
    """One video as a model sees it."""

    name: str
    rows: np.ndarray  # float32 [rows, width], at the model's rate
    duration: float
    blank: bool = False  # Known only for a video file.


class InputReader:
    """Reads videos, folders and feature files for the model that `card` describes.

    Args:
        card: Gives the backbone, the rate and the width.
        backbone_weights: Files or folders to use in place of downloads.
        find_network: Gives the backbone of a name, in place of loading it here.
        preprocessing: For videos, in place of what the card calls for.
    """

    def __init__(
        self,
        card: ModelCard,
        backbone_weights: Sequence[str] = (),
        *,
        find_network: Callable[[str], Network] | None = None,
        preprocessing: Preprocessing | None = None,
    ) -> None:
        self._card = card
        self._preprocessing = preprocessing or card.preprocessing.for_inference(card.backbone)
        self._find_network = find_network or functools.partial(
            Network, weights=backbone_weights, version=self._preprocessing.version
        )

    def read_video(self, path: Path, on_progress: Callable[[float], object]) -> Observed:
        """Reads one file as a video, whatever its name. `on_progress` is told from 0 to 1."""
        [(encoded, blank)] = self._extractor.observe_all([path], on_progress=on_progress)
        if isinstance(encoded, InputError):
            raise encoded
        return Observed(
            str(path), self._of_right_width(encoded.rows, path), encoded.duration, blank
        )

    def read(self, inputs: Iterable[Path]) -> Iterator[Observed | Failure]:
        """Yields every video of `inputs`, in order. One that fails does not stop the rest."""
        for path in inputs:
            try:
                if path.is_dir():
                    yield from self._folder(path)
                elif is_feature_file(path):
                    yield from self._features(path)
                else:
                    yield from self._videos([path])
            except InputError as error:
                yield Failure(str(path), str(error))

    def _folder(self, path: Path) -> Iterator[Observed | Failure]:
        has_features, videos = _folders.contents(path)
        if has_features:
            try:
                yield from self._features(path)
            except InputError as error:
                yield Failure(str(path), str(error))
        if videos:
            yield from self._videos(videos)

    def _videos(self, paths: Sequence[Path]) -> Iterator[Observed | Failure]:
        for path, (encoded, blank) in zip(paths, self._extractor.observe_all(paths), strict=True):
            if isinstance(encoded, InputError):
                yield Failure(str(path), str(encoded))
            else:
                yield Observed(
                    str(path), self._of_right_width(encoded.rows, path), encoded.duration, blank
                )

    def _features(self, path: Path) -> Iterator[Observed | Failure]:
        store = open_features(path, rate=self._card.rate)
        if None not in (store.spec.backbone, self._card.backbone) and (
            store.spec.backbone != self._card.backbone
        ):
            raise InputError(
                f"{path}: these features come from {store.spec.backbone}, "
                f"but the model was trained on {self._card.backbone}."
            )
        trained = self._card.preprocessing
        if conflict := store.spec.preprocessing.conflict(trained, store.spec.backbone):
            raise InputError(f"{path}: {conflict}.")
        for video in store:
            name = str(path) if path.is_file() and list(store) == [path.stem] else video
            try:
                yield self._stored(store, video, name)
            except InputError as error:
                yield Failure(name, str(error))

    def _stored(self, store: FeatureStore, video: str, name: str) -> Observed:
        rows, rate = self._of_right_width(store[video], name), store.spec.rate or self._card.rate
        if not rows.any():
            log.warning("warning: %s: the features are all zero, so the result is a guess.", name)
        duration = store.duration(video) or len(rows) / rate
        if rate != self._card.rate:  # Take the row that covers each new row's middle.
            middles = np.arange(max(1, round(len(rows) * self._card.rate / rate))) + 0.5
            rows = rows[np.minimum((middles * rate / self._card.rate).astype(int), len(rows) - 1)]
        return Observed(name, rows, duration)

    def _of_right_width(self, rows: np.ndarray, name: object) -> np.ndarray:
        if rows.shape[1] != self._card.width:
            raise InputError(
                f"{name}: the features are {rows.shape[1]} wide, "
                f"but the model takes {self._card.width}."
            )
        return rows

    @functools.cached_property
    def _extractor(self) -> Extractor:
        if self._card.backbone is None:
            raise InputError(
                "The model's features came from an unknown backbone, so it cannot read videos. "
                "Give it feature files, or prepare its dataset with --backbone."
            )
        network = self._find_network(self._card.backbone)
        return Extractor(
            self._card.backbone, self._card.rate, network=network, preprocessing=self._preprocessing
        )
