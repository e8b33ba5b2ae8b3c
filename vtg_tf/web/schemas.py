"""The shapes of the answers, for the OpenAPI document."""

from pydantic import BaseModel, Field


class Event(BaseModel):
    """One timed sentence."""

    start: float
    end: float
    sentence: str


class Result(BaseModel, extra="allow"):
    """What the models say of a video. Times are seconds. Each model adds its own fields."""

    video: str = Field(description="The upload's name.")
    duration: float = Field(description="Its length.")
    title: str | None = Field(None, description="From the titler.")
    caption: str | None = Field(None, description="The plain sentence, beside that headline.")
    tags: list[str] | None = Field(None, description="What the video shows, best first.")
    confidence: float | None = Field(None, description="How sure the titler is, from 0 to 1.")
    highlight: tuple[float, float] | None = Field(None, description="The span the title tells of.")
    curve: list[float] | None = Field(None, description="Each clip's highlight probability.")
    clip_seconds: float | None = Field(None, description="The length of a clip of the curve.")
    paragraph: str | None = Field(None, description="From the describer.")
    events: list[Event] | None = Field(None, description="Its sentences, by their starts.")
    warning: str | None = Field(None, description="Why the words should not be trusted.")
    subtitles: dict[str, str] | None = Field(None, description="As srt, vtt and chapters.")
    subtitle_warnings: list[str] | None = Field(None, description="What did not fit in them.")


class Error(BaseModel):
    """Any refusal or failure."""

    error: str = Field(description="The cause.")
