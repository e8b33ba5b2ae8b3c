"""The shapes of the answers, for the OpenAPI document."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from vtg_tf.web.payloads.bodies import Chapter
from vtg_tf.web.payloads.features import Features
from vtg_tf.web.payloads.speech import SpokenLine


class Event(BaseModel):
    """One timed sentence."""

    start: float
    end: float
    sentence: str
    name: str | None = Field(None, description="Its chapter's name, if a writer gave one.")


class Highlight(BaseModel):
    """One of a video's best parts."""

    start: float
    end: float
    title: str
    stills: list[float] = Field(description="The times that best show its subject.")


class Transcript(BaseModel):
    """What is said in a video."""

    video: str = Field(description="The upload's name.")
    duration: float = Field(description="Its length.")
    language: str | None = Field(description="A code such as en, or null if nothing is said.")
    speech: list[SpokenLine] = Field(description="The lines, in order.")


class Result(BaseModel, extra="allow"):
    """What the models say of a video. Times are seconds. Each model adds its own fields."""

    video: str = Field(description="The upload's name.")
    duration: float = Field(description="Its length.")
    title: str | None = Field(None, description="From the titler.")
    caption: str | None = Field(None, description="The plain sentence, beside that headline.")
    tags: list[str] | None = Field(None, description="What the video shows, best first.")
    confidence: float | None = Field(
        None, description="The titler's, or else the describer's: 0 to 1."
    )
    highlight: tuple[float, float] | None = Field(None, description="The span the title tells of.")
    curve: list[float] | None = Field(None, description="Each clip's highlight probability.")
    clip_seconds: float | None = Field(None, description="The length of a clip of the curve.")
    description: str | None = Field(None, description="What it is about, for the box under it.")
    paragraph: str | None = Field(None, description="From the describer.")
    events: list[Event] | None = Field(None, description="Its sentences, by their starts.")
    chapters: list[Chapter] | None = Field(None, description="From the describer.")
    chapters_follow: Literal["events", "topics"] | None = Field(
        None, description="topics where the video is mostly talk, and events elsewhere."
    )
    writer: str | None = Field(None, description="Who worded the result.")
    language: str | None = Field(None, description="That of the speech, if anything is said.")
    speech: list[SpokenLine] | None = Field(None, description="If it listened: what is said.")
    speech_subtitles: dict[str, str] | None = Field(None, description="The speech as srt and vtt.")
    warning: str | None = Field(None, description="Why the words should not be trusted.")
    subtitles: dict[str, str] | None = Field(
        None, description="The events as srt and vtt, and the chapters as lines."
    )
    subtitle_warnings: list[str] | None = Field(None, description="What did not fit in them.")
    candidates: list[str] | None = Field(None, description="If asked for: titles to choose from.")
    highlights: list[Highlight] | None = Field(None, description="If asked for: best first.")
    thumbnail: str | None = Field(None, description="If asked for: a JPEG, in base64.")
    features: Features | None = Field(None, description="If asked for: to search with.")


class Highlights(BaseModel):
    """A video's best parts."""

    highlights: list[Highlight] = Field(description="Best first. They do not overlap.")


class Moment(BaseModel):
    """A part of a video that matches a search."""

    video: str = Field(description="The name that the search gave it.")
    start: float
    end: float
    score: float = Field(description="Higher is better.")
    source: Literal["seen", "said"] = Field(description="seen or said.")
    text: str | None = Field(None, description="The line, if it is said.")


class Matches(BaseModel):
    """What a search found."""

    moments: list[Moment] = Field(description="Best first.")
    warning: str | None = Field(description="Given when the search is weak, or any is sparse.")
    weak: bool = Field(description="Whether even the best moment matches poorly.")
    skipped: list[str] = Field(description="The videos whose features are of other models.")
    sparse: list[str] = Field(description="Those whose features leave frames out: version 1's.")


class Subtitles(BaseModel):
    """Sentences and speech, laid out to be published. The last field is for the speech."""

    paragraph: str | None = None
    chapters: list[Chapter] | None = None
    subtitles: dict[str, str] | None = Field(None, description="As srt, vtt and chapters.")
    subtitle_warnings: list[str] | None = Field(None, description="What did not fit in them.")
    chapter_warnings: list[str] | None = Field(None, description="Why YouTube would refuse them.")
    speech_subtitles: dict[str, str] | None = Field(None, description="As srt and vtt.")


class Folder(BaseModel):
    """What a folder holds."""

    videos: list[str] = Field(description="The paths that are named as videos, and are no clutter.")


class Abilities(BaseModel):
    """What the service's models can do."""

    tasks: list[str] = Field(description="title, paragraph, or both.")
    max_candidates: int = Field(description="0 if there is no titler, or it is too old for any.")
    max_highlights: int = Field(description="0 if there is no titler.")
    title_needs_video: bool = Field(
        description="Whether /api/title gives better highlights than /api/highlights can."
    )
    can_search: bool = Field(description="Whether their backbone also reads text.")
    has_sheet: bool = Field(description="Whether it has a library to search: see --sheet.")
    languages: list[str] = Field(
        description="The codes that it can listen in. Empty with --nospeech."
    )


class Error(BaseModel):
    """Any refusal or failure."""

    error: str = Field(description="The cause.")


def refusals(causes: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`, from the cause of each status."""
    return {status: {"model": Error, "description": cause} for status, cause in causes.items()}
