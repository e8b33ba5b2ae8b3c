"""Usage: vtg compare RUN... [--baseline=NAME] [--format=text|markdown|latex|csv|json]
       vtg compare PREDICTIONS... --references=FILE...

Prints the papers' table for runs, for any systems' prediction files, or for both, with bootstrap
confidence intervals and a paired test against a baseline.
"""

from pathlib import Path

from absl import flags

from vtg_tf.cli import _scoring
from vtg_tf.errors import InputError, UsageError, unknown_name
from vtg_tf.evaluation import comparison
from vtg_tf.evaluation.predictions import read_predictions
from vtg_tf.evaluation.references import read_references
from vtg_tf.evaluation.report import Report
from vtg_tf.evaluation.systems import System, common_protocol, load_systems
from vtg_tf.progress import log
from vtg_tf.render import tables
from vtg_tf.render.per_video import write_per_video


def define_flags(flag_values: flags.FlagValues) -> None:
    flags.DEFINE_enum("format", "text", tables.FORMATS, "How to print.", flag_values=flag_values)
    flags.DEFINE_string(
        "baseline",
        None,
        "The name or path of the system to test against: else the first.",
        flag_values=flag_values,
    )
    flags.DEFINE_list(
        "names", [], "A name for each system, with commas between.", flag_values=flag_values
    )
    flags.DEFINE_list(
        "metrics",
        [],
        "The columns, such as CIDEr,METEOR: else the paper's.",
        flag_values=flag_values,
    )
    flags.DEFINE_bool(
        "common", False, "Score only the videos that every system has.", flag_values=flag_values
    )
    flags.DEFINE_enum(
        "resample",
        "video",
        ["video", "prefix"],
        "What is drawn: single videos, or together those whose ids agree up to the last dash.",
        flag_values=flag_values,
    )
    flags.DEFINE_integer(
        "samples", 2000, "Bootstrap resamples.", 100, 1_000_000, flag_values=flag_values
    )
    flags.DEFINE_float(
        "confidence", 0.95, "The intervals' level.", 0.5, 0.999, flag_values=flag_values
    )
    flags.DEFINE_integer("seed", 0, "Chooses the resamples.", 0, flag_values=flag_values)
    _scoring.define_scoring_flags(flag_values)


def run(options: flags.FlagValues, arguments: list[str]) -> int:
    paths, reference_paths = [Path(a) for a in arguments], [Path(r) for r in options.references]
    if reference_paths:
        while len(paths) > 1 and _holds_references(paths[-1]):
            reference_paths.insert(len(options.references), paths.pop())
    if not paths:
        raise UsageError("Name the runs or prediction files to compare. See `vtg compare --help`.")
    systems = load_systems(paths, split=options.split, names=options.names)
    baseline = _baseline(options.baseline, systems, paths)
    protocol = options.protocol or common_protocol(systems)
    inputs = [*reference_paths, *(system.predictions.path for system in systems)]
    _scoring.refuse_to_overwrite(options.per_video, inputs)

    if reference_paths:
        log.info("References: %s", ", ".join(map(str, reference_paths)))
        references = read_references(reference_paths)
    else:
        references = comparison.stored_references(systems, common=options.common)
    faults = [fault for system in systems for fault in system.predictions.skipped]
    code = _scoring.report_faults([*faults, *references.skipped])
    references = references.in_split(options.split, systems[0].predictions.videos)
    if options.common:
        references = comparison.on_common_videos(references, systems)

    reports = comparison.score_systems(systems, references, protocol=protocol, java=options.java)
    _log_notes(reports)
    is_as_stored = not (reference_paths or options.common or options.protocol)
    table = comparison.compare(
        reports,
        stored={system.name: _stored_scores(system) for system in systems} if is_as_stored else {},
        metrics=options.metrics,
        baseline=baseline,
        by_prefix=options.resample == "prefix",
        samples=options.samples,
        confidence=options.confidence,
        seed=options.seed,
    )
    print(tables.render(table, options.format), end="")
    if options.per_video:
        path = Path(options.per_video)
        write_per_video(path, systems, reports, references, sort_by=options.sort_by)
    return code


def _holds_references(path: Path) -> bool:
    """absl does not say which arguments followed `--references`, so their content must."""
    if path.is_dir():
        return False
    try:
        return read_predictions(path).resembles_references
    except InputError as as_predictions:
        try:
            return bool(read_references([path]).videos)
        except InputError:
            raise as_predictions from None


def _baseline(wanted: str | None, systems: list[System], paths: list[Path]) -> str | None:
    if wanted is None:
        return systems[0].name if len(systems) > 1 else None
    by_name = [system for system in systems if system.name == wanted]
    by_path = [
        s for s, p in zip(systems, paths, strict=True) if p.resolve() == Path(wanted).resolve()
    ]
    by_variant = [s for s in systems if s.run and s.run.scores.get("variant") == wanted]
    for found in (by_name, by_path, by_variant):
        if len(found) == 1:
            return found[0].name
    raise unknown_name("baseline", wanted, (system.name for system in systems))


def _stored_scores(system: System) -> dict[str, float]:
    scores = system.run.scores if system.run else {}
    return {name: value for name, value in scores.items() if isinstance(value, float)}


def _log_notes(reports: dict[str, Report]) -> None:
    for note in dict.fromkeys(note for report in reports.values() for note in report.notes):
        names = [name for name, report in reports.items() if note in report.notes]
        log.warning(
            "note: %s%s", "" if len(names) == len(reports) else f"{', '.join(names)}: ", note
        )
