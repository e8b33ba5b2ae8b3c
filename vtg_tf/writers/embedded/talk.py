"""Wording a video from what is said and written in it.

A short talk is read in one piece. A long one is read a chapter at a time, and then titled from the
chapters' names, so the cost grows as its length does and the title covers all of it.
"""

import dataclasses
import functools
import itertools
import re
from collections.abc import Iterable, Sequence

from vtg_tf.analysis import topics
from vtg_tf.analysis.subject import judged
from vtg_tf.analysis.subject.judging import statement
from vtg_tf.analysis.topics import encoder
from vtg_tf.analysis.video import Video
from vtg_tf.data.annotation import Span
from vtg_tf.speech.transcript import Transcript
from vtg_tf.text.headlines import shortened
from vtg_tf.text.minor_words import title_case
from vtg_tf.writers import checks, sights
from vtg_tf.writers.embedded import proposals, reading
from vtg_tf.writers.embedded.passage import Passage, shows_an_order
from vtg_tf.writers.embedded.proposals import Proposal
from vtg_tf.writers.embedded.reading import Notes, Reader
from vtg_tf.writers.evidence import gather

_EXCERPT, _PART_EXCERPT = 220, 170  # Words that the model reads of a talk, and of a part of one.
_MOST_PARTS = 40  # Chapters' names in one prompt.
_TITLE_WORDS, _HEADING_WORDS, _TOPIC_WORDS = 9, 6, 14
_OWN_HEADING = -0.8  # The log probability that stands for a heading of the video's own.
_SURE = 0.75  # From this confidence on, the model is told what the networks see.
_SURE_FIT, _SURE_LOG_PROBABILITY = 0.65, -1.0
_CLEAR_FIT = 0.75  # What it takes to displace a sure sight. Most talks' titles have 0.8 or more.
_APT = 0.5  # The cosine with its topic that a chapter's sentence needs.
_NEARLY_AS_APT = 0.15  # How far the caption's cosine with the topic may fall below the title's.
_OUTLINE = re.compile(r"(explains|discusses|describes|covers|shows|talks about) (how|what|the) ")
_MOST_NAMED, _MOST_TAGS = 6, 8


class Part:
    """A chapter or a highlight, with its `names` and its `topic`, best first."""

    def __init__(self, video: Video, passage: Passage, reader: Reader) -> None:
        self.names, self.topics = list[str](), list[str]()
        if passage.is_brief:
            return
        notes = _notes(passage, _PART_EXCERPT)
        headed, about = reader.ask(video, notes, reading.HEADING, reading.PART)
        topic = proposals.consensus(passage.topic(), [*headed, *about])
        rank = functools.partial(
            proposals.ranked, record=passage.record(), topic=topic, is_plain=reader.model.is_plain
        )
        phrases = list(itertools.chain(*map(proposals.phrases, about)))
        headings = [*itertools.chain(*map(proposals.headings, headed)), *map(_as_heading, phrases)]
        self.names = [title_case(x.text) for x in rank(headings, ideal_words=_HEADING_WORDS)]
        self.topics = [x.text for x in rank(phrases, ideal_words=_TOPIC_WORDS) if x.fit >= _APT]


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
        sure = _sure_sights(video)
        agreed = [sight for sight in sure if passage.mentions(shortened(sight))]
        passage = dataclasses.replace(passage, seen=tuple(agreed))
        self._video, self._passage, self._reader = video, passage, reader
        self._record, self._parts = passage.record(), dict[Span, Part]()
        self._chapters = self._chapter_names()
        is_brief = passage.is_brief and bool(video.source) and not shows_an_order(gather(video))
        self._notes = dataclasses.replace(
            _notes(passage, _EXCERPT // 2 if self._chapters else _EXCERPT),
            parts=self._chapters[:: 1 + len(self._chapters) // (_MOST_PARTS + 1)],
            seen=sure if is_brief else (),
            times=passage.evidence.frame_times(1) if is_brief else (),
        )
        questions = reading.TITLE, reading.TOPIC, reading.TAGS
        titled, about, [listed] = reader.ask(video, self._notes, *questions)
        self._topic = proposals.consensus(passage.topic(), [*titled, *about])
        rank = functools.partial(
            proposals.ranked,
            record=self._record,
            topic=self._topic,
            is_plain=reader.model.is_plain,
            is_seen=self._is_seen if is_brief else None,
        )
        phrases = list(itertools.chain(*map(proposals.phrases, about)))
        headings = itertools.chain(*map(proposals.headings, titled))
        own = (Proposal(text, _OWN_HEADING) for text in passage.headings())
        self.titles = rank([*headings, *map(_as_heading, phrases), *own], ideal_words=_TITLE_WORDS)
        titled_as = encoder.embed([x.text for x in self.titles[:1]]).sum(axis=0)
        near_title = encoder.unit(self._topic + titled_as)
        self._topics = rank(phrases, topic=near_title, ideal_words=_TOPIC_WORDS)
        self._keywords = listed.written.split(",")[: None if listed.is_whole else -1]

    @property
    def is_unsure(self) -> bool:
        """Whether the best title is far from the topic, or was hard for the model to write."""
        best = self.titles[0]
        return best.fit < _SURE_FIT or best.log_probability < _SURE_LOG_PROBABILITY

    @property
    def is_commentary(self) -> bool:
        """Whether the words run beside a sure sight, and give no clear topic of their own."""
        return bool(self._passage.seen) and self.titles[0].fit < _CLEAR_FIT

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

    def tags(self, seen: Sequence[str] = ()) -> tuple[str, ...]:
        """The model's keywords, the key phrases, and those `seen` that are said or written too."""
        said = Transcript(video="", duration=0, language="en", speech=self._passage.sentences)
        texts = *self._keywords, *seen, *topics.key_phrases_of(said, _MOST_TAGS)
        offered = (Proposal(x.lower(), 0.0) for x in texts if len(x.split()) <= 3 and "(" not in x)
        found = proposals.ranked(offered, self._record, self._topic, ideal_words=3)
        sure = [x.text for x in found if not self._record.may_be_misheard(x.text)]
        return tuple(proposals.different(sure, alike=0.8)[:_MOST_TAGS])

    @property
    def caption(self) -> str:
        """A sentence that gives the topic."""
        apt = (x.text for x in self._topics if x.fit >= self.titles[0].fit - _NEARLY_AS_APT)
        topic = next(apt, f'"{title_case(self.titles[0].text)}"')
        return f"{reading.TOPIC.start} {topic}."

    def description(self, seen: Sequence[str]) -> str:
        """The caption, and a sentence or two more. `seen` are sentences on what the frames show."""
        if self._chapters:
            count = min(_MOST_NAMED, len(self._chapters))
            some = (f'"{self._chapters[n * len(self._chapters) // count]}"' for n in range(count))
            return " ".join(
                [self.caption, *self._claims(), f"Its chapters include {_listed(some)}."]
            )
        statements = self._passage.statements(self._topic) if self._is_verbatim else []
        quoted = [text for text in statements if not self._record.may_be_misheard(text)]
        told = proposals.different([self.caption, *self._claims(), *seen[:2]], alike=0.85)
        if len(told) == 1:
            told += proposals.different([self.titles[0].text, *quoted], alike=0.85)[1:2]
        return " ".join(told if len(told) > 1 else [*told, *self._afterthought()])

    def _afterthought(self) -> list[str]:
        """Some tags that the caption lacks, or else what is surely seen."""
        told = checks.stems(self.caption)
        new = [self._record.spelling(tag) for tag in self.tags() if not checks.stems(tag) & told]
        if len(new) > 1:
            return [f"It also mentions {_listed(new[:3])}."]
        return [statement(sentence) for sentence in _sure_sights(self._video)]

    @property
    def _is_verbatim(self) -> bool:
        return self._video.transcript.language in (None, "en")

    def _claims(self) -> list[str]:
        """The first sentence that the model adds to the caption, if one of them was said."""
        if self._passage.is_brief:
            return []
        question = reading.DETAIL._replace(start=f"{self.caption} {reading.DETAIL.start}")
        [details] = self._reader.ask(self._video, self._notes, question)
        claims = (x for answer in details for x in proposals.claims(answer) if self._holds(x))
        return [f"It {x}.".replace("It 's", "It's") for x in itertools.islice(claims, 1)]

    def _holds(self, claim: str) -> bool:
        """To say what is explained claims less than to say what is so. A translation is rough."""
        record, is_outline = self._record, self._is_verbatim and _OUTLINE.match(claim)
        is_said = is_outline and not record.new_words(claim) and not record.strangers(claim)
        is_said = is_said or record.bears_out(claim, topic=self.caption)
        is_news = len(checks.stems(claim) - checks.stems(self.caption)) > 2
        return is_said and is_news and not record.may_be_misheard(claim)

    def _chapter_names(self) -> list[str]:
        video = self._video
        if self._passage.words <= 2 * _EXCERPT or not topics.is_talk(video.english):
            return []
        rate = round(len(video.rows) / video.duration, 2)
        found = topics.topic_chapters(video.english, rows=video.rows, rate=rate, cache=video.cache)
        names = self.names([chapter.start for chapter in found]) if len(found) > 1 else []
        return [name for name in names if name]

    def _is_seen(self, text: str) -> bool:
        return sights.is_supported(self._video, (0.0, self._video.duration), [text])[0]


def _notes(passage: Passage, words: int) -> Notes:
    if passage.evidence.speech:
        return Notes(said=passage.excerpt(words), shown=passage.shown)
    return Notes(shown=passage.excerpt(words))


def _sure_sights(video: Video) -> list[str]:
    """A small model recites a hint, wrong or right, so it gets only a sure one."""
    return [subject.sentence] if (subject := judged(video)) and subject.confidence >= _SURE else []


def _as_heading(phrase: Proposal) -> Proposal:
    """The end of a sentence comes more easily than a title, and makes a plainer one."""
    return phrase._replace(log_probability=phrase.log_probability - 0.2)


def _listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last
