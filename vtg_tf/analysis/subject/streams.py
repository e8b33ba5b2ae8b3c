"""What the two streams make of a stretch of video: SigLIP of its rows, and X-CLIP of its clips."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Self

import numpy as np

from vtg_tf.analysis import motion
from vtg_tf.analysis.subject.tree import ConceptTree
from vtg_tf.analysis.vectors import unit
from vtg_tf.analysis.video import Video
from vtg_tf.data.annotation import Span
from vtg_tf.export.signatures import CONCEPTS
from vtg_tf.inference.predictor import Predictor
from vtg_tf.inference.remote.transport import TooLargeError

_MOST_ROWS = 128
_CLIP_SECONDS, _ONE_CLIP_SECONDS = 8.0, 12.0
_SHORTLIST = 24
_MOTION_WEIGHT = 0.5  # Of X-CLIP's logits, beside SigLIP's.


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Scores:
    """How likely each concept is. A logit is 100 times a cosine, in either stream.

    Attributes:
        tree: The concepts.
        probabilities: `[concepts]`.
        rows: `[n, width]`, of unit length: those of the stretch, or an even sample.
        best_logit: The rows' mean with the topic that they match best.
        confidence: The network's, from appearance alone. It is 0 for a blank picture.
        embedding: `[width]`: that of the network's subject.
        clips: For `motion.match`, once the motion stream has had its say.
        motion_logits: Its logit for each of the likeliest topics.
        usual_motion_logit: Their mean, weighted by what appearance gave each.
    """

    tree: ConceptTree
    probabilities: np.ndarray
    rows: np.ndarray
    best_logit: float
    confidence: float
    embedding: np.ndarray
    clips: np.ndarray | None = None
    motion_logits: dict[int, float] = dataclasses.field(default_factory=dict)
    usual_motion_logit: float = 0.0

    @classmethod
    def of(cls, rows: np.ndarray, network: Predictor, tree: ConceptTree) -> Self:
        """From appearance alone."""
        rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _MOST_ROWS)).round().astype(int)]
        try:
            found = network.predict(rows, CONCEPTS)
        except TooLargeError:
            if len(rows) == 1:
                raise
            return cls.of(rows[::2], network, tree)
        return cls(
            tree=tree,
            probabilities=np.array(found["probabilities"], float),
            rows=unit(rows),
            best_logit=100 * float(found["cosines"][tree.is_topic].max()),
            confidence=float(found["confidence"]),
            embedding=found["embedding"],
        )

    @property
    def shares(self) -> np.ndarray:
        """`probabilities`, each with its descendants'."""
        return self.tree.shares(self.probabilities)

    @property
    def best(self) -> int:
        """The topic that is worth most."""
        return self.tree.ranked(self.probabilities)[0]

    def is_spread(self, index: int) -> bool:
        """Whether most of a concept's share is that of its narrower kinds."""
        return bool(self.probabilities[index] < self.shares[index] / 2)

    def telling_time(self, video: Video, span: Span) -> float:
        """That of the row in `span` which is most typical, and most like the network's subject."""
        rows, times = rows_of(video, span)
        likeness = unit(rows) @ np.stack([self.rows.mean(axis=0), self.embedding], axis=1)
        return float(times[np.argmax((likeness / (likeness.std(axis=0) + 1e-6)).sum(axis=1))])

    def with_motion(self, video: Video, span: Span) -> Self:
        """X-CLIP shares out again the probability of the likeliest topics, and adds none.

        It has learnt from 400 actions, so it is a poor judge of all the rest.
        """
        if self.clips is not None or not motion.has_motion(video):
            return self
        clips = motion.clips(video, _clip_spans(video, span, self))
        likely = np.argsort(-self.probabilities * self.tree.is_topic, kind="stable")[:_SHORTLIST]
        concepts = [self.tree.concepts[index] for index in likely]
        texts = [text for concept in concepts for text in (concept.sentence, concept.name)]
        logits = motion.match(clips, texts).mean(axis=0).reshape(-1, 2)
        before, both = self.probabilities[likely], logits.mean(axis=1)
        odds = before * np.exp(_MOTION_WEIGHT * (both - both.max()))
        probabilities = self.probabilities.copy()
        probabilities[likely] = odds / odds.sum() * before.sum()
        return dataclasses.replace(
            self,
            probabilities=probabilities,
            clips=clips,
            motion_logits=dict(zip(likely.tolist(), both.tolist(), strict=True)),
            usual_motion_logit=float(np.average(logits[:, 0], weights=before)),
        )

    def motion_against(self, index: int) -> float:
        """How far X-CLIP's favourite leads the concept at `index` and its kin. 0 with no motion."""
        kin, logits = self.tree.kin(index), self.motion_logits
        own = [logit for each, logit in logits.items() if each in kin]
        return max(logits.values()) - max(own) if own else 0.0

    def motion_for(self, sentences: Sequence[str]) -> np.ndarray:
        """How far each of `sentences` leads the likely concepts, by X-CLIP. 0 with no motion."""
        if self.clips is None:
            return np.zeros(len(sentences))
        return motion.match(self.clips, sentences).mean(axis=0) - self.usual_motion_logit

    def appearance_for(self, embedding: np.ndarray) -> float:
        """How far a sentence leads the best of the concepts, by SigLIP."""
        return 100 * float(np.mean(self.rows @ embedding)) - self.best_logit


def rows_of(video: Video, span: Span) -> tuple[np.ndarray, np.ndarray]:
    """The rows in `span`, or else the nearest one, and their times."""
    times = (np.arange(len(video.rows)) + 0.5) * video.duration / len(video.rows)
    inside = np.flatnonzero((span[0] <= times) & (times < span[1]))
    inside = inside if inside.size else abs(times - sum(span) / 2).argmin(keepdims=True)
    return video.rows[inside], times[inside]


def _clip_spans(video: Video, span: Span, scores: Scores) -> list[Span]:
    """A clip from `span`, or from each half of a long one, round its most telling row."""
    edges = np.linspace(*span, 2 if span[1] - span[0] <= _ONE_CLIP_SECONDS else 3).tolist()
    spans = []
    for first, last in itertools.pairwise(edges):
        length = min(_CLIP_SECONDS, last - first)
        middle = scores.telling_time(video, (first, last))
        start = min(max(middle - length / 2, first), last - length)
        spans.append((start, start + length))
    return spans
