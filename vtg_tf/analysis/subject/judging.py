"""Deciding what a video is about, and putting that into the concepts' own words."""

import dataclasses
import math
import re
import weakref
from typing import Any

import numpy as np

from vtg_tf.analysis.subject.streams import Scores
from vtg_tf.analysis.subject.tree import ConceptTree, read_tree
from vtg_tf.analysis.subject.who import find_who, in_other_sentences, is_alone, with_who
from vtg_tf.analysis.vectors import unit
from vtg_tf.analysis.video import Video
from vtg_tf.export import ready_made, signatures
from vtg_tf.inference.predictor import Predictor
from vtg_tf.text import headlines
from vtg_tf.text.concepts import Role
from vtg_tf.text.headlines import is_fragment
from vtg_tf.text.minor_words import title_case

VERSION = 1
"""Raise it when a video gets other words."""

LOW_CONFIDENCE = 0.65
DOUBTFUL = "low confidence: the model is unsure of these words"

_SETTLED, _SETTLED_ASIDE = 0.75, 0.35
_FULL_SHARE = 2 / 3  # A subject with as much of both streams' probability is no surer with more.
_FAIR_SHARE, _LIKELY_SHARE = 0.25, 0.5
_VERY_BROAD = 100  # Narrower concepts.
_WILD_GUESS = 0.2  # A confidence.
_DISPUTED = 1.25  # In X-CLIP's logits.
_SURE_OF_SETTING = 0.9
_LEAST_RIVAL_SHARE = 0.08
_MOST_TAGS = 10

_JUDGED = weakref.WeakKeyDictionary[Video, "Subject"]()


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Subject:
    """What a whole video shows.

    Attributes:
        network: The model whose concepts these are.
        scores: Both streams', over the whole video.
        index: Of its concept. That is a setting if the streams agree on nothing more.
        who: Stands for "a person" in every sentence.
        is_alone: Whether it is clear that no more than one person is seen.
        confidence: About the chance that it is right.
    """

    network: Predictor
    scores: Scores
    index: int
    who: str
    is_alone: bool
    confidence: float

    @property
    def tree(self) -> ConceptTree:
        """The concepts."""
        return self.scores.tree

    @property
    def is_disputed(self) -> bool:
        """Whether the motion stream clearly prefers something else."""
        return self.scores.motion_against(self.index) > _DISPUTED

    @property
    def sentence(self) -> str:
        """In lower case. It may lack a verb."""
        return self.worded(self.index)

    @property
    def setting(self) -> int | None:
        """The narrowest one that is sure."""
        return _setting(self.scores, _SURE_OF_SETTING)

    @property
    def tags(self) -> tuple[str, ...]:
        """The subject, who it is, its broader and its likely narrower kinds, and its setting."""
        shares, kin = self.scores.shares, sorted(self.tree.kin(self.index))
        kinds = [index for index in kin if shares[index] >= _FAIR_SHARE]
        setting = [] if self.setting is None else [self.setting]
        named = [*self.tree.lineage(self.index), *kinds, *setting]
        own, *others = (self.tree.concepts[index].name for index in named)
        headline = headlines.shortened(self.sentence)
        who = [self.who.removeprefix("a ")] * headline.startswith(self.who)
        return tuple(dict.fromkeys([own, *who, *others]))[:_MOST_TAGS]

    @property
    def other_titles(self) -> list[str]:
        """Those of its parent, and of its likely rivals."""
        shares, ranked = self.scores.shares, self.tree.ranked(self.scores.probabilities)
        rivals = [index for index in ranked[:4] if shares[index] >= _LEAST_RIVAL_SHARE]
        return [headline(self.worded(x)) for x in (*self.tree.lineage(self.index)[1:2], *rivals)]

    def worded(self, index: int) -> str:
        """The sentence of any concept, about the video's `who`."""
        [sentence] = self.tree.concepts[index].prompts
        if index != self.index:
            return with_who(sentence, in_other_sentences(self.who))
        if self.is_alone:
            sentence = re.sub(r"^people are (?!.*\b(?:together|other)\b)", "a person is ", sentence)
        return with_who(sentence, self.who)


def judge(video: Video, network: Predictor) -> Subject | None:
    """Is worked out once for each video, whichever of the two models asks.

    The network's own words stand, and there is none, for a model other than the ready-made ones,
    for an earlier version of those, for a blank picture, and for a user's own phrase.
    """
    if not ready_made.has_card(network.card) or signatures.CONCEPTS not in network.signature_names:
        return None
    tree = read_tree(network.concept_list)
    if (known := _JUDGED.get(video)) and known.tree is tree:
        return known
    _JUDGED.pop(video, None)
    scores = Scores.of(video.rows, network, tree)
    if video.blank or not scores.confidence or tree.is_users(scores.best):
        return None
    if not _is_settled(scores):
        scores = scores.with_motion(video, (0.0, video.duration))
    confidence = scores.confidence
    if scores.clips is not None:
        confidence = math.sqrt(confidence * min(1.0, scores.shares[scores.best] / _FULL_SHARE))
    index = _supported(scores, confidence)
    _JUDGED[video] = Subject(
        network=network,
        scores=scores,
        index=index,
        who=find_who(scores, index),
        is_alone=is_alone(scores),
        confidence=confidence,
    )
    return _JUDGED[video]


def judged(video: Video) -> Subject | None:
    """What `judge` has found, for a writer, which has no network."""
    return _JUDGED.get(video)


def row_matches(video: Video) -> np.ndarray | None:
    """`[rows]`: the cosine of each with the subject, if that has been judged."""
    subject = judged(video)
    return None if subject is None else unit(video.refined_rows) @ subject.scores.embedding


def headline(sentence: str) -> str:
    """The title for a sentence in lower case."""
    return title_case(re.sub(" (?:is|are)(?= (?:in|on|at) )", "", headlines.shortened(sentence)))


def statement(sentence: str) -> str:
    """The same as a paragraph has it: with a verb, a capital and a full stop."""
    stated = headlines.stated(sentence)
    return f"{stated[0].upper()}{stated[1:]}."


def doubts(confidence: float) -> dict[str, Any]:
    """The fields of a result."""
    warning = DOUBTFUL if confidence < LOW_CONFIDENCE else None
    return {"confidence": round(confidence, 3), "warning": warning}


def _is_settled(scores: Scores) -> bool:
    """Whether motion would change nothing: the subject is sure and narrow, or is mere talk."""
    best = scores.best
    if scores.tree.have(Role.ASIDE)[best]:
        return scores.shares[best] >= _SETTLED_ASIDE
    return scores.shares[best] >= _SETTLED and not scores.is_spread(best)


def _supported(scores: Scores, confidence: float) -> int:
    """The best concept, with two exceptions.

    A wild guess, or one that motion disputes, gives way to what both streams support: a broader
    concept, or the setting. An activity as broad as cooking gives way to a likely kind of it.
    """
    tree, best, shares = scores.tree, scores.best, scores.shares
    is_doubted = confidence < _WILD_GUESS or scores.motion_against(best) > _DISPUTED
    if shares[best] < _FAIR_SHARE and is_doubted:
        broader = [index for index in tree.lineage(best) if shares[index] >= _LIKELY_SHARE]
        return next(x for x in (*broader, _setting(scores, _LIKELY_SHARE), best) if x is not None)
    if len(kin := tree.kin(best)) >= _VERY_BROAD and not is_fragment(tree.concepts[best].sentence):
        kinds = [index for index in sorted(kin) if shares[index] >= _FAIR_SHARE]
        return min(kinds, key=shares.__getitem__, default=best)
    return best


def _setting(scores: Scores, least: float) -> int | None:
    shares = scores.shares
    likely = np.flatnonzero(scores.tree.have(Role.SETTING) & (shares >= least))
    return min(likely.tolist(), key=shares.__getitem__, default=None)
