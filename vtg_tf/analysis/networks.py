"""Asking the SavedModels what to tell: the titler's highlight, and the describer's events.

Each network words what it chooses. Those words are the draft that a writer starts from.
"""

import dataclasses
import math
from typing import Any, cast

import numpy as np

from vtg_tf.analysis.subject import judge, told_once
from vtg_tf.analysis.subject.judging import DOUBTFUL
from vtg_tf.analysis.video import Video
from vtg_tf.data.annotation import Event
from vtg_tf.data.times import inside
from vtg_tf.export.signatures import Outputs
from vtg_tf.inference.predictor import Predictor
from vtg_tf.inference.remote.transport import TooLargeError
from vtg_tf.io.progress import log
from vtg_tf.results import Paragraph, Title

_BLANK = "low confidence: the picture is blank, so these words mean nothing"
_NOTHING = "low confidence: the picture is blank, noise or a test card"


def find_highlight(titler: Predictor, video: Video) -> Title:
    """The highlight in `video.rows`, with the titler's words for it."""
    return cast(Title, _with_faults(_in_any_parts(titler, video), video))


def find_events(describer: Predictor, video: Video) -> Paragraph:
    """The events in `video.rows`, with the describer's sentences, held to the subject."""
    is_long = 0 < describer.card.part_seconds < video.duration
    found = _part_by_part(describer, video) if is_long else _in_any_parts(describer, video)
    found = cast(Paragraph, _with_faults(found, video))
    return told_once(video, subject, found) if (subject := judge(video, describer)) else found


def row_interest(titler: Predictor, video: Video) -> np.ndarray:
    """`[rows]`: the highlight curve at each row, with the highlight above all the rest."""
    title = find_highlight(titler, video)
    middles = (np.arange(len(video.rows)) + 0.5) / titler.card.rate
    clips = np.minimum((middles / title.clip_seconds).astype(int), len(title.curve) - 1)
    start, end = title.highlight
    return np.array(title.curve)[clips] + ((start <= middles) & (middles < end))


def _with_faults(result: Title | Paragraph, video: Video) -> Title | Paragraph:
    warning = _BLANK if video.blank else result.warning
    return dataclasses.replace(result, damage=video.damage, warning=warning)


def _part_by_part(model: Predictor, video: Video) -> Paragraph:
    """A describer finds only so many events at once. One that a cut divides is joined again."""
    rate, first = model.card.rate, 0.0
    events: list[Event] = []
    count = min(math.ceil(video.duration / model.card.part_seconds), len(video.rows))
    parts = []
    for rows in np.array_split(video.rows, count):
        parts.append(part := _in_any_parts(model, Video(video.name, rows, len(rows) / rate)))
        assert isinstance(part, Paragraph)
        for start, end, sentence in part.events:
            start, end = inside(
                (first + start, first + end), len(video.rows) / rate, video.duration
            )
            if events and events[-1].sentence == sentence and start <= events[-1].end + 0.5 / rate:
                events[-1] = events[-1]._replace(end=max(end, events[-1].end))
            else:
                events.append(Event(start, end, sentence))
        first += len(rows) / rate
    middling = sorted(parts, key=lambda part: part.confidence or 0)[count // 2]
    return Paragraph(
        video=video.name,
        duration=video.duration,
        events=tuple(events),
        confidence=middling.confidence,
        warning=middling.warning,
    )


def _in_any_parts(model: Predictor, video: Video) -> Title | Paragraph:
    """A video that is too long for a request goes in parts."""
    try:
        return _whole(model, video)
    except TooLargeError as error:
        log.warning("warning: %s: %s Sending the video in parts.", video.name, error)
        return _halves(model, video, error)


def _whole(model: Predictor, video: Video) -> Title | Paragraph:
    build = _title if model.card.task == "title" else _paragraph
    return build(model.predict(video.rows), video, len(video.rows) / model.card.rate)


def _title(outputs: Outputs, video: Video, covered: float) -> Title:
    return Title(
        video=video.name,
        duration=video.duration,
        title=outputs["text"].decode(),
        caption=outputs.get("caption", b"").decode(),
        tags=tuple(dict.fromkeys(tag.decode() for tag in outputs.get("tags", ()))),
        highlight=inside(outputs["highlight"], covered, video.duration),
        curve=tuple(outputs["highlight_curve"].tolist()),
        clip_seconds=float(outputs["clip_seconds"]),
        **_doubts(outputs),
    )


def _paragraph(outputs: Outputs, video: Video, covered: float) -> Paragraph:
    events = tuple(
        Event(*inside(span, covered, video.duration), sentence.decode())
        for span, sentence in zip(outputs["spans"], outputs["sentences"], strict=True)
    )
    return Paragraph(video=video.name, duration=video.duration, events=events, **_doubts(outputs))


def _doubts(outputs: Outputs) -> dict[str, Any]:
    if (confidence := outputs.get("confidence")) is None:
        return {}
    warning = DOUBTFUL if confidence < outputs["confidence_threshold"] else None
    if confidence == 0:
        warning = _NOTHING
    return {"confidence": round(float(confidence), 3), "warning": warning}


def _halves(model: Predictor, video: Video, refusal: TooLargeError) -> Title | Paragraph:
    """Joins the halves' events; or takes the title of the half with the stronger highlight."""

    def ask(rows: np.ndarray, duration: float) -> Title | Paragraph:
        part = Video(video.name, rows, duration)
        if not 0 < len(rows) < len(video.rows):
            raise refusal
        try:
            return _whole(model, part)
        except TooLargeError as error:
            return _halves(model, part, error)

    rate, cut = model.card.rate, len(video.rows) // 2
    first = ask(video.rows[:cut], cut / rate)
    if isinstance(first, Title):  # The second half starts on a clip, to keep the curve's grid.
        cut -= cut % round(first.clip_seconds * rate)
    second = ask(video.rows[cut:], video.duration - cut / rate)

    def later(start: float, end: float) -> tuple[float, float]:
        span = (start + cut / rate, end + cut / rate)
        return inside(span, video.duration, video.duration)

    if isinstance(first, Paragraph):
        assert isinstance(second, Paragraph)
        moved = (Event(*later(start, end), sentence) for start, end, sentence in second.events)
        return dataclasses.replace(first, duration=video.duration, events=(*first.events, *moved))
    assert isinstance(second, Title)
    curve = first.curve[: round(cut / rate / first.clip_seconds)] + second.curve
    best = max(first, second, key=_strength)
    highlight = best.highlight if best is first else later(*best.highlight)
    if min(curve) == 1:  # It has no detector.
        highlight = (0.0, video.duration)
    return dataclasses.replace(best, duration=video.duration, highlight=highlight, curve=curve)


def _strength(title: Title) -> float:
    first, last = (round(time / title.clip_seconds) for time in title.highlight)
    return float(np.mean(title.curve[first : max(last, first + 1)] or 0))
