"""The first writer: the SavedModels' own words. Every other writer starts from its result."""

import dataclasses

import numpy as np

from vtg_tf.analysis.highlights import rows_in
from vtg_tf.analysis.networks import find_highlight
from vtg_tf.analysis.subject import Subject, judge, shown_in
from vtg_tf.analysis.subject.judging import doubts, headline, statement
from vtg_tf.analysis.vectors import unit
from vtg_tf.analysis.video import Video
from vtg_tf.export.signatures import CANDIDATES
from vtg_tf.inference.predictor import Predictor
from vtg_tf.results import Highlight, Paragraph, Title
from vtg_tf.writers.candidates import most_different

_SURE_OF_PART = 0.75  # From this confidence on, a highlight's own title always stands.
_ALIKE = 0.8  # A cosine of SigLIP's features.


@dataclasses.dataclass(frozen=True)
class NetworkWriter:
    """Keeps the words that came with a network's choice, and words the rest of the result.

    Attributes:
        network: The titler or the describer that made the choice.
        candidates: How many different titles to offer.
    """

    network: Predictor
    candidates: int = 0

    @property
    def fingerprint(self) -> str:
        """The network's."""
        return self.network.fingerprint

    def title(self, video: Video, draft: Title) -> Title:
        """Words the subject, and adds the candidates and a title for each highlight."""
        rows, others = video.refined_rows, []
        if subject := judge(video, self.network):
            draft, others = _about(subject, draft), subject.other_titles
            titles = [_part_title(video, subject, each) for each in draft.highlights]
        else:
            titles = [self._own_title(each, rows, draft) for each in draft.highlights]
        pairs = zip(draft.highlights, titles, strict=True)
        return dataclasses.replace(
            draft,
            candidates=self._candidates(rows, draft, others) if self.candidates else (),
            highlights=tuple(dataclasses.replace(each, title=title) for each, title in pairs),
        )

    def describe(self, video: Video, draft: Paragraph) -> Paragraph:
        """Unless the chapters follow topics, makes them of the events and names them."""
        from vtg_tf.render import subtitles

        chapters = draft.chapters or subtitles.event_chapters(draft.events, video.duration)
        return dataclasses.replace(draft, chapters=chapters)

    def _candidates(self, rows: np.ndarray, title: Title, others: list[str]) -> tuple[str, ...]:
        first, last = (round(time * self.network.card.rate) for time in title.highlight)
        first = min(first, len(rows) - 1)
        found = self.network.predict(rows[first : max(last, first + 1)], CANDIDATES)["candidates"]
        titles = [title.title, *others, *(text.decode() for text in found)]
        return most_different(titles)[: self.candidates]

    def _own_title(self, highlight: Highlight, rows: np.ndarray, whole: Title) -> str:
        rate = self.network.card.rate
        inside, best = (
            rows[rows_in((each.start, each.end), len(rows), rate)]
            for each in (highlight, whole.highlights[0])
        )
        own = find_highlight(self.network, Video(whole.video, inside, len(inside) / rate))
        is_misled = _is_guess(own, whole) and (
            bool({*own.tags} & {*whole.tags}) or _direction(inside) @ _direction(best) > _ALIKE
        )
        return (whole if is_misled else own).title


def _about(subject: Subject, draft: Title) -> Title:
    return dataclasses.replace(
        draft,
        title=headline(subject.sentence),
        caption=statement(subject.sentence),
        tags=subject.tags,
        **doubts(subject.confidence),
    )


def _part_title(video: Video, subject: Subject, part: Highlight) -> str:
    shown = shown_in(video, subject, (part.start, part.end))
    return headline(subject.sentence if shown == subject.index else subject.worded(shown))


def _is_guess(part: Title, whole: Title) -> bool:
    """Whether a part's subject is unsure, and is not borne out by the rest of the video.

    A few frames of the shot put can pass for the discus. Only a model with concepts can tell.
    """
    is_unsure = 0 < (part.confidence or 0) < _SURE_OF_PART
    return is_unsure and bool(part.tags) and part.tags[0] not in whole.tags


def _direction(rows: np.ndarray) -> np.ndarray:
    return unit(unit(rows).mean(axis=0))
