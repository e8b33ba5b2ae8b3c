"""How much room a method has between its baseline and its ceiling, and how much of it it takes."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vtg_tf.evaluation.bootstrap import Bootstrap, Estimate, Scores
from vtg_tf.evaluation.rows import Row
from vtg_tf.metrics.statistic import LOWER_IS_BETTER


class Ceiling(NamedTuple):
    """A system that is given the truth which `methods` must find, and `baselines` do without."""

    name: str
    methods: tuple[str, ...]
    baselines: tuple[str, ...]


@dataclasses.dataclass(frozen=True)
class Headroom:
    """A method's place between two other rows of its table.

    Attributes:
        room: How much better than the baseline the ceiling is, in `metric`.
        gain: How much better than the baseline the method is.
    """

    metric: str
    baseline: str
    ceiling: str
    room: Estimate
    gain: Estimate

    @property
    def share(self) -> float | None:
        """The gain over the room, or None if the ceiling is no better than the baseline."""
        return self.gain.score / self.room.score if self.room.score > 0 else None


def among_rows(ceilings: Sequence[Ceiling], rows: Sequence[Row]) -> list[Ceiling]:
    """`ceilings`, which name variants, as names of `rows`. Each captioner is judged apart."""

    def named(variants: Sequence[str], like: Row) -> tuple[str, ...]:
        return tuple(
            r.name for r in rows if r.variant in variants and r.captioner == like.captioner
        )

    return [
        Ceiling(row.name, named(ceiling.methods, row), named(ceiling.baselines, row))
        for ceiling in ceilings
        for row in rows
        if row.variant == ceiling.name
    ]


def measure(
    ceilings: Sequence[Ceiling], scores: Mapping[str, Scores], metric: str, bootstrap: Bootstrap
) -> dict[str, Headroom]:
    """Each method's headroom, under its first ceiling and over the best of its baselines.

    Args:
        ceilings: They name rows.
        scores: By row, for those that have `metric`.
        metric: What the room is measured in.
        bootstrap: What drew the resamples of `scores`.
    """
    sign = -1 if metric in LOWER_IS_BETTER else 1

    def lead(name: str, baseline: str) -> Estimate:
        return bootstrap.gap(*[scores[name], scores[baseline]][::sign])

    found: dict[str, Headroom] = {}
    for ceiling, methods, baselines in ceilings:
        present = [name for name in baselines if name in scores]
        if ceiling not in scores or not present:
            continue
        best = max(present, key=lambda name: sign * scores[name].mean)
        for method in methods:
            if method in scores and method not in found:
                gaps = lead(ceiling, best), lead(method, best)
                found[method] = Headroom(metric, best, ceiling, *gaps)
    return found
