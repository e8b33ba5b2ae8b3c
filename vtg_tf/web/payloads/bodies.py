"""The JSON that routes take, with its limits."""

from typing import Annotated, Any, Self, TypeVar

from fastapi import HTTPException
from pydantic import BaseModel, Field, ValidationError, model_validator

from vtg_tf.video.media.timeline import MAX_SECONDS
from vtg_tf.web.payloads.features import Features

MAX_HIGHLIGHTS = 20

_MOST_CAUSES = 3
_MOST_VALUES = 2_000_000  # Each takes many times its few bytes once it is parsed.
_MOST_CHARACTERS = 100_000  # Laying so many out as subtitles takes some seconds.
_Parsed = TypeVar("_Parsed", bound=BaseModel)
_Seconds = Annotated[float, Field(ge=0, le=MAX_SECONDS)]
_Name = Annotated[str, Field(max_length=255)]
_Cell = Annotated[str, Field(max_length=2**18)]


class _Body(BaseModel, allow_inf_nan=False):
    """Other fields are passed over, so that an answer of /api/analyze can be sent as it is."""


class Searched(_Body):
    """A video to search. The answer of /api/analyze?features=true is one."""

    video: _Name = Field(description="Any name, to repeat in the answer.")
    features: Features


class FindRequest(_Body):
    """A search of videos that the caller holds."""

    text: str = Field(max_length=500, description="What to look for, in English.")
    videos: list[Searched] = Field(
        max_length=10_000, fail_fast=True, description="The videos to search."
    )
    top: int = Field(10, ge=1, le=100, description="The most moments to give. By default 10.")


class HighlightsRequest(_Body):
    """A wish for other highlights of a video that has been analysed."""

    video: _Name = Field("video", description="Its name, for a message.")
    features: Features
    count: int = Field(3, ge=1, le=MAX_HIGHLIGHTS, description="The most to give. By default 3.")
    seconds: float | None = Field(None, gt=0, le=MAX_SECONDS, description="The length of each.")


class Sentence(_Body):
    """An event, in the caller's words."""

    start: _Seconds
    end: _Seconds
    sentence: str = Field(max_length=1000, description="An empty one is left out.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end < self.start:
            raise ValueError(f"it ends at {self.end:g} s, before it starts")
        return self


class SubtitlesRequest(_Body):
    """Sentences to lay out. The answer of /api/describe is one, edited or not."""

    duration: float = Field(gt=0, le=MAX_SECONDS, description="The video's length.")
    events: list[Sentence] = Field(max_length=2000, fail_fast=True, description="They may overlap.")
    chapters: str | None = Field(
        None, max_length=20_000, description="The caller's own lines, to check and to give back."
    )

    @model_validator(mode="after")
    def _within_bounds(self) -> Self:
        if late := [event.start for event in self.events if event.start > self.duration]:
            raise ValueError(f"an event starts at {late[0]:g} s, after the video's end")
        if sum(len(event.sentence) for event in self.events) > _MOST_CHARACTERS:
            raise ValueError(f"the sentences may have {_MOST_CHARACTERS:,} characters in all")
        return self


class Chapters(_Body):
    """The part of a result's subtitles that a sheet holds."""

    chapters: _Cell | None = None


class SheetRow(_Body):
    """A video in a sheet: an answer of /api/analyze, edited or not, or a name and an error."""

    video: _Name
    duration: _Seconds | None = None
    title: _Cell | None = None
    caption: _Cell | None = None
    tags: list[_Name] | None = Field(None, max_length=100)
    highlight: tuple[_Seconds, _Seconds] | None = None
    confidence: float | None = None
    paragraph: _Cell | None = None
    subtitles: Chapters | None = None
    chapters: _Cell | None = Field(None, description="In place of those in subtitles.")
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
    for body in (FindRequest, HighlightsRequest, SubtitlesRequest, SheetRequest):
        schema = body.model_json_schema(ref_template="#/components/schemas/{model}")
        found |= schema.pop("$defs") | {body.__name__: schema}
    return found
