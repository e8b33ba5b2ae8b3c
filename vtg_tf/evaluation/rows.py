"""The rows of a table. The runs of one variant, which differ only in their seed, share a row."""

import collections
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from vtg_tf.errors import UsageError
from vtg_tf.evaluation.systems import System


class Training(NamedTuple):
    """How a run was trained: its seed, and all the other settings and data that decided it."""

    seed: int
    settings: Mapping[str, Any]


@dataclasses.dataclass(frozen=True)
class Row:
    """One system of a table, which may have been trained several times.

    Attributes:
        name: What the table calls it.
        runs: The names of its `System`s, in the order of their seeds.
        seeds: Their seeds, or none unless all are known and different.
        variant: With `captioner`, what its runs say they are, if they are ours.
        settings: The `Training.settings` of its runs, if they are known and agree.
    """

    name: str
    runs: tuple[str, ...]
    seeds: tuple[int, ...] = ()
    variant: str | None = None
    captioner: str | None = None
    settings: Mapping[str, Any] | None = None

    def is_reseeded(self, other: "Row") -> bool:
        """Whether `other` is the same variant, trained with other seeds."""
        is_same = self.settings is not None and self.settings == other.settings
        return is_same and self.seeds != other.seeds


def group_runs(
    systems: Sequence[System], trainings: Mapping[str, Training], names: Sequence[str] = ()
) -> list[Row]:
    """Puts each of `systems` in a row.

    Args:
        systems: Runs and prediction files.
        trainings: By the name of a system, how it was trained, where that is known.
        names: One for each row. Or one for each system, and then equal names share a row.
    """
    if len(names) == len(systems):
        names, given = list(dict.fromkeys(names)), names
        groups = [[s for s, n in zip(systems, given, strict=True) if n == name] for name in names]
    else:
        groups = _by_training(systems, trainings)
    if names and not len(names) == len(set(names)) == len(groups):
        rows = f", or {len(groups)}, one for each row" if len(groups) < len(systems) else ""
        raise UsageError(f"Give {len(systems)} names, one for each system{rows}, not {names}.")
    return [
        _row(name, group, trainings)
        for name, group in zip(names or _default_names(groups), groups, strict=True)
    ]


def baseline_of(row: Row, baselines: Sequence[Row]) -> Row | None:
    """The one of `baselines` that has the captioner of `row`, or else the first."""
    alike = [other for other in baselines if other.captioner == row.captioner and other != row]
    return next((other for other in [*alike, *baselines[:1]] if other != row), None)


def _by_training(
    systems: Sequence[System], trainings: Mapping[str, Training]
) -> list[list[System]]:
    """A second run with the same seed is no new sample of the noise, so it starts another group."""

    def belongs(system: System, group: list[System]) -> bool:
        own, others = trainings.get(system.name), [trainings.get(s.name) for s in group]
        return own is not None and all(
            other and other.settings == own.settings and other.seed != own.seed for other in others
        )

    groups: list[list[System]] = []
    for system in systems:
        if group := next((group for group in groups if belongs(system, group)), None):
            group.append(system)
        else:
            groups.append([system])
    return groups


def _default_names(groups: Sequence[Sequence[System]]) -> list[str]:
    """The variant's name. Where that would not tell rows apart, the first run's own."""
    choices = [(group[0].label or group[0].name, group[0].name) for group in groups]
    uses = collections.Counter(name for pair in choices for name in set(pair))
    return [label if uses[label] == 1 else own for label, own in choices]


def _row(name: str, group: Sequence[System], trainings: Mapping[str, Training]) -> Row:
    known = {s.name: trainings[s.name] for s in group if s.name in trainings}
    scores = group[0].run.scores if group[0].run else {}
    row = Row(
        name,
        tuple(system.name for system in group),
        variant=scores.get("variant"),
        captioner=scores.get("captioner"),
    )
    if len({training.seed for training in known.values()}) < len(group):
        return row
    runs = tuple(sorted(known, key=lambda run: known[run].seed))
    first, *others = (training.settings for training in known.values())
    return dataclasses.replace(
        row,
        runs=runs,
        seeds=tuple(known[run].seed for run in runs),
        settings=first if all(other == first for other in others) else None,
    )
