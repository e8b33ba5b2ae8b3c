"""Scores several systems on the same videos, in the columns of the papers' tables."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from vtg_tf.errors import InputError, UsageError, unknown_name
from vtg_tf.evaluation import bootstrap
from vtg_tf.evaluation.bootstrap import Estimate
from vtg_tf.evaluation.references import References, read_references
from vtg_tf.evaluation.report import Report
from vtg_tf.evaluation.systems import System
from vtg_tf.metrics.meteor import Meteor

_BLEU = ["Bleu_1", "Bleu_2", "Bleu_3", "Bleu_4"]
_COLUMNS = {
    # Zeng et al., table 3, and Xiong et al., table 1, each with what we add at its end.
    "caption": [*_BLEU, "METEOR", "CIDEr", "ROUGE_L", "highlight_mAP"],
    "paragraph": [
        *["CIDEr", *reversed(_BLEU), "ROUGE_L", "METEOR", "RE", "Self_BLEU"],
        *["SODA_c", "event_recall_0.7"],
    ],
    "dense": [*_BLEU[2:], "METEOR", "CIDEr", "SODA_c", "event_recall", "event_precision"],
}


@dataclasses.dataclass(frozen=True)
class Comparison:
    """A table of systems by metrics.

    Attributes:
        metrics: The columns, in order.
        estimates: By system, then by metric. A system may lack a metric.
        reports: By system.
        baseline: The system that p-values are against.
        confidence: The intervals' level.
        samples: The number of resamples.
        groups: The number of groups that they were drawn from.
    """

    metrics: list[str]
    estimates: dict[str, dict[str, Estimate]]
    reports: dict[str, Report]
    baseline: str | None
    confidence: float
    samples: int
    groups: int


def stored_references(systems: Sequence[System], *, common: bool = False) -> References:
    """The references that runs were scored against. They must agree.

    Args:
        systems: At least one of them is a run.
        common: Accept runs that were scored on different videos, and keep those that all share.
    """
    stored = {s.name: read_references([s.run.references]).videos for s in systems if s.run}
    if not stored:
        raise UsageError("Prediction files need --references.")
    (first, videos), *others = stored.items()
    for name, other in others:
        shared = [video for video in videos if video in other]
        if not shared or not (common or len(shared) == len(videos) == len(other)):
            advice = " --common compares them on those." if shared else ""
            raise InputError(
                f"{first} and {name} were scored on different videos ({len(videos)} and "
                f"{len(other)}), and share {len(shared)}.{advice}"
            )
        for video in shared:
            a, b = videos[video], other[video]
            if (a.titles, a.paragraphs) != (b.titles, b.paragraphs):
                raise InputError(
                    f"{first} and {name} were scored against different references, as for video "
                    f"{video!r}. Choose one set with --references."
                )
        videos = {video: videos[video] for video in shared}
    return References(videos)


def on_common_videos(references: References, systems: Sequence[System]) -> References:
    """Cuts `references` down to the videos for which every system has a prediction."""
    predicted = [system.renamed(list(references.videos)).videos for system in systems]
    videos = {
        v: labels for v, labels in references.videos.items() if all(v in p for p in predicted)
    }
    if not videos:
        raise InputError("The ids do not overlap: no video has references and every prediction.")
    return dataclasses.replace(references, videos=videos)


def score_systems(
    systems: Sequence[System], references: References, **options: Any
) -> dict[str, Report]:
    """Scores each system, with one Java process for all. `options` go to `System.score`."""
    reports = {}
    with Meteor() as meteor:
        for system in systems:
            try:
                reports[system.name] = system.score(references, meteor=meteor, **options)
            except InputError as error:
                raise InputError(f"{system.name}: {error}") from error
    return reports


def compare(
    reports: dict[str, Report],
    *,
    stored: dict[str, dict[str, float]] | None = None,
    metrics: Sequence[str] = (),
    baseline: str | None = None,
    by_prefix: bool = False,
    samples: int = 2000,
    confidence: float = 0.95,
    seed: int = 0,
) -> Comparison:
    """Puts intervals and paired tests on reports of the same videos.

    Args:
        reports: By system.
        stored: Scores that runs recorded. They fill, with no interval, what a report lacks.
        metrics: The columns. By default, those of the protocol's paper that some system has.
        baseline: The system to test the others against.
        by_prefix: Resample together the videos whose ids agree up to the last dash.
        samples: The number of resamples.
        confidence: The intervals' level.
        seed: Chooses the resamples.
    """
    first, *others = reports.values()
    if any(report.videos != first.videos for report in others):
        raise ValueError("A comparison needs reports of the same videos, in the same order.")
    stored = stored or {}
    known = {m for row in (*stored.values(), *(r.scores for r in reports.values())) for m in row}
    for metric in set(metrics) - known:
        raise unknown_name("metric", metric, known)
    columns = list(dict.fromkeys(metrics)) or [m for m in _COLUMNS[first.protocol] if m in known]

    groups = [video.rsplit("-", 1)[0] if by_prefix else video for video in first.videos]
    statistics = {
        name: {metric: s for metric, s in report.statistics.items() if metric in columns}
        for name, report in reports.items()
    }
    estimates = bootstrap.estimate(
        statistics, groups, baseline=baseline, samples=samples, confidence=confidence, seed=seed
    )
    for name, scores in stored.items():
        for metric in scores.keys() & columns:
            estimates[name].setdefault(metric, Estimate(scores[metric]))
    return Comparison(columns, estimates, reports, baseline, confidence, samples, len(set(groups)))
