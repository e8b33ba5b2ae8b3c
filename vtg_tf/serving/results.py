"""What a model says of a video. Times are seconds, inside the video."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from vtg_tf.data.annotation import Event, Span
from vtg_tf.render import subtitles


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

    def __post_init__(self) -> None:
        object.__setattr__(self, "caption", self.caption or self.title)

    def as_dict(self) -> dict[str, Any]:
        """The line that `--format=json` prints."""
        fields = {"video": self.video, "duration": self.duration, "title": self.title}
        rare = _given(candidates=list(self.candidates), warning=self.warning)
        words = {"caption": self.caption, "tags": list(self.tags), "confidence": self.confidence}
        return {**fields, "highlight": list(self.highlight), **words, **rare}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Paragraph:
    """A video's story.

    Attributes:
        video: The input's name.
        duration: Its length.
        events: At least one timed sentence, in the order of their starts.
        confidence: As for a title, from an export with `wording.low_confidence`.
        warning: Why it should not be trusted, if it should not.
    """

    video: str
    duration: float
    events: tuple[Event, ...]
    confidence: float | None = None
    warning: str | None = None

    @property
    def paragraph(self) -> str:
        """The sentences, joined."""
        return " ".join(event.sentence for event in self.events)

    def as_dict(self) -> dict[str, Any]:
        """The line that `--format=json` prints."""
        fields = {"video": self.video, "duration": self.duration, "paragraph": self.paragraph}
        events = [event._asdict() for event in self.events]
        return {**fields, "events": events, **_given(warning=self.warning)}


@dataclasses.dataclass(frozen=True)
class Failure:
    """An input that gave no result, and why."""

    video: str
    error: str

    def as_dict(self) -> dict[str, Any]:
        """The line that `--format=json` prints."""
        return dataclasses.asdict(self)


def in_full(results: Iterable[Title | Paragraph]) -> dict[str, Any]:
    """All that is known of one video, as the web service answers it and the page shows it."""
    fields: dict[str, Any] = {}
    for result in results:
        fields |= result.as_dict()
        if isinstance(result, Title):
            fields["curve"] = [round(value, 4) for value in result.curve]
            fields["clip_seconds"] = result.clip_seconds
        else:
            events, duration = result.events, result.duration
            fields["subtitles"] = {
                "srt": subtitles.srt(events),
                "vtt": subtitles.vtt(events),
                "chapters": subtitles.chapters(events, duration),
            }
            fields["subtitle_warnings"] = [
                *subtitles.warnings(events, duration, "vtt"),
                *subtitles.warnings(events, duration, "chapters"),
            ]
    return fields


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
