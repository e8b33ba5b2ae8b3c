"""Wording what is seen: a language model proposes, and the two streams check.

The model looks at one frame, and only if the subject from the list of concepts is unsure,
disputed or broad. It finds what no list holds, and it also invents. So a sentence must match the
whole video about as well as the best concept does.
"""

import dataclasses
import weakref
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from vtg_tf.analysis.subject import Subject, judged
from vtg_tf.analysis.subject.judging import LOW_CONFIDENCE, doubts, headline, statement
from vtg_tf.analysis.subject.streams import Scores, rows_of
from vtg_tf.analysis.subject.who import in_other_sentences, with_who
from vtg_tf.analysis.video import Video
from vtg_tf.data.annotation import Span
from vtg_tf.results import Paragraph, Title
from vtg_tf.text.concepts import NO_PARENT, Role
from vtg_tf.text.headlines import names_only_a_thing
from vtg_tf.writers import captions
from vtg_tf.writers.language_model import LanguageModel

_SURE, _BEYOND_DISPUTE = 0.75, 0.9
# Leads over the concepts, in logits. See `Scores`.
_LEAST_APPEARANCE, _LEAST_MOTION = -0.5, -0.75
_CLEAR_LEAD = 0.75  # To displace a narrow subject, unless that is both unsure and disputed.
_POSE_COST = 1.5  # "Standing in a room" says less than an action does.
_EVEN_LOGIT, _LEAD_WEIGHT = 0.5, 0.3  # Of the confidence in a proposal.

_Result = TypeVar("_Result", Title, Paragraph)


class _Proposal(NamedTuple):
    sentence: str
    confidence: float
    keeps_subject: bool


_PROPOSED = weakref.WeakKeyDictionary[Subject, dict[str, _Proposal | None]]()


def title(video: Video, draft: Title, model: LanguageModel) -> Title:
    """`draft`, which stands unless a proposal is better supported."""
    if not (subject := judged(video)) or not (found := _proposal(video, subject, model)):
        return draft
    own, concepts = headline(found.sentence), subject.tree.concepts
    named = [concepts[index] for index in sorted(subject.tree.named_in(found.sentence))]
    things = [x for x in named if x.role is Role.SETTING or names_only_a_thing(x.sentence)]
    tags = [x.name for x in things if f" {x.name} " in f" {found.sentence} "]
    tags = [*draft.tags * found.keeps_subject, *tags] or [own.lower()]
    highlights = [
        dataclasses.replace(each, title=own) if each.title == draft.title else each
        for each in draft.highlights
    ]
    return _signed(
        dataclasses.replace(
            draft,
            title=own,
            caption=statement(found.sentence),
            tags=tuple(dict.fromkeys(tags)),
            candidates=tuple(dict.fromkeys([own, *draft.candidates]))[: len(draft.candidates)],
            highlights=tuple(highlights),
        ),
        found,
        model,
    )


def describe(video: Video, draft: Paragraph, model: LanguageModel) -> Paragraph:
    """`draft`, with the title's proposal in place of the subject's sentence."""
    if not (subject := judged(video)) or not (found := _proposal(video, subject, model)):
        return draft
    old, new = statement(subject.sentence), statement(found.sentence)
    events = tuple(x._replace(sentence=new) if x.sentence == old else x for x in draft.events)
    description = draft.description.replace(old, new)
    return _signed(dataclasses.replace(draft, events=events, description=description), found, model)


def is_supported(video: Video, span: Span, sentences: Sequence[str]) -> list[bool]:
    """Whether both streams bear out each of `sentences`. Only the ready-made models can tell."""
    if not (subject := judged(video)) or not video.embed:
        return [False] * len(sentences)
    scores = subject.scores
    if span != (0, video.duration):
        scores = Scores.of(rows_of(video, span)[0], subject.network, subject.tree)
    supported = _supported(video, scores.with_motion(video, span), sentences)
    return [sentence in supported for sentence in sentences]


def _signed(result: _Result, found: _Proposal, model: LanguageModel) -> _Result:
    return dataclasses.replace(result, writer=model.name, **doubts(found.confidence))


def _proposal(video: Video, subject: Subject, model: LanguageModel) -> _Proposal | None:
    known = _PROPOSED.setdefault(subject, {})
    if model.fingerprint not in known:
        enough = _BEYOND_DISPUTE if subject.is_disputed else _SURE
        helps = subject.confidence < enough or _is_broad(subject)
        can = helps and video.source and video.embed and model.sees
        known[model.fingerprint] = (
            _best(video, subject, _ask(video, subject, model)) if can else None
        )
    return known[model.fingerprint]


def _is_broad(subject: Subject) -> bool:
    """Whether it tells nothing that happens, or has much of its share in its narrower kinds."""
    concept = subject.tree.concepts[subject.index]
    is_kind = concept.parent == NO_PARENT and subject.scores.is_spread(subject.index)
    return is_kind or concept.role is not Role.SUBJECT or names_only_a_thing(concept.sentence)


def _ask(video: Video, subject: Subject, model: LanguageModel) -> list[str]:
    time = subject.scores.telling_time(video, (0.0, video.duration))
    return captions.of_frame(model, list(video.frames([time])))


def _best(video: Video, subject: Subject, written: Sequence[str]) -> _Proposal | None:
    """A sure subject that the model names too can be displaced only by a caption that names it."""
    tree, kin, is_broad = subject.tree, subject.tree.kin(subject.index), _is_broad(subject)
    who = in_other_sentences(subject.who)
    sentences = list(dict.fromkeys(with_who(text, who) for text in written))
    agreeing = [text for text in sentences if tree.named_in(text) & kin]
    is_sure = subject.confidence >= LOW_CONFIDENCE
    scores = subject.scores.with_motion(video, (0.0, video.duration))
    supported = _supported(video, scores, (is_sure and agreeing) or sentences)
    least = -np.inf if is_broad else _CLEAR_LEAD * (is_sure or not subject.is_disputed)
    worth = {text: lead - _POSE_COST * captions.is_pose(text) for text, lead in supported.items()}
    if not worth or worth[text := max(worth, key=worth.__getitem__)] < least:
        return None
    confidence = 1 / (1 + np.exp(-_EVEN_LOGIT - _LEAD_WEIGHT * supported[text]))
    return _Proposal(text, float(confidence), text in agreeing)


def _supported(video: Video, scores: Scores, sentences: Sequence[str]) -> dict[str, float]:
    """Those that pass, with their leads. Appearance counts twice as much as motion."""
    assert video.embed
    return {
        text: looks + float(moves) / 2
        for text, moves in zip(sentences, scores.motion_for(sentences), strict=True)
        if moves >= _LEAST_MOTION
        and (looks := scores.appearance_for(video.embed(text))) >= _LEAST_APPEARANCE
    }
