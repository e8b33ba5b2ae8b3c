"""The one path of inference: exported SavedModels, here or on a server, run on videos.

A title needs no subtitles, topics or search, so those are imported where they are used.
"""

import contextlib
import dataclasses
import functools
import hashlib
import math
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from vtg_tf.analysis import highlights, media
from vtg_tf.analysis.inputs import Entry
from vtg_tf.analysis.listening import Listener
from vtg_tf.analysis.media import NamedVideo, VideoInput, VideoInputs
from vtg_tf.analysis.readers import Readers
from vtg_tf.analysis.video import Video
from vtg_tf.errors import InputError, UsageError, WriterError
from vtg_tf.export import ready_made
from vtg_tf.export.card import ModelCard
from vtg_tf.inference.local import LocalSource
from vtg_tf.inference.predictor import Predictor, Source
from vtg_tf.inference.remote.predictor import RemoteSource
from vtg_tf.inference.remote.server import Server
from vtg_tf.io.files import StrPath, listed
from vtg_tf.io.overlap import overlapped
from vtg_tf.results import Analysis, Failure, Matches, Paragraph, Title
from vtg_tf.speech.recognizer import Recognizer
from vtg_tf.speech.transcript import Transcript
from vtg_tf.video.backbones import DEFAULT_BACKBONE
from vtg_tf.video.cache import FeatureCache
from vtg_tf.video.frames import Frames
from vtg_tf.video.media.sound import media_duration
from vtg_tf.writers import Writer, telling
from vtg_tf.writers.choosing import NETWORK, TIMEOUT, WriterChoice
from vtg_tf.writers.telling import TitleOptions

if TYPE_CHECKING:
    from vtg_tf.analysis.searchable import Searchable
    from vtg_tf.library.search.finder import Finder

_Result = TypeVar("_Result")
_Job = tuple[Video | Failure, Callable[[Video], _Result]]
_Progress = Callable[[float], object]


class Model:
    """A titler, a describer, or one of each, with a writer. `vtg_tf.load` is this class.

    Args:
        model: A run, a folder of versions, one version or a bundle; or a list of a titler and a
            describer. By default, the ready-made ones. With `server`, only an export that has no
            `model_card` signature needs it.
        writer: Who words the results: "auto" (the embedded language model, where it helps),
            "network", the URL of an OpenAI-compatible server, or a `Writer` of your own. By
            default it is "auto" for the ready-made models, and "network" for any other.
        writer_model: The language model of "auto", or its name on that server.
        writer_timeout: The seconds to wait for each of that server's answers.
        motion: Whether to watch a few short clips with X-CLIP, as well as single frames.
        speech: Whether to listen to videos, for their words, highlights, chapters and searches.
        speech_model: A size of Whisper, a repository or a folder.
        language: The code of the language that is spoken. By default it is detected.
        transcript: An SRT or WebVTT file, or a folder of them, to use in place of listening.
        encoding: That of those files. By default it is detected.
        backbone_weights: Files or folders that hold the backbone, in place of a download.
        server: Runs the model on TF-Serving: an address such as "grpc://localhost:8500", or a
            `vtg_tf.inference.remote.server.Server`, which also sets deadlines and retries.
        crop_bars: Whether to crop black bars. By default it does, unless the model's own features
            were extracted with that turned off.
        tone_map: Likewise, whether to map HDR to SDR.
        feature_rate: The rows a second of feature files that do not give their own.
        cache: Whether to share the commands' cache. A `vtg_tf.video.cache.FeatureCache` gives
            another folder or size.
        exact: Whether every row goes through the backbone, in floats. By default it multiplies in
            8 bits, and rows that add little are filled in. A talk's index holds those rows.
    """

    def __init__(
        self,
        model: StrPath | Sequence[StrPath] | None = None,
        *,
        writer: str | Writer | None = None,
        writer_model: str | None = None,
        writer_timeout: float = TIMEOUT,
        motion: bool = True,
        speech: bool = True,
        speech_model: StrPath | None = None,
        language: str | None = None,
        transcript: StrPath | None = None,
        encoding: str | None = None,
        backbone_weights: Sequence[str] = (),
        server: str | Server | None = None,
        crop_bars: bool | None = None,
        tone_map: bool | None = None,
        feature_rate: float | None = None,
        cache: bool | FeatureCache | None = True,
        exact: bool = False,
    ) -> None:
        if feature_rate is not None and not 0 < feature_rate < math.inf:
            raise UsageError(f"The feature rate must be above 0, not {feature_rate}.")
        self._weights = listed(backbone_weights)
        default = ready_made.BUNDLE if server is None else ()
        on_disk = LocalSource(listed(default if model is None else model), self._weights)
        server = Server(server) if isinstance(server, str) else server
        self.source: Source = RemoteSource(server, on_disk, self._weights) if server else on_disk
        self.cache = FeatureCache() if cache is True else cache or None
        self.writers = WriterChoice(writer, writer_model, writer_timeout)
        self.listens = speech
        self._recognizer_for = functools.partial(
            Recognizer, speech_model, translates=writer != NETWORK, cache=self.cache
        )
        self._recognizer = self._recognizer_for(language=language)
        files = None if transcript is None else Path(transcript)
        self.readers = Readers(
            source=self.source,
            listener=Listener(self._recognizer if speech else None, files, encoding, language),
            cache=self.cache,
            crop_bars=crop_bars,
            tone_map=tone_map,
            exact=exact,
            motion=motion,
            feature_rate=feature_rate,
        )

    @property
    def card(self) -> ModelCard:
        """What it was trained on, and how it scored. Of two models, the titler's."""
        return self.source.predictors()[0].card

    @property
    def fingerprint(self) -> str:
        """Is the same for two models that say the same of every video file that they listen to."""
        from vtg_tf.analysis import topics

        parts = [
            (x.fingerprint, self.readers.fingerprint(x.card)) for x in self.source.predictors()
        ]
        writers = [self.writers.of(x.card) for x in self.source.predictors()]
        writer = [x and (type(x).__name__, x.fingerprint) for x in writers]
        choices = self.readers.listener.fingerprint, topics.VERSION, highlights.VERSION
        return hashlib.sha256(repr([parts, writer, choices]).encode()).hexdigest()

    @property
    def can_search(self) -> bool:
        """Whether its features are SigLIP's, which has a text tower."""
        return any(each.card.backbone == DEFAULT_BACKBONE for each in self.source.predictors())

    def title(
        self,
        video: VideoInput,
        *,
        candidates: int = 0,
        highlights: int = 0,
        highlight_seconds: float | None = None,
    ) -> Title:
        """The title of one video. Raises `InputError`.

        Args:
            video: The path of a video or of its features, a video file's bytes, a binary file
                object, or `vtg_tf.Frames`.
            candidates: Asks for up to so many different titles, as `Title.candidates`.
            highlights: Asks for up to so many highlights, as `Title.highlights`.
            highlight_seconds: Their length. By default each lasts as long as its event, or with a
                model of your own, as its detector's highlight.
        """
        results = self.titles(
            [video],
            candidates=candidates,
            highlights=highlights,
            highlight_seconds=highlight_seconds,
        )
        return _only(results, video)

    def titles(
        self,
        inputs: VideoInputs,
        *,
        candidates: int = 0,
        highlights: int = 0,
        highlight_seconds: float | None = None,
    ) -> Iterator[Title | Failure]:
        """A result for each video in `inputs`: what `title` takes, and folders."""
        [titler] = self.source.predictors("title")
        options = TitleOptions(candidates, highlights, highlight_seconds).checked(titler)
        [(reader, _)] = self.readers.of([titler], listens=self.writers.listens(titler.card))
        tell = functools.partial(self._title, titler=titler, options=options)
        return self._each((video, tell) for video in reader.read(inputs))

    def describe(self, video: VideoInput) -> Paragraph:
        """The paragraph and chapters of one video, given as for `title`. Raises `InputError`."""
        return _only(self.paragraphs([video]), video)

    def paragraphs(self, inputs: VideoInputs) -> Iterator[Paragraph | Failure]:
        """A result for each video in `inputs`: what `title` takes, and folders."""
        [describer] = self.source.predictors("paragraph")
        [(reader, _)] = self.readers.of([describer], listens=True)

        def tell(video: Video) -> Paragraph:
            return dataclasses.replace(
                self._describe(video, describer), transcript=video.transcript
            )

        return self._each((video, tell) for video in reader.read(inputs))

    def transcribe(
        self,
        video: VideoInput,
        *,
        language: str | None = None,
        on_progress: _Progress | None = None,
    ) -> Transcript:
        """What is said in one video or audio file, given as for `title`. Raises `InputError`.

        It listens even with `speech=False`. `language` takes the place of the model's own.
        """
        recognizer = self._recognizer
        if language:
            recognizer = self._recognizer_for(language=language)
        with media.opened(video) as given:
            name, source = given if isinstance(given, NamedVideo) else (str(given), given)
            listener = dataclasses.replace(
                self.readers.listener, recognizer=recognizer, must_hear=True
            )
            if isinstance(source, Frames):
                return listener.transcript(name, source, source.timeline().duration)
            with media.named(name, source):
                duration = media_duration(source)
            return listener.transcript(name, source, duration, on_progress)

    def analyze(self, video: VideoInput) -> Analysis:
        """The title, paragraph and transcript of one video, given as for `title`, in one pass."""
        return _only(self.analyses([video]), video)

    def analyses(
        self, inputs: VideoInputs | Sequence[Entry], *, on_progress: _Progress | None = None
    ) -> Generator[Analysis | Failure, None, None]:
        """A result for each video in `inputs`. `on_progress` is told how many are done, as 2.5."""
        return self._analyses(self._with_speech, inputs, on_progress)

    def searchable_analyses(
        self, inputs: VideoInputs | Sequence[Entry], *, on_progress: _Progress | None = None
    ) -> Generator[tuple[Analysis, "Searchable"] | Failure, None, None]:
        """`analyses`, each with what a catalogue's index keeps of its video."""
        from vtg_tf.analysis.searchable import searchable

        card = self._searched() if self.can_search else self.card

        def tell(videos: Mapping[str, Video], first: Video) -> tuple[Analysis, "Searchable"]:
            seen = videos[card.task] if self.can_search else None
            analysis = self._with_speech(videos, first)
            return analysis, searchable(first.transcript, seen, card.rate, self.cache)

        return self._analyses(tell, inputs, on_progress)

    def find(self, text: str, inputs: VideoInputs, *, top: int = 10) -> Matches:
        """The `top` moments in which `text` is seen or said.

        `inputs` are as for `titles`, or sheets of `vtg analyze`. A sheet or an analysed folder is
        searched through its index, which stays loaded.
        """
        return self.finder.find(text, inputs, top)

    @functools.cached_property
    def finder(self) -> "Finder":
        """What `find` uses."""
        from vtg_tf.library.search.finder import Finder

        return Finder(self.readers, self._searched())

    # The same in two steps, for a program that keeps its videos, as the web service does.

    def observe(
        self,
        video: VideoInput,
        *,
        task: str | None = None,
        name: str | None = None,
        exact: bool = False,
        on_progress: _Progress = lambda share: None,
    ) -> dict[str, Video]:
        """One video, by task. Models that take the same features share a `Video`.

        Args:
            video: As for `title`, but a path is always read as a video, whatever its name.
            task: "title" or "paragraph", to read it only for that model.
            name: What the results are to call it.
            exact: Whether to read every row now, as a search will need.
            on_progress: Is told how much of the reading is done, from 0 to 1.
        """
        how = dataclasses.replace(self.readers, every_row=exact)
        readers, videos = how.of(self.source.predictors(task)), dict[str, Video]()
        with contextlib.ExitStack() as stack:
            given = stack.enter_context(media.opened(video))
            own, source = given if isinstance(given, NamedVideo) else (str(given), given)
            for done, (reader, tasks) in enumerate(readers):
                report = functools.partial(_share, on_progress, done, len(readers))
                found = _only(reader.observe([NamedVideo(name or own, source)], report), video)
                videos |= dict.fromkeys(tasks, found)
            weakref.finalize(found, stack.pop_all().close)  # A stream's copy is read lazily.
        return videos

    def analysis(
        self,
        seen: Video | Mapping[str, Video],
        *,
        candidates: int = 0,
        highlights: int = 0,
        highlight_seconds: float | None = None,
    ) -> Analysis:
        """`analyze`, of what `observe` gave. The other arguments are as for `title`."""
        if isinstance(seen, Video):
            seen = {model.card.task: seen for model in self.source.predictors()}
        title = story = None
        if video := seen.get("title"):
            [titler] = self.source.predictors("title")
            options = TitleOptions(candidates, highlights, highlight_seconds).checked(titler)
            title = self._title(video, titler, options)
        if video := seen.get("paragraph"):
            story = self._describe(video, self.source.predictors("paragraph")[0])
        *_, video = seen.values()
        return Analysis(
            video=video.name,
            duration=video.duration,
            title=title,
            story=story,
            transcript=video.transcript if story else None,
            damage=video.damage,
        )

    def search(
        self,
        text: str,
        videos: Iterable[Video | Mapping[str, Video] | Transcript | Failure],
        *,
        top: int = 10,
    ) -> Matches:
        """`find`, in what `observe` gave. Of a `Transcript`, only the speech is searched."""
        from vtg_tf.analysis import moments

        card = functools.cache(self._searched)
        return moments.search(
            text,
            (each[card().task] if isinstance(each, Mapping) else each for each in videos),
            embed=lambda words: moments.Query(card().rate, self.source.embed(words)),
            top=top,
            cache=self.cache,
        )

    def _each(self, jobs: Iterable[_Job[_Result]]) -> Iterator[_Result | Failure]:
        """While a server writes of one video, the next is read."""
        if self.writers.server:
            return overlapped(_told, jobs, can_wait=lambda job: not _is_copy(job[0]))
        return (_told(job) for job in jobs)

    def _title(self, video: Video, titler: Predictor, options: TitleOptions) -> Title:
        return telling.title(video, titler, self.writers.of(titler.card, video), options)

    def _describe(self, video: Video, describer: Predictor) -> Paragraph:
        writer = self.writers.of(describer.card, video)
        return telling.describe(video, describer, writer, self.cache)

    def _analyses(
        self,
        tell: Callable[[Mapping[str, Video], Video], _Result],
        inputs: VideoInputs | Sequence[Entry],
        on_progress: _Progress | None,
    ) -> Generator[_Result | Failure, None, None]:
        readers = self.readers.of(self.source.predictors(), listens=True)
        reports = [on_progress, *[lambda position: None] * (len(readers) - 1)]

        def jobs(entries: Sequence[Entry]) -> Iterator[_Job[_Result]]:
            streams = (r.observe(entries, to) for (r, _), to in zip(readers, reports, strict=True))
            for found in zip(*streams, strict=True):
                pairs = zip(readers, cast(Sequence[Video], found), strict=True)
                videos = {task: video for (_, tasks), video in pairs for task in tasks}
                first = next((each for each in found if isinstance(each, Failure)), found[0])
                yield first, functools.partial(tell, videos)

        with self.readers.entries(inputs) as entries:
            yield from self._each(jobs(entries))

    def _with_speech(self, videos: Mapping[str, Video], first: Video) -> Analysis:
        return dataclasses.replace(self.analysis(videos), transcript=first.transcript)

    def _searched(self) -> ModelCard:
        """That of the model whose rows are searched."""
        if not self.can_search:
            raise UsageError(
                f"A search needs features from {DEFAULT_BACKBONE}, which has a text tower. This "
                f"model's come from {self.card.backbone or 'an unknown backbone'}. The "
                "ready-made one can search."
            )
        return next(x.card for x in self.source.predictors() if x.card.backbone == DEFAULT_BACKBONE)


class _WriterFailure(Failure):
    """One that is a server's fault, and not the video's."""


def _told(job: _Job[_Result]) -> _Result | Failure:
    """A video's sound is read late, and its writer may be a server, so it can still fail."""
    video, tell = job
    if isinstance(video, Failure):
        return video
    try:
        return tell(video)
    except InputError as error:
        return Failure(video.name, str(error))
    except WriterError as error:
        return _WriterFailure(video.name, f"{video.name}: {error}")


def _is_copy(video: Video | Failure) -> bool:
    """A stream's copy is deleted when the next input is taken."""
    source = getattr(video, "source", None)
    return isinstance(source, Path) and str(source) != cast(Video, video).name


def _share(on_progress: _Progress, done: int, count: int, share: float) -> None:
    on_progress((done + share) / count)


def _only(results: Iterator[_Result | Failure], video: VideoInput) -> _Result:
    result, another = next(results), next(results, None)
    if another is not None:
        raise UsageError(f"{video!s}: holds several videos. Use the method that takes many.")
    if isinstance(result, Failure):
        raise (WriterError if isinstance(result, _WriterFailure) else InputError)(result.error)
    return result
