"""What is known about one video, whichever file it was read from. Times are seconds."""

import dataclasses
from typing import NamedTuple

SPLITS = ("train", "val", "test")

Span = tuple[float, float]


class Event(NamedTuple):
    """A sentence and the part of the video that it tells of."""

    start: float
    end: float
    sentence: str


@dataclasses.dataclass
class Annotation:
    """One video's labels.

    Attributes:
        split: One of `SPLITS`, or None if no file named one.
        duration: The annotated length, if any.
        titles: Reference titles.
        descriptions: Other sentences about the video.
        highlights: Labelled highlights.
        paragraphs: One list of events for each set of annotations, in the file's order.
    """

    split: str | None = None
    duration: float | None = None
    titles: list[str] = dataclasses.field(default_factory=list)
    descriptions: list[str] = dataclasses.field(default_factory=list)
    highlights: list[Span] = dataclasses.field(default_factory=list)
    paragraphs: list[list[Event]] = dataclasses.field(default_factory=list)
