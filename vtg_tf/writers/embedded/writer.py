"""Choosing where the language model helps, and putting its words into the result."""

import dataclasses
import itertools
import math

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
_LEAST_FIT = 0.45
_UNCLEAR = "low confidence: the speech was hard to make out"
_NO_TOPIC = "low confidence: the talk has no clear topic"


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
        return dataclasses.replace(
            draft,
            title=titles[0],
            caption=talk.caption,
            candidates=most_different(titles)[: len(draft.candidates)],
            tags=talk.tags(draft.tags),
            highlights=tuple(highlights),
            **self._signature(video, talk),
        )

    def describe(self, video: Video, draft: Paragraph) -> Paragraph:
        """`draft` with a description, and with a name and a sentence for each chapter."""
        if not (talk := self._talk(video)):
            return sights.describe(video, draft, self._model)
        starts = [chapter.start for chapter in draft.chapters]
        chapters = [Chapter(0, title_case(talk.titles[0].text))]
        events = [Event(0.0, video.duration, talk.caption)]
        if len(starts) > 1:
            names = zip(draft.chapters, talk.names(starts), strict=True)
            chapters = [Chapter(chapter.start, name or chapter.name) for chapter, name in names]
            spans = itertools.pairwise([*starts, video.duration])
            events = [
                Event(*span, f"{reading.PART.start} {[*talk.part(*span).topics, x.name][0]}.")
                for span, x in zip(spans, chapters, strict=True)
            ]
        return dataclasses.replace(
            draft,
            events=tuple(events),
            chapters=tuple(chapters),
            description=talk.description(),
            **self._signature(video, talk),
        )

    def _talk(self, video: Video) -> Talk | None:
        evidence = gather(video)
        if not evidence.has_topic or evidence.language != "en":
            return None
        if not (passage := Passage.of(evidence, video.cache)).sentences:
            return None
        if evidence.is_doubtful and passage.words < _FEWEST_IN_DOUBT:
            return None
        return talk if (talk := Talk(video, passage, self._reader)).titles else None

    def _signature(self, video: Video, talk: Talk) -> dict:
        best = talk.titles[0]
        warning = (
            _UNCLEAR if gather(video).is_doubtful else _NO_TOPIC if best.fit < _LEAST_FIT else None
        )
        confidence = round(math.exp(best.log_probability), 3)
        return {"confidence": confidence, "warning": warning, "writer": self._model.name}
