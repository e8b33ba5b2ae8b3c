"""The extractor of the fast path. `sparse` has its rules."""

import contextlib
import itertools
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from vtg_tf.errors import InputError
from vtg_tf.io import files, progress
from vtg_tf.io.names import as_path
from vtg_tf.video import footage, sparse
from vtg_tf.video.extract import MOSTLY, Extraction, Extractor, Features
from vtg_tf.video.frames import Frames
from vtg_tf.video.media.views import is_plain
from vtg_tf.video.prefetch import prefetched
from vtg_tf.video.sampling import Sampler

_PART = 17  # Pictures that the decoder hands over at once. A minute has fewer.
_COMPARED = 400  # About so many are compared with each other. An hour has fewer.
_DECODING = 0.3  # Its share of the work, for reports of progress.


class _Part(NamedTuple):
    """Some of a video's pictures, each `[frames, size, size, 3]`. If it has none, its outcome."""

    pictures: list[np.ndarray]
    is_last: bool = True
    sampler: Sampler | None = None
    error: InputError | None = None


class FastExtractor(Extractor):
    """The sparse pass of `whole`, which fills in the rows that it leaves out.

    With `only`, it is the fine pass, which gives just those ascending rows.
    """

    def __init__(self, whole: Extractor, only: np.ndarray | None = None) -> None:
        assert whole.spec.rate
        super().__init__(
            rate=whole.spec.rate, network=whole.network, preprocessing=whole.spec.preprocessing
        )
        self._only = only
        self.fast_path = [sparse.VERSION, *([] if only is None else [only.tolist()])]

    def extract_all(
        self,
        videos: files.StrPath | Sequence[files.StrPath | Frames],
        *,
        on_progress: Callable[[float], object] | None = None,
        apart: bool = True,
        skip: Callable[[int], bool] = lambda index: False,
    ) -> Generator[Extraction, None, None]:
        given: list[Path | Frames] = list(map(as_path, files.listed(cast(Any, videos))))
        if given:
            self._check_weights()
        stopped = threading.Event()
        # Decoding keeps only a video or two ahead, since their frames are being kept.
        with (
            prefetched(self._parts(given, skip, stopped), ahead=1) as parts,
            contextlib.ExitStack() as leaving,
            progress.positions(len(given), on_progress) as report,
        ):
            leaving.callback(stopped.set)
            for index in range(len(given)):
                extraction = self._extraction(parts, lambda share: report(index + share))  # noqa: B023
                report(index + 1)
                yield extraction

    def _parts(
        self, videos: Sequence[Path | Frames], skip: Callable[[int], bool], stopped: threading.Event
    ) -> Generator[_Part, None, None]:
        for index, video in enumerate(videos):
            if skip(index):
                yield _Part([])
                continue
            try:
                sampler = self._sampler(video)
                rows = itertools.takewhile(lambda row: not stopped.is_set(), sampler)
                pictures, is_last = (picture for [picture] in rows), False
                while not is_last:
                    part = list(itertools.islice(pictures, _PART))
                    yield _Part(part, is_last := len(part) < _PART, sampler)
            except InputError as error:
                yield _Part([], error=error)

    def _sampler(self, video: Path | Frames) -> Sampler:
        rate, preprocessing = self._rate, self.spec.preprocessing
        sampler = Sampler(
            footage.shared(video), rate, self.network.views, preprocessing=preprocessing
        )
        count = sampler.num_rows
        if self._only is not None:
            sampler.wanted = self._only[self._only < count]
        elif sparse.is_long(count, rate):
            sampler.take_keyframes(
                sparse.sparse_rows(count, rate), sparse.keyframe_slack(count, rate)
            )
        else:
            sampler.wanted, sampler.keeps_all = sparse.sparse_rows(count, rate), True
        return sampler

    def _extraction(self, parts: Iterator[_Part], report: Callable[[float], object]) -> Extraction:
        """What comes of the next video. `report` is told what share of it is done."""
        rows, waiting = list[np.ndarray](), list[np.ndarray]()
        plain, work, total = 0, 0.0, 1

        def encode(pictures: np.ndarray) -> np.ndarray:
            nonlocal work
            report(work / total)
            work += (1 - _DECODING) * len(pictures)
            batches = range(0, len(pictures), size := self.network.batch_size)
            return np.concatenate([self.network([pictures[n : n + size]]) for n in batches])

        for part in parts:
            if part.sampler and part.pictures:
                waiting += part.pictures
                plain += sum(is_plain(picture[0]) for picture in part.pictures)
                work, total = work + _DECODING * len(part.pictures), len(part.sampler.wanted)
                report(work / total)
            if waiting and part.sampler and (part.is_last or len(waiting) >= _COMPARED):
                rows.extend(sparse.encoded(np.stack(waiting), encode))
                waiting.clear()
            if part.is_last:
                break
        if (sampler := part.sampler) is None or not rows:
            return Extraction(part.error)
        found = np.stack(rows)
        if self._only is None:
            found = sparse.filled(sampler.wanted[: len(rows)], found, sampler.num_rows)
        features = Features(found, sampler.duration)
        return Extraction(features, plain > MOSTLY * len(rows), sampler.damage)
