"""The files of public data sets, as their authors distribute them."""

import re
from typing import Any

from vtg_tf.data.annotation import Event
from vtg_tf.data.readers import _values
from vtg_tf.data.readers._reading import CHARADES, QVHIGHLIGHTS, Reading, add_event, forward
from vtg_tf.data.readers._values import BadValueError, show

_CHARADES_LINE = re.compile(r"\s*(\S+)\s+(-?[\d.]+)\s+(-?[\d.]+)\s*##(.*)")


def is_youcook2(stored: dict[str, Any]) -> bool:
    """Whether this is `{"database": {id: {...}}}`, and not a video that is called "database"."""
    videos = stored.get("database")
    return isinstance(videos, dict) and any(isinstance(video, dict) for video in videos.values())


def read_youcook2(reading: Reading, stored: dict[str, Any]) -> None:
    """Each video's recipe steps become its events."""
    reading.format = "YouCook2"
    for name, entry in stored["database"].items():
        with reading.entry(f"video {show(name)}"):
            steps = _field(entry, "annotations")
            if not isinstance(steps, list):
                raise BadValueError(f"its annotations, {show(steps)}, are not a list")
            events = [
                Event(*_values.span(_field(step, "segment")), _sentence(_field(step, "sentence")))
                for step in steps
            ]
            split = _values.split(entry.get("subset"))
            duration = _values.duration(entry.get("duration"))
            video = reading.video(name, split=split, duration=duration)
            for event in events:
                add_event(video, event)


def is_msrvtt(stored: dict[str, Any]) -> bool:
    """Whether this is `{"videos": [...], "sentences": [...]}`."""
    return all(isinstance(stored.get(field), list) for field in ("videos", "sentences"))


def read_msrvtt(reading: Reading, stored: dict[str, Any]) -> None:
    """Each clip's captions become its titles."""
    reading.format = "MSR-VTT"
    for number, clip in enumerate(stored["videos"], 1):
        with reading.entry(f"video {number}"):
            name, duration = _field(clip, "video_id"), None
            if "start time" in clip:  # Its place in the source video, from which it was cut.
                start, end = forward(_values.span([clip["start time"], _field(clip, "end time")]))
                duration = round(end - start, 6)
            reading.video(name, split=_values.split(clip.get("split")), duration=duration)
    for number, caption in enumerate(stored["sentences"], 1):
        with reading.entry(f"sentence {number}"):
            title = _sentence(_field(caption, "caption"))
            reading.video(_field(caption, "video_id")).titles.append(title)


def is_qvhighlights(lines: list[Any]) -> bool:
    """Whether the first of these JSON values has a `vid` and a `query`."""
    return any(isinstance(line, dict) and {"vid", "query"} <= line.keys() for line in lines[:1])


def read_qvhighlights(reading: Reading, lines: list[Any]) -> None:
    """Each query becomes a title, and the windows that it tells of become highlights."""
    reading.format = QVHIGHLIGHTS
    for number, line in enumerate(lines, 1):
        with reading.entry(f"entry {number}"):
            title, windows = _sentence(_field(line, "query")), line.get("relevant_windows", [])
            if not isinstance(windows, list):
                raise BadValueError(f"its windows, {show(windows)}, are not a list")
            spans = [forward(_values.span(window)) for window in windows]
            duration = _values.duration(line.get("duration"))
            video = reading.video(_field(line, "vid"), duration=duration)
            video.titles.append(title)
            video.highlights += [span for span in spans if span not in video.highlights]


def is_charades(lines: list[str]) -> bool:
    """Whether one of the first lines is `ID START END##sentence`."""
    return any(_CHARADES_LINE.fullmatch(line) for line in lines[:5])


def read_charades(reading: Reading, lines: list[str]) -> None:
    """Each line becomes an event."""
    reading.format = CHARADES
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        with reading.entry(f"line {number}"):
            if not (parts := _CHARADES_LINE.fullmatch(line)):
                raise BadValueError(f"{show(line)} is not of the form 'ID START END##sentence'")
            name, start, end, sentence = parts.groups()
            event = Event(*_values.span([start, end]), _sentence(sentence))
            add_event(reading.video(name), event)


def _field(entry: Any, field: str) -> Any:
    if not isinstance(entry, dict) or field not in entry:
        raise BadValueError(f"no {field!r} in {show(entry)}")
    return entry[field]


def _sentence(value: Any) -> str:
    if sentence := _values.text(value):
        return sentence
    raise BadValueError("the sentence is empty")
