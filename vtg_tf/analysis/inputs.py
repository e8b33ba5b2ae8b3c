"""Turns whatever a user points at into the feature rows that a model expects."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Generator, Iterator, Sequence, Sized
from pathlib import Path

import numpy as np

from vtg_tf.analysis import folders, media
from vtg_tf.analysis.listening import Listener
from vtg_tf.analysis.listening_ahead import Listening
from vtg_tf.analysis.media import NamedVideo, VideoInputs
from vtg_tf.analysis.stored import Stored, check_width, stored_in
from vtg_tf.analysis.video import Video
from vtg_tf.errors import InputError
from vtg_tf.export.card import ModelCard
from vtg_tf.results import Failure
from vtg_tf.video import sparse
from vtg_tf.video.backbones.network import Network
from vtg_tf.video.cache import FeatureCache
from vtg_tf.video.extract import Extraction, Extractor, Features, warn_of_damage
from vtg_tf.video.fast_path import FastExtractor
from vtg_tf.video.features.files import is_feature_file
from vtg_tf.video.frames import Frames
from vtg_tf.video.prefetch import HeadStart
from vtg_tf.video.preprocessing import Preprocessing

Entry = NamedVideo | Stored | Failure
"""One of the videos that an input stands for."""


def name_of(entry: Entry) -> str:
    """What the results call it."""
    return entry.video if isinstance(entry, Failure) else entry.name


class InputReader:
    """Reads videos, folders and feature files for the model that `card` describes.

    Args:
        card: Gives the backbone, the rate and the width.
        backbone_weights: Files or folders to use in place of downloads.
        feature_rate: The rows a second of feature files that do not give their own.
        listener: Gives each video's transcript, when that is asked for.
        listens_ahead: Whether it will be, so that listening can start with the frames.
        find_network: Gives the backbone of a name, in place of loading it here.
        preprocessing: For videos, in place of what the card calls for.
        cache: Keeps the rows of video files.
        exact: Whether every row of a video goes through the backbone. See `video.sparse`.
        motion: Whether its videos may go through the motion stream.
        embed: The backbone's text tower.
        interest: For the fine pass: gives `[rows]`, how much each row is worth a closer look.
        warm_up: Loads the models. It runs on another thread, while the backbone is at work.
    """

    def __init__(
        self,
        card: ModelCard,
        backbone_weights: Sequence[str] = (),
        *,
        feature_rate: float | None = None,
        listener: Listener | None = None,
        listens_ahead: bool = False,
        find_network: Callable[[str], Network] | None = None,
        preprocessing: Preprocessing | None = None,
        cache: FeatureCache | None = None,
        exact: bool = True,
        motion: bool = True,
        embed: Callable[[str], np.ndarray] | None = None,
        interest: Callable[[Video], np.ndarray] | None = None,
        warm_up: Callable[[], object] = lambda: None,
    ) -> None:
        self._warming, self._feature_rate = HeadStart(warm_up), feature_rate
        self._listens_ahead = listens_ahead
        self._listener, self._motion, self._embed = listener or Listener(), motion, embed
        self._card, self._cache, self._exact, self._interest = card, cache, exact, interest
        self._preprocessing = preprocessing or card.preprocessing.for_inference(card.backbone)
        self._find_network = find_network or functools.partial(
            Network, weights=backbone_weights, version=self._preprocessing.version
        )

    def read(self, inputs: VideoInputs) -> Iterator[Video | Failure]:
        """Yields every video of `inputs`, in order. One that fails does not stop the rest."""
        given = media.listed(inputs)
        self._listener.check_count(len(given) if isinstance(given, Sized) else 2)
        for each in given:
            with media.opened(each) as opened:
                try:
                    yield from self.observe(self.entries(opened))
                except InputError as error:
                    name = opened.name if isinstance(opened, NamedVideo) else str(opened)
                    yield Failure(name, str(error))

    def entries(self, given: Path | NamedVideo) -> list[Entry]:
        """The videos that one input stands for. None of them is read yet."""
        if isinstance(given, NamedVideo):
            return [given]
        has_features, videos = (True, []) if is_feature_file(given) else (False, [given])
        entries: list[Entry] = []
        try:
            if given.is_dir():
                has_features, videos = folders.contents(given)
            if has_features:
                entries += stored_in(given, self._card)
        except InputError as error:
            entries.append(Failure(str(given), str(error)))
            videos = [video for video in videos if video != given]
        self._listener.check_count(len(entries) + len(videos))
        return [*entries, *(NamedVideo(str(video), video) for video in videos)]

    def observe(
        self, entries: Sequence[Entry], on_progress: Callable[[float], object] | None = None
    ) -> Iterator[Video | Failure]:
        """Yields each of `entries`. `on_progress` is told how many are done, such as 2.5."""
        done = 0

        def report(position: float) -> None:
            if on_progress:
                on_progress(done + position)

        for _, run in itertools.groupby(entries, key=lambda entry: isinstance(entry, NamedVideo)):
            alike = list(run)
            if named := [entry for entry in alike if isinstance(entry, NamedVideo)]:
                yield from self._videos(named, report if on_progress else None)
            for index, entry in enumerate(alike):
                if not isinstance(entry, NamedVideo):
                    report(index + 1)
                    yield self._stored(entry) if isinstance(entry, Stored) else entry
            done += len(alike)

    def _videos(
        self, named: Sequence[NamedVideo], on_progress: Callable[[float], object] | None
    ) -> Iterator[Video | Failure]:
        extractor = self._extractor if self._exact else FastExtractor(self._extractor)
        self._warming.begin()
        results = self._extract(extractor, [each.video for each in named], on_progress)
        with contextlib.closing(results), contextlib.ExitStack() as leaving:
            leaving.callback(self._warming.wait)  # It holds standard error back.
            for name, source in named:
                listening = Listening(self._listener, name, source)
                with contextlib.ExitStack() as unless_told:
                    unless_told.callback(listening.stop)
                    if self._listens_ahead:
                        listening.begin()
                    found, blank, damage = next(results)
                    self._warming.wait()
                    if not isinstance(found, Features):
                        yield Failure(name, str(found).replace(str(source), name, 1))
                        continue
                    warn_of_damage(name, damage)
                    check_width(found.rows, self._card, name)
                    yield self._video(name, source, found, blank, damage, listening)
                    unless_told.pop_all()

    def _video(
        self,
        name: str,
        source: Path | Frames,
        found: Features,
        blank: bool,
        damage: str | None,
        listening: Listening,
    ) -> Video:
        rows, duration = found
        has_gaps = not self._exact and not sparse.is_short(len(rows))
        is_whole = self._exact or sparse.is_whole(rows)
        refine = functools.partial(self._refined, Video(name, rows, duration), source)
        return Video(
            name,
            rows,
            duration,
            blank,
            damage=damage,
            source=source,
            cache=self._cache,
            motion=self._motion,
            embed=self._embed,
            hear=functools.partial(listening.transcript, duration),
            refine=refine if has_gaps else None,
            read_exactly=None if is_whole else functools.partial(self._exact_rows, source),
        )

    def _exact_rows(self, video: Path | Frames) -> np.ndarray:
        [(found, _, _)] = self._extract(self._extractor, [video], lambda position: None)
        if not isinstance(found, Features):
            raise InputError(str(found))
        return found.rows

    def _extract(
        self,
        extractor: Extractor,
        videos: Sequence[Path | Frames],
        on_progress: Callable[[float], object] | None,
    ) -> Generator[Extraction, None, None]:
        if self._cache:
            return self._cache.extract_all(extractor, videos, on_progress=on_progress)
        return extractor.extract_all(videos, on_progress=on_progress, apart=True)

    def _refined(self, coarse: Video, video: Path | Frames) -> np.ndarray:
        """The rows after the fine pass. The sparse ones do if it fails."""
        if self._interest is None:
            return coarse.rows
        wanted = sparse.fine_rows(self._interest(coarse), coarse.rows, self._card.rate)
        if not len(wanted):
            return coarse.rows
        fine = FastExtractor(self._extractor, wanted)
        [(found, _, _)] = self._extract(fine, [video], lambda position: None)
        if not isinstance(found, Features) or len(found.rows) != len(wanted):
            return coarse.rows
        rows = coarse.rows.copy()
        rows[wanted] = found.rows
        return rows

    def _stored(self, stored: Stored) -> Video | Failure:
        try:
            rows, duration = stored.read(self._card, self._feature_rate)
        except InputError as error:
            return Failure(stored.name, str(error))
        hear = functools.partial(self._listener.transcript, stored.name, None, duration)
        return Video(stored.name, rows, duration, hear=hear)

    @functools.cached_property
    def _extractor(self) -> Extractor:
        if self._card.backbone is None:
            raise InputError(
                "The model's features came from an unknown backbone, so it cannot read videos. "
                "Give it feature files, or prepare its dataset with --backbone."
            )
        network = self._find_network(self._card.backbone)
        extractor = Extractor(
            self._card.backbone, self._card.rate, network=network, preprocessing=self._preprocessing
        )
        extractor.shares_frames = not self._exact
        return extractor
