"""Holding a paragraph to its video's subject, so that each thing is told once."""

import dataclasses

from vtg_tf.analysis.subject.judging import Subject, doubts, statement
from vtg_tf.analysis.subject.streams import Scores, rows_of
from vtg_tf.analysis.vectors import unit
from vtg_tf.analysis.video import Video
from vtg_tf.data.annotation import Event, Span
from vtg_tf.results import Paragraph, opening
from vtg_tf.text.concepts import Role, stems
from vtg_tf.text.headlines import has_room_for_a_setting

_LEAST_SHARE, _SURE_SHARE = 0.38, 0.7  # What something else needs, in a part of the video.
_SUBJECT_SHARE = 0.15  # With as much, the part shows the subject.
_ALIKE = 0.9  # A cosine of SigLIP's rows.


def shown_in(video: Video, subject: Subject, span: Span) -> int:
    """The concept of a part of the video. It is the subject, unless something else is clear.

    In a part that looks like the rest, that must be sure: a few frames of the shot put can pass
    for the discus.
    """
    tree, rows = subject.tree, rows_of(video, span)[0]
    if len(rows) == len(video.rows):
        return subject.index
    scores = Scores.of(rows, subject.network, tree)
    found = _something_else(scores, subject)
    if found is None:
        return subject.index
    is_aside = tree.have(Role.ASIDE)[found]
    scores = scores if is_aside else scores.with_motion(video, span)
    whole, part = unit(video.rows).sum(axis=0), unit(rows).sum(axis=0)
    is_guess = unit(part) @ unit(whole - part) > _ALIKE and scores.shares[found] < _SURE_SHARE
    if is_guess or _something_else(scores, subject) != found:
        return subject.index
    return tree.lineage(found)[-1] if is_aside else found  # Text may be a title or the credits.


def told_once(video: Video, subject: Subject, draft: Paragraph) -> Paragraph:
    """The draft's events, less those that show nothing new.

    The subject lasts from its first part to its last, so other events may lie inside it.
    """
    tree = subject.tree
    shown = [shown_in(video, subject, (start, end)) for start, end, _ in draft.events]
    if subject.index not in shown:
        lengths = [end - start for start, end, _ in draft.events]
        shown[lengths.index(max(lengths))] = subject.index
    told: dict[int, Event] = {}
    for index, (start, end, _) in zip(shown, draft.events, strict=True):
        if index != subject.index and (told.keys() - {subject.index}) & tree.kin(index):
            goes_on = (x for x in tree.kin(index) if x in told and told[x].end == start)
            index = next(goes_on, subject.index)
        first = told.get(index, Event(start, end, statement(subject.worded(index))))
        told[index] = first._replace(end=end)
    main = [told[subject.index], *(told[x] for x in told if tree.have(Role.SUBJECT)[x])]
    description = opening(main)
    if description == main[0].sentence:
        description += _where(subject)
    return dataclasses.replace(
        draft, events=tuple(told.values()), description=description, **doubts(subject.confidence)
    )


def _where(subject: Subject) -> str:
    """A sentence for the broadest setting: a narrow one is often guessed from the action."""
    if subject.setting is None or not has_room_for_a_setting(subject.sentence):
        return ""
    where = subject.tree.concepts[subject.tree.lineage(subject.setting)[-1]].sentence
    return "" if stems(where) & stems(subject.sentence) else f" It takes place {where}."


def _something_else(scores: Scores, subject: Subject) -> int | None:
    """A narrower concept than the subject is something else. A broader one is not."""
    tree, best, shares = scores.tree, scores.best, scores.shares
    if not scores.confidence or shares[best] < _LEAST_SHARE or best in tree.lineage(subject.index):
        return None
    is_narrower = subject.index in tree.lineage(best)
    return best if is_narrower or shares[subject.index] < _SUBJECT_SHARE else None
