"""Video files to features: decoding on one thread, the backbone on another.

Example:
    rows, duration = Extractor().encode("clip.mp4")
"""

import collections
import dataclasses
import functools
import itertools
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from vtg_tf.errors import InputError, UsageError
from vtg_tf.io import files, progress
from vtg_tf.io.names import as_path
from vtg_tf.video import footage
from vtg_tf.video.backbones import DEFAULT_BACKBONE, View, catalog
from vtg_tf.video.backbones.network import Network
from vtg_tf.video.features.store import FeatureSpec
from vtg_tf.video.frames import Frames
from vtg_tf.video.media.views import is_plain
from vtg_tf.video.prefetch import prefetched
from vtg_tf.video.preprocessing import CURRENT, Preprocessing
from vtg_tf.video.sampling import Sampler

DEFAULT_RATE = 0.5
MOSTLY = 0.9  # A video is blank if more than this share of its pictures are.

_MIN_RATE, _MAX_RATE = 0.001, 120
_ROWS_AHEAD = 128  # Enough to keep the decoder busy while TensorFlow starts.


class Features(NamedTuple):
    """One video's features, float32 `[rows, width]`, and its length in seconds."""

    rows: np.ndarray
    duration: float


class Extraction(NamedTuple):
    """What came of one video.

    Attributes:
        features: Or its error. None if it was skipped.
        blank: Whether it is of one plain colour nearly throughout.
        damage: What is wrong with its file, such as "it is cut short".
    """

    features: Features | InputError | None
    blank: bool = False
    damage: str | None = None


@dataclasses.dataclass
class _Job:
    """One video on its way through. Only `rows` is not the decoding thread's to set.

    Rows with the same pictures as the one before, as in a slide show, go through the network
    once: `repeats` says how many rows each of `rows` stands for.
    """

    sampler: Sampler | None = None
    error: InputError | None = None
    repeats: list[int] = dataclasses.field(default_factory=list)
    plain: list[bool] = dataclasses.field(default_factory=list)
    rows: list[np.ndarray] = dataclasses.field(default_factory=list)

    def outcome(self) -> Extraction:
        if self.error or not self.sampler:
            return Extraction(self.error)
        blank_rows = sum(itertools.compress(self.repeats, self.plain))
        rows = np.repeat(self.rows, self.repeats, axis=0)
        features = Features(rows, self.sampler.duration)
        return Extraction(features, blank_rows > MOSTLY * sum(self.repeats), self.sampler.damage)


def warn_of_damage(video: object, damage: str | None) -> None:
    """Says what is wrong with a video's file, if anything is."""
    if damage:
        progress.log.warning("warning: %s: %s. Using what can be decoded.", video, damage)


class Extractor:
    """A backbone at a rate. The network loads when the first frame is ready.

    Args:
        backbone: A name or an alias; `a+b` concatenates two.
        rate: Rows a second.
        weights: Files or folders to use in place of downloads, each `PATH` or `NAME=PATH`.
        network: Runs the backbone, if it is loaded already or is somewhere else.
        preprocessing: Whether to crop black bars and to tone-map HDR, and the backbone's version.
            If it names the digest of weights, others are refused.

    Attributes:
        fast_path: Says which rows it looks at, if not all of them. See `FastExtractor`.
        shares_frames: Whether it takes the frames that the fast path has kept.
    """

    def __init__(
        self,
        backbone: str = DEFAULT_BACKBONE,
        rate: float = DEFAULT_RATE,
        *,
        weights: files.StrPath | Sequence[files.StrPath] = (),
        network: Network | None = None,
        preprocessing: Preprocessing = CURRENT,
    ) -> None:
        if not _MIN_RATE <= rate <= _MAX_RATE:
            raise UsageError(
                f"The feature rate must be from {_MIN_RATE} to {_MAX_RATE} rows a second, "
                f"not {rate}."
            )
        self._rate, self._weights = float(rate), tuple(map(str, files.listed(weights)))
        self._network = network or Network(backbone, self._weights, version=preprocessing.version)
        self.spec = FeatureSpec(self._network.name, self._rate, preprocessing)
        self.fast_path: list[object] = []
        self.shares_frames = False

    def __reduce__(self) -> tuple[Callable[..., "Extractor"], tuple[str | None, float]]:
        """Only the settings travel to another process, which loads its own network."""
        preprocessing = self.spec.preprocessing
        make = functools.partial(Extractor, weights=self._weights, preprocessing=preprocessing)
        return make, (self.spec.backbone, self._rate)

    @property
    def network(self) -> Network:
        """What runs the backbone."""
        return self._network

    def with_preprocessing(self, preprocessing: Preprocessing) -> "Extractor":
        """The same but for that. It shares the network if it can."""
        name = self._network.name
        same = catalog.version_needed(name, preprocessing.version) == self._network.version
        network = self._network if same else None
        return Extractor(
            name, self._rate, weights=self._weights, network=network, preprocessing=preprocessing
        )

    def encode(self, video: files.StrPath | Frames) -> Features:
        """The features of one video. Raises `InputError` if none of it can be decoded."""
        [(features, _, damage)] = self.extract_all([video])
        if isinstance(features, InputError):
            raise features
        assert features
        warn_of_damage(video, damage)
        return features

    def extract_all(
        self,
        videos: files.StrPath | Sequence[files.StrPath | Frames],
        *,
        on_progress: Callable[[float], object] | None = None,
        apart: bool = False,
        skip: Callable[[int], bool] = lambda index: False,
    ) -> Generator[Extraction, None, None]:
        """Yields what came of each video, in order. Short videos share batches. It logs nothing.

        Args:
            videos: Files, or frames in memory.
            on_progress: Takes the bar's place. It is told how many videos are done, such as 2.5.
            apart: Whether no batch holds two videos. Each then comes out as soon as it is decoded,
                and its rows do not depend on its neighbours, even in their last bits.
            skip: Is asked, on the decoding thread, whether to pass over the video at an index.
        """
        given: list[Path | Frames] = list(map(as_path, files.listed(cast(Any, videos))))
        if given:
            self._check_weights()
        views = self._network.views if given else []
        batch: list[tuple[_Job, list[np.ndarray]]] = []
        decoded: collections.deque[_Job] = collections.deque()
        with (
            prefetched(self._decode(given, views, skip), ahead=_ROWS_AHEAD) as items,
            progress.positions(len(given), on_progress) as report,
        ):
            for job, pictures, position in items:
                report(position)
                if pictures is None:
                    decoded.append(job)
                    if apart:
                        self._run(batch)
                elif pictures:
                    batch.append((job, pictures))
                    if len(batch) == self._network.batch_size:
                        self._run(batch)
                while decoded and not (batch and batch[0][0] is decoded[0]):
                    yield decoded.popleft().outcome()
            self._run(batch)
        while decoded:
            yield decoded.popleft().outcome()

    def _check_weights(self) -> None:
        trained = self.spec.preprocessing
        if trained.weights_sha256:
            made = dataclasses.replace(trained, weights_sha256=self._network.weights_sha256)
            if conflict := made.conflict(trained, self._network.name):
                raise InputError(f"The backbone does not suit the model: {conflict}.")

    def _decode(
        self, videos: Sequence[Path | Frames], views: Sequence[View], skip: Callable[[int], bool]
    ) -> Generator[tuple[_Job, list[np.ndarray] | None, float], None, None]:
        """Yields the pictures of each row ([] if they repeat), then None at each video's end.

        With each comes the position in `videos`, such as 2.5 for the middle of the third.
        """
        for index, video in enumerate(videos):
            job = _Job()
            if skip(index):
                yield job, None, index + 1
                continue
            try:
                source = footage.shared(video) if self.shares_frames else video
                job.sampler = Sampler(
                    source, self._rate, views, preprocessing=self.spec.preprocessing
                )
                previous: list[np.ndarray] = []
                for row, pictures in enumerate(job.sampler):
                    position = index + row / len(job.sampler.wanted)
                    if previous and all(map(np.array_equal, pictures, previous)):
                        job.repeats[-1] += 1
                        yield job, [], position
                    else:
                        job.repeats.append(1)
                        job.plain.append(is_plain(pictures[0][0]))
                        yield job, pictures, position
                        previous = pictures
            except InputError as error:
                job.error = error
            yield job, None, index + 1

    def _run(self, batch: list[tuple[_Job, list[np.ndarray]]]) -> None:
        """Empties `batch` through the network, into its jobs."""
        if batch:
            jobs, pictures = zip(*batch, strict=True)
            rows = self._network([np.stack(view) for view in zip(*pictures, strict=True)])
            for job, row in zip(jobs, rows, strict=True):
                job.rows.append(row)
            batch.clear()
