"""All that a writer is given in words: what is said in a video, and what is written in it."""

import dataclasses
import weakref
from typing import Self

from vtg_tf.analysis.screen import ScreenText
from vtg_tf.analysis.topics import is_talk
from vtg_tf.analysis.video import Video
from vtg_tf.speech.transcript import Line


@dataclasses.dataclass(frozen=True, kw_only=True)
class Evidence:
    """The words of a video, or of a part of one.

    Attributes:
        start: Where the part starts, in seconds.
        end: Where it ends.
        speech: What is said, with the screen's spellings. It is empty for song and chatter.
        screen: What is written, in order of time, without repeats, watermarks or clocks.
        has_topic: Whether those words are what the video is about.
        is_doubtful: Whether the speech was so hard to make out that words from it need a warning.
        language: That of `speech`. It is "en", but for a user's subtitles in another language,
            which have no translation. It is then their code, or "und" if they name none.
    """

    start: float
    end: float
    speech: tuple[Line, ...] = ()
    screen: tuple[ScreenText, ...] = ()
    has_topic: bool = False
    is_doubtful: bool = False
    language: str = "en"

    def between(self, start: float, end: float) -> Self:
        """The lines whose middle lies in that span, and the text that is on screen during it."""
        return dataclasses.replace(
            self,
            start=start,
            end=end,
            speech=tuple(x for x in self.speech if start <= (x.start + x.end) / 2 < end),
            screen=tuple(x for x in self.screen if x.start < end and x.end > start),
        )

    def frame_times(self, count: int) -> list[float]:
        """The times of up to `count` frames that tell most, in order."""
        return [self.start + (self.end - self.start) * (n + 0.5) / count for n in range(count)]


_gathered = weakref.WeakKeyDictionary[Video, Evidence]()


def gather(video: Video) -> Evidence:
    """The evidence of a whole video. It is worked out once for each."""
    if video not in _gathered:
        has_topic = is_talk(video.english)
        _gathered[video] = Evidence(
            start=0.0,
            end=video.duration,
            speech=video.english.speech if has_topic else (),
            screen=video.screen_text,
            has_topic=has_topic,
        )
    return _gathered[video]
