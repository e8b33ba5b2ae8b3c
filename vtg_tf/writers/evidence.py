"""All that a writer is given in words: what is said in a video, and what is written in it."""

import dataclasses
import weakref
from collections.abc import Sequence
from typing import Self

import numpy as np

from vtg_tf.analysis.screen import ScreenText, captions, spelling, times_to_read
from vtg_tf.analysis.topics import substance
from vtg_tf.analysis.topics.encoder import unit
from vtg_tf.analysis.topics.terms import is_english
from vtg_tf.analysis.video import Video
from vtg_tf.speech.transcript import Line, Transcript

# Clear English has 0.8 or more. Even a good translation has much less.
_LEAST_CONFIDENCE, _LEAST_CONFIDENCE_IN_TRANSLATION = 0.65, 0.5
_SAME_PICTURE = 0.97  # A cosine of two rows.
_UNKNOWN = "und"  # BCP 47's code.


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
        language: That of the words that hold the topic. Whisper's are "en". A user's subtitles
            and a silent video's slides are not translated, and have their own code, or "und".
        rows: The whole video's features.
        duration: The whole video's length.
    """

    start: float
    end: float
    speech: tuple[Line, ...] = ()
    screen: tuple[ScreenText, ...] = ()
    has_topic: bool = False
    is_doubtful: bool = False
    language: str = "en"
    rows: np.ndarray | None = dataclasses.field(default=None, compare=False, repr=False)
    duration: float = 0.0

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
        """The times of up to `count` frames that tell most, in order.

        Each is the best of an equal part: it has large text, or else is typical of its part. They
        are odd seconds where that can be, as the first pass keeps those frames.
        """
        times = np.arange(self.start // 2 * 2 + 1, self.end, 2.0)
        if not (times := times[times >= self.start]).size or self.rows is None:
            return [self.start + (self.end - self.start) * (n + 0.5) / count for n in range(count)]
        rows = unit(
            self.rows[
                (times / self.duration * len(self.rows)).astype(int).clip(0, len(self.rows) - 1)
            ]
        )
        read = set(times_to_read(self.duration))
        text = np.array([self._text_worth(time) if time in read else 0 for time in times.tolist()])
        chosen: list[int] = []
        for part in np.array_split(np.arange(len(times)), min(count, len(times))) if count else ():
            best = part[np.argmax(text[part] + rows[part] @ unit(rows[part].mean(axis=0)))]
            if not chosen or (rows[chosen] @ rows[best]).max() < _SAME_PICTURE:
                chosen.append(best)
        return times[chosen].tolist()

    def _text_worth(self, time: float) -> float:
        """Text that is up throughout favours no frame, and nor does a sign in footage."""
        shown = (x for x in self.screen if x.start <= time < x.end and self.has_topic)
        return max(
            (2 * x.height * (1 + x.is_title) * min(1, len(x.text) / 12) for x in shown), default=0
        )


_gathered = weakref.WeakKeyDictionary[Video, Evidence]()


def gather(video: Video) -> Evidence:
    """The evidence of a whole video. It is worked out once for each."""
    if video not in _gathered:
        _gathered[video] = _gather(video)
    return _gathered[video]


def _gather(video: Video) -> Evidence:
    heard, english = video.transcript, video.english
    least = _LEAST_CONFIDENCE if heard.language == "en" else _LEAST_CONFIDENCE_IN_TRANSLATION
    is_doubtful = heard.confidence is not None and heard.confidence < least
    speech = english.speech if substance.is_said(english, is_doubtful=is_doubtful) else ()
    if heard.confidence is not None:  # Subtitles from a file were not misheard.
        speech = spelling.respelt(speech, video.screen_text)
    screen = captions.beside_speech(
        video.screen_text, dataclasses.replace(heard, duration=video.duration)
    )
    has_topic = bool(speech) or substance.is_written(screen, video.duration)
    return Evidence(
        start=0.0,
        end=video.duration,
        speech=speech,
        screen=screen,
        has_topic=has_topic,
        is_doubtful=is_doubtful and bool(speech),
        language=_language(english) if speech else _written_language(screen if has_topic else ()),
        rows=video.rows,
        duration=video.duration,
    )


def _language(transcript: Transcript) -> str:
    """Some speech models cannot translate, so the words must bear out a claim to be English."""
    if transcript.language not in (None, "en"):
        return transcript.language or _UNKNOWN
    is_claimed = transcript.language == "en"
    return (
        "en" if _is_plain(transcript.text) and (is_claimed or is_english(transcript)) else _UNKNOWN
    )


def _written_language(screen: Sequence[ScreenText]) -> str:
    return "en" if _is_plain(" ".join(each.text for each in screen)) else _UNKNOWN


def _is_plain(text: str) -> bool:
    """Whether nearly all of its letters are those of English."""
    letters = [letter for letter in text if letter.isalpha()]
    return sum(not letter.isascii() for letter in letters) <= 1 + len(letters) / 100
