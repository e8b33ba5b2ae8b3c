"""What a model says of a video. Times are seconds, inside the video."""

import dataclasses
from collections.abc import Iterable
from typing import Any, Literal, Self

from vtg_tf.data.annotation import Chapter, Event, Span
from vtg_tf.speech.transcript import Transcript

NETWORK = "network"
"""The name of the writer that is the SavedModel itself."""

_MOST_SENTENCES = 4


class NamedEvent(Event):
    """An event with a short `name`, which its chapter takes. It still unpacks as three values."""

    name: str

    def __new__(cls, start: float, end: float, sentence: str, name: str = "") -> Self:
        event = super().__new__(cls, start, end, sentence)
        event.name = name
        return event


@dataclasses.dataclass(frozen=True)
class Highlight:
    """One of a video's highlights, with a title of its own. `stills` are as for a `Title`."""

    start: float
    end: float
    title: str
    stills: tuple[float, ...] = dataclasses.field(default=(), repr=False)

    def as_dict(self) -> dict[str, Any]:
        """Its part of the line that `--format=json` prints."""
        return {"start": self.start, "end": self.end, "title": self.title}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Title:
    """A video's title.

    Attributes:
        video: The input's name.
        duration: Its length.
        title: The title: a headline, if the model has a headline form.
        highlight: The part that the title tells of. With no detector, that is the whole video.
        curve: Each clip's highlight probability.
        clip_seconds: The length of a clip of `curve`.
        confidence: For a model with concepts, the chance that the subject is right. For another,
            the geometric mean of its words' probabilities. Early exports have none.
        warning: Why it should not be trusted, if it should not.
        candidates: Different titles to choose from, if they were asked for. The first is `title`.
        caption: The plain sentence, which is what gets scored. By default, `title`.
        tags: What the video shows, best first. Only a model with concepts has any.
        highlights: Spans that do not overlap, best first, if they were asked for.
        stills: The times in `highlight` that best show the subject, for a thumbnail.
        damage: What is wrong with the file, such as "it is cut short".
        writer: The name of the writer that worded it.
    """

    video: str
    duration: float
    title: str
    highlight: Span
    curve: tuple[float, ...] = dataclasses.field(repr=False)
    clip_seconds: float = dataclasses.field(repr=False)
    confidence: float | None = None
    warning: str | None = None
    candidates: tuple[str, ...] = ()
    caption: str = ""
    tags: tuple[str, ...] = ()
    highlights: tuple[Highlight, ...] = ()
    stills: tuple[float, ...] = dataclasses.field(default=(), repr=False, compare=False)
    damage: str | None = dataclasses.field(default=None, repr=False)
    writer: str = NETWORK

    def __post_init__(self) -> None:
        object.__setattr__(self, "caption", self.caption or self.title)

    def as_dict(self) -> dict[str, Any]:
        """The line that `--format=json` prints."""
        fields = {"video": self.video, "duration": self.duration, "title": self.title}
        several = [highlight.as_dict() for highlight in self.highlights]
        rare = _given(candidates=list(self.candidates), highlights=several, warning=self.warning)
        words = {"caption": self.caption, "tags": list(self.tags), "confidence": self.confidence}
        return {**fields, "highlight": list(self.highlight), **words, **rare} | {
            "writer": self.writer
        }


@dataclasses.dataclass(frozen=True, kw_only=True)
class Paragraph:
    """A video's story.

    Attributes:
        video: The input's name.
        duration: Its length.
        events: At least one timed sentence, in the order of their starts.
        description: What it is about, for the box under it. By default, its first sentences.
        chapters: They follow the topics if the video is mostly talk, and else the events.
        confidence: As for a title, from a model with concepts or `wording.low_confidence`.
        warning: Why it should not be trusted, if it should not.
        damage: As for a title.
        writer: As for a title.
        transcript: What is said. An `Analysis` holds it itself.
    """

    video: str
    duration: float
    events: tuple[Event, ...]
    description: str = ""
    chapters: tuple[Chapter, ...] = ()
    confidence: float | None = None
    warning: str | None = None
    damage: str | None = dataclasses.field(default=None, repr=False)
    writer: str = NETWORK
    transcript: Transcript | None = dataclasses.field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "description", self.description or opening(self.events))

    @property
    def paragraph(self) -> str:
        """The sentences, joined."""
        return " ".join(event.sentence for event in self.events)

    def as_dict(self) -> dict[str, Any]:
        """The line that `--format=json` prints."""
        fields = {"video": self.video, "duration": self.duration, "paragraph": self.paragraph}
        fields["description"] = self.description
        events = [x._asdict() | _given(name=getattr(x, "name", None)) for x in self.events]
        parts = {"events": events, "chapters": [chapter._asdict() for chapter in self.chapters]}
        doubt = {} if self.confidence is None else {"confidence": self.confidence}
        return {**fields, **parts, **doubt, **_given(warning=self.warning), "writer": self.writer}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Analysis:
    """All that the models say of a video.

    Attributes:
        video: The input's name.
        duration: Its length.
        title: What the titler says, if there is one.
        story: What the describer says, if there is one.
        transcript: What is said in it.
        damage: What is wrong with the file, such as "it is cut short".
    """

    video: str
    duration: float
    title: Title | None = None
    story: Paragraph | None = None
    transcript: Transcript | None = None
    damage: str | None = None

    @property
    def results(self) -> list[Title | Paragraph]:
        """`title` and `story`, as far as they are there."""
        return [result for result in (self.title, self.story) if result]

    @property
    def chapters(self) -> str:
        """The lines for a YouTube description."""
        from vtg_tf.render import subtitles

        return subtitles.chapter_list(self.story.chapters) if self.story else ""

    @property
    def warnings(self) -> tuple[str, ...]:
        """Why it should not be trusted, if it should not."""
        return _warnings([self.damage], self.results)

    def as_dict(self) -> dict[str, Any]:
        """Its row of the sheet that `vtg analyze` writes."""
        title, story = self.title, self.story
        return {
            "video": self.video,
            "duration": round(self.duration, 3),
            "title": title and title.title,
            "caption": title and title.caption,
            "tags": title and list(title.tags),
            "highlight_start": title and round(title.highlight[0], 3),
            "highlight_end": title and round(title.highlight[1], 3),
            "confidence": self.results[0].confidence,
            "description": story and story.description,
            "paragraph": story and story.paragraph,
            "chapters": self.chapters.strip() or None,
            "language": self.transcript and self.transcript.language,
            "warning": "; ".join(self.warnings) or None,
            "error": None,
        }


@dataclasses.dataclass(frozen=True)
class Moment:
    """A span of a video that matches a text.

    Attributes:
        score: About 0.1 for a good match. For what is seen, it is a cosine.
        source: Whether it is "seen" or "said".
        text: The line, if it is said.
    """

    video: str
    start: float
    end: float
    score: float
    source: Literal["seen", "said"] = "seen"
    text: str | None = None

    def as_dict(self) -> dict[str, Any]:
        """The line that `--format=json` prints."""
        return {name: x for name, x in dataclasses.asdict(self).items() if x is not None}


@dataclasses.dataclass(frozen=True)
class Failure:
    """An input that gave no result, and why."""

    video: str
    error: str

    def as_dict(self) -> dict[str, Any]:
        """The line that `--format=json` prints."""
        return dataclasses.asdict(self)


@dataclasses.dataclass(frozen=True)
class Matches:
    """What a search found.

    Attributes:
        moments: Best first. No two overlap.
        warning: Is there if they all match poorly.
        failures: The inputs that could not be searched.
    """

    moments: tuple[Moment, ...]
    warning: str | None = None
    failures: tuple[Failure, ...] = ()


def opening(events: Iterable[Event]) -> str:
    """The first different sentences, which describe a video until a writer does."""
    return " ".join(list(dict.fromkeys(event.sentence for event in events))[:_MOST_SENTENCES])


def in_full(
    results: Iterable[Title | Paragraph], transcript: Transcript | None = None
) -> dict[str, Any]:
    """All that is known of one video, as the web service answers it and the page shows it."""
    from vtg_tf.render import subtitles

    fields: dict[str, Any] = {}
    for result in (results := list(results)):
        title_only = {"confidence": fields["confidence"]} if "title" in fields else {}
        fields |= result.as_dict() | title_only
        if isinstance(result, Title):
            fields["curve"] = [round(value, 4) for value in result.curve]
            fields["clip_seconds"] = result.clip_seconds
        else:
            events, duration = result.events, result.duration
            fields["subtitles"] = {
                "srt": subtitles.srt(events),
                "vtt": subtitles.vtt(events),
                "chapters": subtitles.chapter_list(result.chapters),
            }
            fields["subtitle_warnings"] = [
                *subtitles.warnings(events, duration, "vtt"),
                *subtitles.chapter_warnings(result.chapters, duration),
            ]
    if transcript:
        heard = transcript.as_dict()
        fields |= {"language": heard["language"], "speech": heard["speech"]}
        if transcript.speech:
            fields["speech_subtitles"] = {
                "srt": subtitles.srt(transcript),
                "vtt": subtitles.vtt(transcript),
            }
    warnings = _warnings((result.damage for result in results), results)
    return fields | _given(warning="; ".join(warnings))


def _warnings(
    damage: Iterable[str | None], results: Iterable[Title | Paragraph]
) -> tuple[str, ...]:
    found = [each and f"only what could be decoded was used, as {each}" for each in damage]
    found += [result.warning for result in results]
    return tuple(dict.fromkeys(warning for warning in found if warning))


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
