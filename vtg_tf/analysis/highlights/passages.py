"""Highlights and speech: the telling passages of a talk, and ends that break no sentence."""

import hashlib
import re
from collections.abc import Sequence

import numpy as np

from vtg_tf.analysis.highlights.rows import Rows, rows_in, sigmoid, standardised
from vtg_tf.analysis.motion.kept import kept
from vtg_tf.analysis.topics import encoder
from vtg_tf.analysis.topics.sentences import sentences
from vtg_tf.analysis.video import Video
from vtg_tf.data.annotation import Span
from vtg_tf.speech.transcript import Line
from vtg_tf.speech.words import timed_words

LONGEST = 20.0
"""Seconds. A highlight may run to this, to finish a sentence."""

_PASSAGE = 6.0  # Seconds. A passage ends with the first sentence that passes this.
_MOST_PASSAGES = 150  # Are read, evenly through a long talk.
_BREATH = 0.2  # Seconds of the pause beside a sentence that go with it.
_TALK_SHARE, _TALK_BYTES = 0.5, 100  # A talk is mostly speech, and says at least so much.
_PICTURE = 0.25  # What the picture counts for, beside the words.
_LEAST_NOVELTY = 0.1
_LEANS_BACK = re.compile(
    r"\W*(and|but|or|because|which|then|also|it|that|they|he|she|those|these)\b", re.IGNORECASE
)


class Speech:
    """A video's sentences, each with a little of the pauses round it.

    Attributes:
        starts: `[sentences]`, in seconds.
        is_talk: Whether the video is mostly speech.
    """

    def __init__(self, video: Video) -> None:
        self._video, self._lines = video, _short(sentences(video.transcript), video)
        starts, ends = np.reshape([line[:2] for line in self._lines], (-1, 2)).T
        between = (starts[1:] + ends[:-1]) / 2
        self.starts = np.maximum(starts - _BREATH, np.r_[0, between][: len(starts)]).round(3)
        self._ends = np.minimum(ends + _BREATH, np.r_[between, np.inf][: len(ends)]).round(3)
        self._ends = np.minimum(self._ends, video.duration)
        said = sum(len(line.text.encode(errors="ignore")) for line in self._lines)
        share = (self._ends - self.starts).sum() / video.duration
        self.is_talk = bool(share > _TALK_SHARE and said >= _TALK_BYTES)

    def interrupts(self, times: np.ndarray) -> np.ndarray:
        """Whether each of `times` is inside a sentence."""
        last = np.searchsorted(self.starts + _BREATH, times) - 1
        return times < np.r_[self._ends - _BREATH, -np.inf][last]

    def unbroken(self, span: Span, peak: Span, within: Span, longest: float) -> Span:
        """The nearest span whose ends are between sentences, if one holds the middle of `peak`."""
        options = []
        for time in span:
            inside = np.flatnonzero(self.interrupts(np.array([time])))
            line = np.searchsorted(self.starts + _BREATH, time) - 1
            moved = [self.starts[line], self._ends[line]] if inside.size else []
            own = {time: 2 * LONGEST if moved else 0.0}
            options.append({float(each): abs(each - time) for each in moved} | own)
        shortest = min(peak[1] - peak[0], span[1] - span[0])
        return min(
            (first + second, (start, end))
            for start, first in options[0].items()
            for end, second in options[1].items()
            if (start, end) == span
            or (
                within[0] <= start < sum(peak) / 2 < end <= within[1]
                and shortest <= end - start <= min(longest, LONGEST)
            )
        )[1]

    def passages(self) -> list[tuple[Span, str]]:
        """Runs of whole sentences, in order. They overlap."""
        found = []
        firsts = np.linspace(0, len(self._lines) - 1, _MOST_PASSAGES).round().astype(int)
        for first in np.unique(firsts).tolist():
            last, start = first, float(self.starts[first])
            while (
                self._ends[last] - start < _PASSAGE
                and last + 1 < len(self._lines)
                and self._ends[last + 1] - start <= LONGEST
            ):
                last += 1
            text = " ".join(line.text for line in self._lines[first : last + 1])
            found.append(((start, float(self._ends[last])), text))
        return [(span, text) for span, text in found if span[0] < span[1]]


class Passages:
    """A talk's passages. The most telling is nearest in meaning to all of them together.

    Attributes:
        spans: `[passages, 2]`.
    """

    def __init__(self, video: Video, speech: Speech, rows: Rows) -> None:
        spans, texts = zip(*speech.passages(), strict=True)
        self.spans = np.array(spans)
        key = ("passages", encoder.download(), hashlib.sha256(ascii(texts).encode()).digest())
        [vectors] = kept(video, [key], lambda _: [encoder.embed(texts).astype(np.float16)])
        vectors = vectors.astype(np.float32)
        self._deviations = encoder.unit(vectors - vectors.mean(axis=0))
        shown = [rows.showing[rows_in(span, len(rows.curve), rows.rate)].mean() for span in spans]
        logits = standardised(vectors @ vectors.mean(axis=0)) + _PICTURE * np.array(shown)
        logits -= [bool(_LEANS_BACK.match(text)) for text in texts]
        lengths = np.diff(self.spans).ravel()
        self._worth = sigmoid(logits) * np.minimum(lengths / _PASSAGE, 1)

    def worth(self, taken: Sequence[Span]) -> np.ndarray:
        """`[passages]`, from 0 to 1: how telling each is, and how unlike the spans `taken`."""
        nearest = [abs(self.spans - span).sum(axis=1).argmin() for span in taken]
        likeness = (self._deviations @ self._deviations[nearest].T).max(axis=1, initial=0)
        return self._worth * np.maximum(1 - likeness, _LEAST_NOVELTY)


def _short(lines: list[Line], video: Video) -> list[Line]:
    """Those that are in the video. One that is too long is halved at a pause, and so on."""
    words = [word for line in video.transcript.speech for word in timed_words(line)]
    starts = np.array([word.start for word in words])
    found, waiting = [], sorted(lines, reverse=True)
    while waiting:
        line = waiting.pop()
        own = []
        if line.end - line.start > LONGEST - 2 * _BREATH:
            own = [words[n] for n in np.flatnonzero((line.start <= starts) & (starts < line.end))]
            own = [word for word in own if word.end <= line.end]
        middle = range(max(1, len(own) // 4), len(own) - len(own) // 4)
        if not middle:
            found.append(line._replace(end=min(line.end, line.start + LONGEST - 2 * _BREATH)))
            continue
        cut = max(middle, key=lambda n: own[n].start - own[n - 1].end + ("," in own[n - 1].text))
        for part in (own[cut:], own[:cut]):
            waiting.append(Line(part[0].start, part[-1].end, "".join(x.text for x in part).strip()))
    return [line for line in found if line.start < min(line.end, video.duration)]
