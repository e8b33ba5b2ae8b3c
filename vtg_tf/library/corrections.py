"""Carrying a row's edits into its `Analysis`, so that all that is made from it has them."""

import dataclasses
import difflib
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from vtg_tf.data.annotation import Chapter, Event, Span
from vtg_tf.library._values import numbers, plain
from vtg_tf.library.columns import cell_text
from vtg_tf.render import subtitles
from vtg_tf.results import Analysis, Paragraph, Title, opening

_CLOCK = r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)"
_CHAPTER = re.compile(rf"\s*[(\[]?{_CLOCK}[)\]]?(?:\s+[-\u2013\u2014:|])?\s+(\S.*)")
_SENTENCE_END = re.compile(
    r"(?:(?<=[.!?\u2026])|(?<=[.!?][\"')\u201d\u2019]))(?<!\b[DM]r\.)(?<!\bSt\.)(?<!\bMrs\.) "
    r"|(?<=[\u3002\uff01\uff1f]) ?"
)
_LANGUAGE = re.compile("[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*")
_SLACK = 0.001  # Seconds. The sheet's times are rounded.


def corrected(analysis: Analysis, edits: Mapping[str, Any]) -> tuple[Analysis, list[str]]:
    """`analysis` with the edited cells, and why any of them could not be understood."""
    problems = []
    for columns, correct in _CORRECTIONS:
        if changed := {column: edits[column] for column in columns if column in edits}:
            try:
                analysis = correct(analysis, changed)
            except ValueError as error:
                problems.append(f"{' and '.join(changed)}: {error}")
    return analysis, problems


def parse_chapters(text: str, duration: float) -> tuple[Chapter, ...]:
    """Reads lines such as "1:05 Frying the onion". Raises `ValueError`."""
    chapters = []
    for line in filter(str.strip, text.splitlines()):
        if not (found := _CHAPTER.fullmatch(line)):
            raise ValueError(f"{line!r} is not a time and a name, such as '1:05 Lunch'")
        if (start := _clock_seconds(found)) > duration:
            raise ValueError(f"{line!r} starts after the video's end")
        chapters.append(Chapter(start, found[4].strip()))
    return tuple(sorted(chapters))


def aligned(events: Sequence[Event], paragraph: str) -> tuple[Event, ...]:
    """`events` with the sentences of the edited `paragraph`. One that is left with none goes.

    A reworded sentence keeps its event's times, and an added one joins the sentence before it.
    """
    parts = [(n, each) for n, event in enumerate(events) for each in _sentences(event.sentence)]
    if not parts:
        return ()
    old, new = [sentence for _, sentence in parts], _sentences(paragraph)
    texts: list[list[str]] = [[] for _ in events]
    changes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    for _, start, end, new_start, new_end in changes:
        block = new[new_start:new_end]
        for sentence, index in zip(block, _pairing(old[start:end], block), strict=True):
            texts[parts[max(0, start + index)][0]].append(sentence)
    return tuple(
        event if text == _sentences(event.sentence) else Event(*event[:2], " ".join(text))
        for event, text in zip(events, texts, strict=True)
        if text
    )


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(plain(text)) if sentence]


def _pairing(old: Sequence[str], new: Sequence[str]) -> list[int]:
    """For each of `new`, in order, the index of the sentence that it stands for, or follows."""
    if len(old) == len(new):
        return list(range(len(new)))
    if not old:
        return [-1] * len(new)
    words = [set(re.findall(r"\w+", sentence.casefold())) for sentence in old]
    best: list[tuple[float, list[int]]] = [(0.0, [])] * len(old)  # Ending at or before each.
    for position, sentence in enumerate(new):
        mine, following = set(re.findall(r"\w+", sentence.casefold())), list[Any]()
        for index, (score, path) in enumerate(best):
            shared = len(mine & words[index]) / max(1, len(mine | words[index]))
            distance = abs((index + 0.5) / len(old) - (position + 0.5) / len(new))
            here = score + shared - 0.1 * distance, [*path, index]  # With no like words, by place.
            following.append(max([*following[-1:], here], key=lambda choice: choice[0]))
        best = following
    return best[-1][1]


def _title(analysis: Analysis) -> Title:
    """A user may fill in the columns of a model that was not run."""
    video, duration = analysis.video, analysis.duration
    return analysis.title or Title(
        video=video, duration=duration, title="", highlight=(0, duration), curve=(), clip_seconds=1
    )


def _story(analysis: Analysis) -> Paragraph:
    return analysis.story or Paragraph(video=analysis.video, duration=analysis.duration, events=())


def _words(analysis: Analysis, edits: Mapping[str, Any]) -> Analysis:
    fields: dict[str, Any] = {column: plain(cell) for column, cell in edits.items()}
    if "tags" in edits:
        tags = re.split("[,;\n\u3001\uff0c]", cell_text(edits["tags"]))
        tags = edits["tags"] if isinstance(edits["tags"], list) else tags
        fields["tags"] = tuple(dict.fromkeys(filter(None, map(plain, tags))))
    return dataclasses.replace(analysis, title=dataclasses.replace(_title(analysis), **fields))


def _highlight(analysis: Analysis, edits: Mapping[str, Any]) -> Analysis:
    title = _title(analysis)
    start = _seconds(edits.get("highlight_start", title.highlight[0]), empty=0.0)
    end = _seconds(edits.get("highlight_end", title.highlight[1]), empty=analysis.duration)
    if not 0 <= start < min(end, analysis.duration) or end > analysis.duration + _SLACK:
        raise ValueError(f"{start:g} to {end:g} s is no span of a video of {analysis.duration:g} s")
    span: Span = start, min(end, analysis.duration)
    stills = tuple(time for time in title.stills if start <= time <= end)
    title = dataclasses.replace(title, highlight=span, stills=stills)
    return dataclasses.replace(analysis, title=title)


def _seconds(cell: object, *, empty: float) -> float:
    if not (text := plain(cell)):
        return empty
    if found := re.fullmatch(_CLOCK, text):
        return _clock_seconds(found)
    if not (readings := numbers(text.removesuffix("s"))):
        raise ValueError(f"{text!r} is not a number of seconds")
    return readings[0]


def _clock_seconds(found: re.Match[str]) -> float:
    return 3600 * int(found[1] or 0) + 60 * int(found[2]) + float(found[3].replace(",", "."))


def _paragraph(analysis: Analysis, edits: Mapping[str, Any]) -> Analysis:
    story, text = _story(analysis), plain(edits["paragraph"])
    events = aligned(story.events or [Event(0.0, analysis.duration, "...")], text)
    chapters = story.chapters
    if events and chapters == subtitles.event_chapters(story.events, story.duration):
        chapters = subtitles.event_chapters(events, story.duration)
    own = "" if story.description == opening(story.events) else story.description
    story = dataclasses.replace(story, events=events, chapters=chapters, description=own)
    return dataclasses.replace(analysis, story=story)


def _description(analysis: Analysis, edits: Mapping[str, Any]) -> Analysis:
    text = cell_text(edits["description"]).strip()
    story = dataclasses.replace(_story(analysis), description=text)
    return dataclasses.replace(analysis, story=story)


def _chapters(analysis: Analysis, edits: Mapping[str, Any]) -> Analysis:
    chapters = parse_chapters(cell_text(edits["chapters"]), analysis.duration)
    story = dataclasses.replace(_story(analysis), chapters=chapters)
    return dataclasses.replace(analysis, story=story)


def _language(analysis: Analysis, edits: Mapping[str, Any]) -> Analysis:
    if not analysis.transcript:
        return analysis
    if (code := plain(edits["language"])) and not _LANGUAGE.fullmatch(code):
        raise ValueError(f"{code!r} is not a language's code, such as 'en' or 'pt-BR'")
    first, dash, rest = code.partition("-")
    language = first.lower() + dash + rest or None
    transcript = dataclasses.replace(analysis.transcript, language=language)
    return dataclasses.replace(analysis, transcript=transcript)


_CORRECTIONS: list[tuple[Sequence[str], Callable[[Analysis, Mapping[str, Any]], Analysis]]] = [
    (("title", "caption", "tags"), _words),
    (("highlight_start", "highlight_end"), _highlight),
    (("paragraph",), _paragraph),
    (("description",), _description),
    (("chapters",), _chapters),
    (("language",), _language),
]
