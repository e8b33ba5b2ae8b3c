"""A server's words for what the networks have chosen. They are warned of, and never replaced."""

import dataclasses
import itertools
import weakref
from collections.abc import Iterable
from pathlib import PureWindowsPath
from typing import Any

from vtg_tf.analysis.video import Video
from vtg_tf.data.annotation import Chapter, Span
from vtg_tf.errors import WriterError
from vtg_tf.render import subtitles
from vtg_tf.results import Highlight, NamedEvent, Paragraph, Title
from vtg_tf.writers.checks import unsupported
from vtg_tf.writers.evidence import Evidence
from vtg_tf.writers.server import fields
from vtg_tf.writers.server.client import MOST_FRAMES, Client
from vtg_tf.writers.server.endpoint import Endpoint
from vtg_tf.writers.server.fields import CAPTION, DESCRIPTION, NAME, SENTENCE, TAGS, TITLE
from vtg_tf.writers.server.reading import Answer, Reading

_VERSION = 1  # Raise it when the same server would be asked something else.
_MOST_TOLD = 3  # Earlier sentences that an event's request holds.
_MOST_LISTED = 5


class ServerWriter:
    """Asks an OpenAI-compatible server. Nothing is sent until a result or `fingerprint` is wanted.

    Args:
        url: With or without /v1.
        model: Its name there. By default, the server's only one.
        timeout: The seconds to wait for each answer.
    """

    def __init__(self, url: str, model: str | None = None, *, timeout: float) -> None:
        self._endpoint = Endpoint(url)
        self._client = Client(self._endpoint, model, timeout)
        self._summaries = weakref.WeakKeyDictionary[Video, dict[Span, Answer]]()

    @property
    def fingerprint(self) -> str:
        """If the server cannot say what its model is, each video is tried and gets its error."""
        try:
            return f"{_VERSION} {self._endpoint.url} {self._client.model}"
        except WriterError:
            return f"{_VERSION} {self._endpoint.url}"

    def title(self, video: Video, draft: Title) -> Title:
        """The title has a request to itself, so it is the same whatever else is asked for."""
        reading = self._reading(video)
        evidence = reading.evidence
        times = evidence.frame_times(1)
        if not evidence.has_topic:
            moment = draft.stills[0] if draft.stills else sum(draft.highlight) / 2
            times = [moment, *evidence.frame_times(MOST_FRAMES - 1)]
        answer = reading.ask([CAPTION, TITLE, TAGS], times=times, guess=draft.caption)
        [title], [caption] = answer[TITLE], answer[CAPTION]
        candidates = [title][: len(draft.candidates)]
        if len(draft.candidates) > 1:
            wanted, context = fields.other_titles(len(draft.candidates) - 1), {"title": [title]}
            others = reading.ask([wanted], times=times, guess=draft.caption, context=context)
            candidates += [x for x in others[wanted] if x.casefold() != title.casefold()]
        highlights = tuple(_titled(reading, each) for each in draft.highlights)
        texts = [title, caption, *answer[TAGS], *candidates, *(each.title for each in highlights)]
        return dataclasses.replace(
            draft,
            title=title,
            caption=caption,
            tags=answer[TAGS],
            candidates=tuple(candidates),
            highlights=highlights,
            **self._signature(video, evidence, draft, texts),
        )

    def describe(self, video: Video, draft: Paragraph) -> Paragraph:
        """Chapters that follow a talk's topics are named here, and others by their events."""
        reading, chapters = self._reading(video), draft.chapters
        evidence, names = reading.evidence, []
        if chapters != subtitles.event_chapters(draft.events, draft.duration):
            spans = itertools.pairwise([*(chapter.start for chapter in chapters), draft.duration])
            chapters = tuple(Chapter(span[0], reading.summary(span)[NAME][0]) for span in spans)
            names = [chapter.name for chapter in chapters]
        events = _events(reading, draft)
        seen = [event.sentence for event in events[:: len(events) // 8 + 1]]
        [description] = reading.ask(
            [DESCRIPTION],
            times=evidence.frame_times(1 if evidence.has_topic else MOST_FRAMES),
            guess=draft.description,
            context=None if evidence.has_topic else {"events": seen},
        )[DESCRIPTION]
        texts = [description, *names, *(x for event in events for x in (event[2], event.name))]
        return dataclasses.replace(
            draft,
            description=description,
            events=tuple(events),
            chapters=chapters,
            **self._signature(video, evidence, draft, texts),
        )

    def _reading(self, video: Video) -> Reading:
        return Reading(self._client, video, self._summaries.setdefault(video, {}))

    def _signature(
        self, video: Video, evidence: Evidence, draft: Title | Paragraph, texts: Iterable[str]
    ) -> dict[str, Any]:
        """The network's confidence and doubts stand only where the server had nothing better."""
        has_seen = self._client.most_frames and video.source and not video.blank
        is_own = evidence.has_topic or has_seen
        warnings = [None if is_own else draft.warning]
        if evidence.is_doubtful:
            warnings.append("the speech was hard to make out")
        if doubts := list(dict.fromkeys(x for text in texts for x in unsupported(text, evidence))):
            listed = ", ".join(doubts[:_MOST_LISTED]) + " and more" * (len(doubts) > _MOST_LISTED)
            warnings.append(f"not found in the speech or on the screen: {listed}")
        model = self._client.model  # llama.cpp may call it by its file's whole path.
        return {
            "writer": f"server:{PureWindowsPath(model).name if model.endswith('.gguf') else model}",
            "confidence": None if is_own else draft.confidence,
            "warning": "; ".join(filter(None, warnings)) or None,
        }


def _titled(reading: Reading, highlight: Highlight) -> Highlight:
    span = highlight.start, highlight.end
    part = reading.evidence.between(*span)
    times = [*highlight.stills[:1], *part.frame_times(2)][: 1 if part.has_topic else 2]
    [title] = reading.ask([TITLE], span, times=times, guess=highlight.title)[TITLE]
    return dataclasses.replace(highlight, title=title)


def _events(reading: Reading, draft: Paragraph) -> list[NamedEvent]:
    """An event that gets the words of the one before it joins that one."""
    events: list[NamedEvent] = []
    for start, end, guess in draft.events:
        part = reading.evidence.between(start, end)
        told = [event.sentence for event in events[-_MOST_TOLD:]]
        answer = reading.ask(
            [SENTENCE, NAME],
            (start, end),
            times=[] if part.has_topic and part.speech else part.frame_times(2),
            guess=guess,
            context={"told_of_earlier_parts_and_not_to_be_repeated": told} if told else None,
        )
        [sentence], [name] = answer[SENTENCE], answer[NAME]
        if events and events[-1].sentence == sentence:
            last = events.pop()
            start, end = last.start, max(last.end, end)
        events.append(NamedEvent(start, end, sentence, name))
    return events
