"""Choosing where the language model helps, and putting its words into the result."""

import dataclasses
import itertools
import math
import re
from typing import TypeVar

from vtg_tf.analysis.topics.chapters import talking_share
from vtg_tf.analysis.video import Video
from vtg_tf.data.annotation import Chapter, Event
from vtg_tf.results import Paragraph, Title
from vtg_tf.text.minor_words import title_case
from vtg_tf.writers import sights
from vtg_tf.writers.candidates import most_different
from vtg_tf.writers.embedded import reading
from vtg_tf.writers.embedded.passage import Passage
from vtg_tf.writers.embedded.talk import Talk
from vtg_tf.writers.evidence import gather
from vtg_tf.writers.language_model import LanguageModel

_FEWEST_IN_DOUBT = 80  # Words. In less of unclear speech, one misheard word changes the topic.
_FEWEST_ON_SLIDES = 30  # Words.

_Result = TypeVar("_Result", Title, Paragraph)


class EmbeddedWriter:
    """Words a video from its speech and its text, if those give its topic, and else from sights.

    Args:
        model: As for `LanguageModel`, which is loaded when a video first needs it.
    """

    def __init__(self, model: str | None = None) -> None:
        self._model = LanguageModel(model)
        self._reader = reading.Reader(self._model)

    @property
    def fingerprint(self) -> str:
        """Changes with the model and with the prompts."""
        return f"{self._model.fingerprint} {reading.VERSION}"

    def title(self, video: Video, draft: Title) -> Title:
        """`draft` with the first title that the evidence supports."""
        if not (talk := self._talk(video)):
            return sights.title(video, draft, self._model)
        titles = [title_case(each.text) for each in talk.titles]
        highlights = [
            dataclasses.replace(each, title=[*talk.part(each.start, each.end).names, *titles][0])
            for each in draft.highlights
        ]
        own = dataclasses.replace(
            draft,
            title=titles[0],
            caption=talk.caption,
            candidates=most_different(titles)[: len(draft.candidates)],
            tags=talk.tags(draft.tags),
            highlights=tuple(highlights),
        )
        return self._signed(own, video, talk)

    def describe(self, video: Video, draft: Paragraph) -> Paragraph:
        """`draft` with a description, and with a name and a sentence for each chapter."""
        if not (talk := self._talk(video)):
            return _in_two_sentences(sights.describe(video, draft, self._model))
        seen = []
        if _is_footage(video):
            draft = sights.describe(video, draft, self._model)
            seen = [] if draft.warning else [event.sentence for event in draft.events]
        else:
            draft = _by_chapter(talk, draft)
        own = dataclasses.replace(draft, description=talk.description(seen))
        return self._signed(_in_two_sentences(own), video, talk)

    def _talk(self, video: Video) -> Talk | None:
        evidence = gather(video)
        if not evidence.has_topic or evidence.language != "en":
            return None
        if not (passage := Passage.of(evidence, video.cache)).sentences:
            return None
        if evidence.is_doubtful and passage.words < _FEWEST_IN_DOUBT:
            return None
        talk = Talk(video, passage, self._reader)
        return talk if talk.titles and not talk.is_commentary else None

    def _signed(self, result: _Result, video: Video, talk: Talk) -> _Result:
        best, warning = talk.titles[0], None
        if gather(video).is_doubtful:
            warning = "low confidence: the speech was hard to make out"
        elif talk.is_unsure:
            warning = "low confidence: the model is unsure of the topic"
        confidence = round(math.exp(best.log_probability), 3)
        return dataclasses.replace(
            result, confidence=confidence, warning=warning, writer=self._model.name
        )


def _in_two_sentences(story: Paragraph) -> Paragraph:
    """Where only one thing is known, the video's length follows it, and not a guess."""
    if re.search(r'[.?]"? [A-Z]', story.description):
        return story
    minutes, seconds = round(story.duration / 60), round(story.duration)
    length = (
        f"{minutes} minutes" if minutes > 1 else f"{seconds} seconds" if seconds > 1 else "a second"
    )
    return dataclasses.replace(story, description=f"{story.description} It lasts about {length}.")


def _is_footage(video: Video) -> bool:
    """Whether its words only head it, as a title card does, so that its events are those seen."""
    evidence = gather(video)
    if evidence.speech:
        return talking_share(video.english) < 0.5
    return sum(len(line.text.split()) for line in evidence.screen) < _FEWEST_ON_SLIDES


def _by_chapter(talk: Talk, draft: Paragraph) -> Paragraph:
    """A name and a sentence for each chapter. Where no proposal holds, the draft's name stays."""
    chapters = [Chapter(0, title_case(talk.titles[0].text))]
    events = [Event(0.0, draft.duration, talk.caption)]
    if len(starts := [chapter.start for chapter in draft.chapters]) > 1:
        names = zip(draft.chapters, talk.names(starts), strict=True)
        chapters = [Chapter(chapter.start, name or chapter.name) for chapter, name in names]
        spans = itertools.pairwise([*starts, draft.duration])
        topics = (
            (span, [*talk.part(*span).topics, f'"{chapter.name}"'][0])
            for span, chapter in zip(spans, chapters, strict=True)
        )
        events = [Event(*span, f"{reading.PART.start} {topic}.") for span, topic in topics]
    return dataclasses.replace(draft, events=tuple(events), chapters=tuple(chapters))
