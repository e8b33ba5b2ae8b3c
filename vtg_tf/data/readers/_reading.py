"""What a format's reader fills in while it goes through one file."""

import collections
import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vtg_tf.data.annotation import Annotation, Event, Span
from vtg_tf.data.readers import _values
from vtg_tf.data.readers._ids import split_ending
from vtg_tf.data.readers._values import BadValueError

ACTIVITYNET = "ActivityNet Captions"
CHARADES = "Charades-STA"
MSVD = "MSVD"
QVHIGHLIGHTS = "QVHighlights"
VATEX = "VATEX"


class Reading:
    """The videos of one file, and what was wrong with it.

    Attributes:
        format: The format's name, for people.
        remarks: Short facts about the whole file, such as the columns that were ignored.
        disputed: Videos that the file puts in two splits. They must not be used.
        places: Where each video is first named, such as "sheet.csv, row 4".
        endings: The file endings that ids were written with.
        nominal_lengths: The seconds that the ids of clips imply.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.format = ""
        self.videos: dict[str, Annotation] = {}
        self.skipped: list[str] = []
        self.notes: collections.Counter[str] = collections.Counter()
        self.remarks: list[str] = []
        self.disputed: set[str] = set()
        self.places: dict[str, str] = {}
        self.endings: dict[str, str] = {}
        self.nominal_lengths: dict[str, float] = {}
        self._place = ""

    @contextlib.contextmanager
    def entry(self, place: str) -> Iterator[None]:
        """Turns a bad value inside the block into a message about `place`, and goes on."""
        outer, self._place = self._place, place
        try:
            yield
        except BadValueError as error:
            self.skipped.append(f"{self.path}, {place}: {error}.")
        finally:
            self._place = outer

    def video(
        self, name: Any, *, split: str | None = None, duration: float | None = None
    ) -> Annotation:
        """The annotation to add labels to. Call it once the entry's values are known to be good."""
        video_id, ending = split_ending(_values.name(name))
        if ending and (first := self.endings.setdefault(video_id, ending)) != ending:
            raise BadValueError(
                f"{name!r} would share the id {video_id!r} with the .{first} file: rename one"
            )
        video = self.videos.setdefault(video_id, Annotation())
        self.places.setdefault(video_id, f"{self.path}, {self._place}")
        if split and video.split and split != video.split:
            self.disputed.add(video_id)
            raise BadValueError(
                f"{video_id!r} is in {split} here and in {video.split} above, so it is left out"
            )
        if duration and video.duration and duration != video.duration:
            raise BadValueError(
                f"the whole video's duration is {duration:g} here and {video.duration:g} above"
            )
        video.split = video.split or split
        video.duration = video.duration or duration
        return video


def add_event(video: Annotation, event: Event) -> None:
    """Appends to the video's one set of events."""
    if not video.paragraphs:
        video.paragraphs.append([])
    video.paragraphs[0].append(event)


def forward(span: Span) -> Span:
    """Returns `span`, or raises `BadValueError` unless it ends after it starts."""
    if span[1] <= span[0]:
        raise BadValueError(f"the end, {span[1]:g} s, is not after the start, {span[0]:g} s")
    return span
