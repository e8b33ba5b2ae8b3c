"""What is said in a video. Times are seconds on the player's clock, inside the video."""

import dataclasses
from typing import Any, NamedTuple


class Word(NamedTuple):
    """A timed word. Its `text` starts with a space where the language puts one before it."""

    start: float
    end: float
    text: str


class Line(NamedTuple):
    """A sentence or a phrase. It has no `words` if it was typed, or read from a subtitle file."""

    start: float
    end: float
    text: str
    words: tuple[Word, ...] = ()

    def as_dict(self) -> dict[str, Any]:
        """Its part of the line that `--format=json` prints."""
        return {"start": self.start, "end": self.end, "text": self.text}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Transcript:
    """A video's speech.

    Attributes:
        video: The input's name.
        duration: Its length.
        language: A code such as "en". None if nothing is said, or a subtitle file names none.
        speech: The lines, in order.
        spoken: For the writers: the lines that are not sung. Whisper gives them in English, and
            a subtitle file in its own language. None if they have not been told apart.
        confidence: The geometric mean of Whisper's probabilities for the tokens of `spoken`.
    """

    video: str
    duration: float
    language: str | None = None
    speech: tuple[Line, ...] = ()
    spoken: tuple[Line, ...] | None = dataclasses.field(default=None, compare=False, repr=False)
    confidence: float | None = dataclasses.field(default=None, compare=False, repr=False)

    @property
    def text(self) -> str:
        """The lines, joined."""
        return " ".join(line.text for line in self.speech)

    @property
    def warning(self) -> str | None:
        """What a reader of an empty result should know."""
        return None if self.speech else "no speech was found"

    def as_dict(self) -> dict[str, Any]:
        """The line that `--format=json` prints."""
        fields = {"video": self.video, "duration": self.duration, "language": self.language}
        return {**fields, "speech": [line.as_dict() for line in self.speech]}
