"""The JSON that routes take, with its limits."""

from typing import Annotated, Any, Literal, Self, TypeVar

from fastapi import HTTPException
from pydantic import BaseModel, Field, ValidationError, model_validator

from vtg_tf.video.media.timeline import MAX_SECONDS
from vtg_tf.web.payloads import speech as spoken
from vtg_tf.web.payloads.features import Features
from vtg_tf.web.payloads.speech import Language, Seconds, SpokenLine, Timed

MAX_HIGHLIGHTS = 20

_MOST_CAUSES = 3
_MOST_VALUES = 2_000_000  # Each takes many times its few bytes once it is parsed.
_MOST_CHARACTERS = 100_000  # Laying so many out as subtitles takes some seconds.
_Parsed = TypeVar("_Parsed", bound=BaseModel)
_Name = Annotated[str, Field(max_length=255)]
_Path = Annotated[str, Field(max_length=4096)]
_Cell = Annotated[str, Field(max_length=2**18)]
_Speech = Annotated[list[SpokenLine], Field(max_length=spoken.MOST_LINES, fail_fast=True)]


class _Body(BaseModel, allow_inf_nan=False):
    """Other fields are passed over, so that an answer of /api/analyze can be sent as it is."""


class Searched(_Body):
    """A video to search. The answer of /api/analyze?features=true is one."""

    video: _Path = Field(description="Any name, to repeat in the answer.")
    features: Features | None = Field(None, description="To search what is seen.")
    speech: _Speech | None = Field(None, description="To search what is said.")
    language: Language | None = Field(None, description="That of the speech.")

    @property
    def duration(self) -> float:
        """The video's length, as far as the request tells it."""
        ends = (line.end for line in self.speech or ())
        return self.features.duration if self.features else max(ends, default=0)

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        if self.features is None and self.speech is None:
            raise ValueError("it needs features or speech")
        spoken.check(self.speech or (), self.duration)
        return self


class FindRequest(_Body):
    """A search of videos that the caller holds."""

    text: str = Field(max_length=500, description="What is seen, in English, or what is said.")
    videos: list[Searched] = Field(
        max_length=10_000, fail_fast=True, description="The videos to search."
    )
    top: int = Field(10, ge=1, le=100, description="The most moments to give. By default 10.")

    @model_validator(mode="after")
    def _within_bounds(self) -> Self:
        spoken.check([line for video in self.videos for line in video.speech or ()])
        return self


class FolderRequest(_Body):
    """The files of a folder."""

    paths: list[_Path] = Field(
        max_length=200_000, fail_fast=True, description="From the folder, with / between names."
    )


class HighlightsRequest(_Body):
    """A request for other highlights of a video that has been analysed."""

    video: _Name = Field("video", description="Its name, for a message.")
    features: Features
    count: int = Field(3, ge=1, le=MAX_HIGHLIGHTS, description="The most to give. By default 3.")
    seconds: float | None = Field(None, gt=0, le=MAX_SECONDS, description="The length of each.")


class Sentence(Timed):
    """An event, in the caller's words."""

    sentence: str = Field(max_length=1000, description="An empty one is left out.")
    name: str = Field("", max_length=1000, description="For its chapter. By default, from that.")


class Chapter(_Body):
    """A chapter's start and name."""

    start: Seconds
    name: str = Field(max_length=1000)


_Chapters = Annotated[list[Chapter], Field(max_length=2000, fail_fast=True)]


class SubtitlesRequest(_Body):
    """Sentences or speech to lay out. The answer of /api/describe is one, edited or not."""

    duration: float = Field(gt=0, le=MAX_SECONDS, description="The video's length.")
    events: list[Sentence] | None = Field(
        None, max_length=2000, fail_fast=True, description="They may overlap."
    )
    chapters: Annotated[str, Field(max_length=20_000)] | _Chapters | None = Field(
        None, description="The caller's own, as lines or as a list, to check and to give back."
    )
    chapters_follow: Literal["events", "topics"] | None = Field(
        None, description="With events, a list of chapters is made again from the events."
    )
    speech: _Speech | None = Field(None, description="Lines of speech.")
    language: Language | None = Field(None, description="That of the speech.")

    @model_validator(mode="after")
    def _within_bounds(self) -> Self:
        if self.events is None and self.speech is None:
            raise ValueError("it needs events or speech")
        spoken.check(self.speech or (), self.duration)
        if late := [event.start for event in self.events or () if event.start > self.duration]:
            raise ValueError(f"an event starts at {late[0]:g} s, after the video's end")
        if sum(len(event.sentence) for event in self.events or ()) > _MOST_CHARACTERS:
            raise ValueError(f"the sentences may have {_MOST_CHARACTERS:,} characters in all")
        return self


class ChapterLines(_Body):
    """The part of a result's subtitles that a sheet holds."""

    chapters: _Cell | None = None


class SheetRow(_Body):
    """A video in a sheet: an answer of /api/analyze, edited or not, or a name and an error."""

    video: _Path
    duration: Seconds | None = None
    title: _Cell | None = None
    caption: _Cell | None = None
    tags: list[_Name] | None = Field(None, max_length=100)
    highlight: tuple[Seconds, Seconds] | None = None
    confidence: float | None = None
    description: _Cell | None = None
    paragraph: _Cell | None = None
    subtitles: ChapterLines | None = None
    chapters: _Cell | _Chapters | None = Field(
        None, description="Lines take the place of those in subtitles, and a list yields to them."
    )
    language: Language | None = None
    warning: _Cell | None = None
    error: _Cell | None = None


class SheetRequest(_Body):
    """The videos of a sheet."""

    videos: list[SheetRow] = Field(
        max_length=10_000, fail_fast=True, description="A row each, in this order."
    )


def parse(body: type[_Parsed], text: bytes) -> _Parsed:
    """Refuses with the place of each fault, such as `events.2.start`."""
    if sum(map(text.count, (b",", b"[", b"{"))) > _MOST_VALUES:
        raise HTTPException(413, f"The body holds over {_MOST_VALUES:,} values.")
    try:
        return body.model_validate_json(text)
    except ValidationError as error:
        causes = [
            f"{'.'.join(map(str, each['loc'])) or 'The body'}: {each['msg']}"
            for each in error.errors(include_url=False, include_input=False)[:_MOST_CAUSES]
        ]
        raise HTTPException(400, "; ".join(causes).replace("Value error, ", "") + ".") from None


def definitions() -> dict[str, Any]:
    """Their schemas, for the OpenAPI document. FastAPI never sees a body, so it lacks them."""
    found: dict[str, Any] = {}
    for body in (FindRequest, FolderRequest, HighlightsRequest, SubtitlesRequest, SheetRequest):
        schema = body.model_json_schema(ref_template="#/components/schemas/{model}")
        found |= schema.pop("$defs", {}) | {body.__name__: schema}
    return found
