"""From judged titles to the report's figures. Shares and mAP are in percent."""

import bisect
import itertools
import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from benchmarks.truths.items import PARTS, SOURCES, Item
from benchmarks.truths.judging import Judge, Judgement
from benchmarks.truths.systems import Answer
from vtg_tf.metrics.highlights import clip_labels, mean_average_precision

_CONFIDENCES = (0.0, 0.4, 0.6, 0.8, 1.0)


class Judged(NamedTuple):
    """One title, with all that is known of it."""

    item: Item
    answer: Answer
    judgement: Judgement
    plain: bool


def judge_all(items: Iterable[Item], answers: Mapping[str, Answer], judge: Judge) -> list[Judged]:
    """The items that have an answer."""
    return [
        Judged(item, answer, judge(item, answer.title), judge.labels[item.id].plain)
        for item in items
        if (answer := answers.get(item.id))
    ]


def title_figures(titles: Sequence[Judged]) -> dict[str, Any]:
    """`titles` by part and then by source, and `highlights` if they can be scored."""
    parts = {part: [one for one in titles if one.item.part == part] for part in PARTS}
    rows = {
        part: {name: _row(group) for name, group in _groups(members) if group}
        for part, members in parts.items()
        if members
    }
    return {"titles": rows, "highlights": _highlights(titles)}


def share_inside(span: tuple[float, float], actions: Iterable[tuple[float, float]]) -> float:
    """How much of `span` lies in `actions`, from 0 to 1. Time that two share counts once."""
    covered, reached = 0.0, span[0]
    for start, end in sorted(actions):
        covered += max(0.0, min(end, span[1]) - max(start, reached))
        reached = max(reached, end)
    return covered / (span[1] - span[0]) if covered else 0.0


def _groups(titles: Sequence[Judged]) -> Iterator[tuple[str, Sequence[Judged]]]:
    for source in SOURCES:
        yield source, (members := [one for one in titles if one.item.source == source])
        yield f"{source}, plain", [one for one in members if one.plain]
    yield "all", titles


def _row(titles: Sequence[Judged]) -> dict[str, Any]:
    judgements, answers = [one.judgement for one in titles], [one.answer for one in titles]
    unwarned = [one.judgement for one in titles if not one.answer.warning]
    seconds = [answer.cpu_seconds for answer in answers if answer.cpu_seconds is not None]
    captions = [(answer.caption or answer.title).lower() for answer in answers]
    return {
        "titles": len(titles),
        "read": sum(one.read for one in judgements),
        "names": sum(one.names for one in judgements),
        "broad": sum(one.broad for one in judgements),
        "false": sum(one.false for one in judgements),
        "names_and_true": sum(one.names and not one.false for one in judgements),
        "no_warning": _percent([not answer.warning for answer in answers]),
        "names_if_no_warning": _percent([one.names for one in unwarned]),
        "talking_about": _percent(["talking about" in caption for caption in captions]),
        "cpu_seconds": statistics.fmean(seconds) if seconds else None,
        "reliability": list(_reliability(titles)),
    }


def _reliability(titles: Sequence[Judged]) -> Iterator[dict[str, Any]]:
    bands: list[list[tuple[float, bool]]] = [[] for _ in _CONFIDENCES[1:]]
    for one in titles:
        if (confidence := one.answer.confidence) is not None:
            band = bisect.bisect_right(_CONFIDENCES[1:-1], confidence)
            bands[band].append((confidence, one.judgement.names))
    for (low, high), members in zip(itertools.pairwise(_CONFIDENCES), bands, strict=True):
        if members:
            confidence, names = map(_percent, zip(*members, strict=True))
            band_of = {"from": low, "to": high, "titles": len(members)}
            yield {**band_of, "confidence": confidence, "names": names}


def _highlights(titles: Sequence[Judged]) -> dict[str, Any] | None:
    curves, labels, inside = [], [], []
    for item, answer, *_ in titles:
        if item.actions and answer.highlight:
            inside.append(share_inside(answer.highlight, item.actions))
        if item.actions and answer.curve and answer.clip_seconds:
            curves.append(answer.curve)
            labels.append(clip_labels(item.actions, len(answer.curve), answer.clip_seconds))
    if not inside:
        return None
    precision = 100 * mean_average_precision(curves, labels) if curves else None
    return {"videos": len(inside), "highlight_mAP": precision, "inside_action": _percent(inside)}


def _percent(values: Sequence[float]) -> float | None:
    return 100 * float(np.mean(values)) if values else None
