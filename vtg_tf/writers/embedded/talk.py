"""Wording a video from what is said and written in it.

A short talk is read in one piece. A long one is read a chapter at a time, and then titled from the
chapters' names, so the cost grows as its length does and the title covers all of it.
"""

import dataclasses
import functools
import itertools
from collections.abc import Sequence

from vtg_tf.analysis import topics
from vtg_tf.analysis.video import Video
from vtg_tf.data.annotation import Span
from vtg_tf.text.minor_words import title_case
from vtg_tf.writers import sights
from vtg_tf.writers.embedded import proposals, reading
from vtg_tf.writers.embedded.passage import Passage
from vtg_tf.writers.embedded.proposals import Proposal
from vtg_tf.writers.embedded.reading import Notes, Reader

_EXCERPT, _PART_EXCERPT = 220, 170  # Words that the model reads of a talk, and of a part of one.
_FEW_WORDS = 20  # With fewer, the model is also shown a frame.
_MOST_PARTS = 40  # Chapters' names in one prompt.
_TITLE_WORDS, _HEADING_WORDS, _TOPIC_WORDS = 9, 6, 14
_OWN_HEADING = -0.8  # The log probability that stands for a heading of the video's own.
_MOST_NAMED, _MOST_TAGS = 6, 8


class Part:
    """A chapter or a highlight, with its `names` and its `topic`, best first."""

    def __init__(self, video: Video, passage: Passage, reader: Reader) -> None:
        self.names, self.topics = list[str](), list[str]()
        if not passage.sentences:
            return
        notes = _notes(passage, _PART_EXCERPT)
        headed, [about] = reader.ask(video, notes, reading.HEADING, reading.PART)
        topic = proposals.consensus(passage.topic(), [*headed, about])
        rank = functools.partial(proposals.ranked, record=passage.record(), topic=topic)
        phrases = list(proposals.phrases(about))
        headings = [*itertools.chain(*map(proposals.headings, headed)), *phrases]
        self.names = [title_case(x.text) for x in rank(headings, ideal_words=_HEADING_WORDS)]
        self.topics = [x.text for x in rank(phrases, ideal_words=_TOPIC_WORDS)]


class Talk:
    """The words for a whole video.

    Args:
        video: The video.
        passage: All its words.
        reader: Proposes.

    Attributes:
        titles: Those that the evidence supports, best first. There may be none.
    """

    def __init__(self, video: Video, passage: Passage, reader: Reader) -> None:
        self._video, self._passage, self._reader = video, passage, reader
        self._record, self._parts = passage.record(), dict[Span, Part]()
        self._chapters = self._chapter_names()
        is_brief = passage.words < _FEW_WORDS and bool(video.source)
        self._notes = dataclasses.replace(
            _notes(passage, _EXCERPT // 2 if self._chapters else _EXCERPT),
            parts=self._chapters[:: 1 + len(self._chapters) // (_MOST_PARTS + 1)],
            times=passage.evidence.frame_times(1) if is_brief else (),
        )
        questions = reading.TITLE, reading.TOPIC, reading.TAGS
        titled, about, [listed] = reader.ask(video, self._notes, *questions)
        self._topic = proposals.consensus(passage.topic(), [*titled, *about])
        rank = functools.partial(
            proposals.ranked,
            record=self._record,
            topic=self._topic,
            is_seen=self._is_seen if is_brief else None,
        )
        phrases = list(itertools.chain(*map(proposals.phrases, about)))
        headings = itertools.chain(*map(proposals.headings, titled))
        own = (Proposal(text, _OWN_HEADING) for text in passage.headings())
        self._topics = rank(phrases, ideal_words=_TOPIC_WORDS)
        self.titles = rank([*headings, *phrases, *own], ideal_words=_TITLE_WORDS)
        self._keywords = listed.written.split(",")[: None if listed.is_whole else -1]

    def part(self, start: float, end: float) -> Part:
        """The words for that span."""
        if (start, end) not in self._parts:
            passage = self._passage.between(start, end)
            self._parts[start, end] = Part(self._video, passage, self._reader)
        return self._parts[start, end]

    def names(self, starts: Sequence[float]) -> list[str | None]:
        """A different name for each chapter, or None where no proposal holds."""
        chosen: list[str | None] = []
        for span in itertools.pairwise([*starts, self._video.duration]):
            chosen.append(next((x for x in self.part(*span).names if x not in chosen), None))
        return chosen

    def tags(self, seen: Sequence[str]) -> tuple[str, ...]:
        """The model's keywords, and those of the networks' tags that are said or written too."""
        offered = [Proposal(x, 0.0) for x in (*self._keywords, *seen) if len(x.split()) <= 3]
        found = proposals.ranked(offered, self._record, self._topic, ideal_words=3)
        sure = [x.text.lower() for x in found if not self._record.unsure_names(x.text)]
        return tuple(proposals.different(sure, alike=0.85)[:_MOST_TAGS])

    @property
    def caption(self) -> str:
        """A sentence that gives the topic."""
        topic = self._topics[0].text if self._topics else f'"{title_case(self.titles[0].text)}"'
        return f"{reading.TOPIC.start} {topic}."

    def description(self) -> str:
        """The caption; what the model adds, if that was said; and a sentence of the talk's own."""
        question = reading.DETAIL._replace(start=f"{self.caption} {reading.DETAIL.start}")
        [details] = self._reader.ask(self._video, self._notes, question)
        claims = (x for answer in details for x in proposals.claims(answer) if self._holds(x))
        added = [f"{reading.DETAIL.start} {claim}." for claim in itertools.islice(claims, 1)]
        if self._chapters:
            count = min(_MOST_NAMED, len(self._chapters))
            some = (self._chapters[n * len(self._chapters) // count] for n in range(count))
            return " ".join([self.caption, *added, f"Its chapters include: {'; '.join(some)}."])
        quoted = [
            text
            for text in self._passage.statements(self._topic)
            if not self._record.unsure_names(text)
        ]
        told = proposals.different([self.caption, *added, *quoted], alike=0.85)[:3]
        return " ".join(told)

    def _holds(self, claim: str) -> bool:
        is_said = self._record.bears_out(claim, topic=self.caption)
        return is_said and not self._record.unsure_names(claim)

    def _chapter_names(self) -> list[str]:
        video = self._video
        if self._passage.words <= 2 * _EXCERPT or not topics.is_talk(video.transcript):
            return []
        rate = len(video.rows) / video.duration
        found = topics.topic_chapters(
            video.transcript, rows=video.rows, rate=rate, cache=video.cache
        )
        names = self.names([chapter.start for chapter in found]) if len(found) > 1 else []
        return [name for name in names if name]

    def _is_seen(self, text: str) -> bool:
        return sights.is_supported(self._video, (0.0, self._video.duration), [text])[0]


def _notes(passage: Passage, words: int) -> Notes:
    if passage.evidence.speech:
        return Notes(said=passage.excerpt(words), shown=passage.shown)
    return Notes(shown=passage.excerpt(words))
