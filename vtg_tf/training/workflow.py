"""Train, evaluate and export: what the commands of those names do.

Example:
    config = resolve_config("hl", preset="cpu")
    train(config, "runs/hl", data="datasets/mine")
    evaluate("runs/hl", split="test").scores["CIDEr"]
"""

import contextlib
import dataclasses
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf

from vtg_tf import runtime
from vtg_tf.data.dataset import Dataset
from vtg_tf.data.demo import prepare_demo
from vtg_tf.errors import InputError, UsageError
from vtg_tf.evaluation import run_results
from vtg_tf.export import card, publish
from vtg_tf.export.graphs import Graph
from vtg_tf.export.saved_model import write_version
from vtg_tf.files import StrPath, listed
from vtg_tf.inference.local import LocalPredictor
from vtg_tf.progress import log
from vtg_tf.training.concepts.phrases import add_phrases
from vtg_tf.training.config.base import Config
from vtg_tf.training.config.overrides import flatten
from vtg_tf.training.engine import cluster
from vtg_tf.training.paragraphs import task as paragraphs
from vtg_tf.training.runs import resuming
from vtg_tf.training.runs.job import Job
from vtg_tf.training.runs.origin import ORIGIN_FILE, Origin
from vtg_tf.training.runs.run import DataRecord, Run
from vtg_tf.training.runs.sources import Sources
from vtg_tf.training.runs.transfer import Pretrained
from vtg_tf.training.task import Evaluation, Task, Trained
from vtg_tf.training.titles import task as titles

_TASKS: Mapping[str, Task] = {"titles": titles, "paragraphs": paragraphs}


def train(
    config: Config,
    model_dir: StrPath,
    *,
    data: StrPath | None = None,
    reuse: Sequence[StrPath] = (),
    sources: Sources | None = None,
    export: bool = True,
) -> Run:
    """Trains every stage, scores the held-out splits and exports. Called again, it resumes.

    Args:
        config: From `resolve_config`.
        model_dir: The run's folder.
        data: A prepared dataset. By default the run's own, or for a new run the demo data.
        reuse: Runs to take finished stages from, where their inputs are the same.
        sources: Other files to learn from. By default, those that the run began with.
        export: Whether to write the SavedModel.
    """
    workers = cluster.join(config.runtime.distribution)
    kept = resuming.kept_settings(config, Run(model_dir)) if workers.is_chief else {}
    with workers.together(None):  # Only the chief has the run's folder.
        config = resuming.with_settings(config, workers.from_chief(kept))
    if workers.is_chief:
        _train(config, Run(model_dir), data, list(map(Run, listed(reuse))), sources, export)
    else:
        with tempfile.TemporaryDirectory(prefix="vtg-worker-") as scratch:
            _train(config, Run(scratch), data, [], sources, export)
    return Run(model_dir)


def _train(
    config: Config,
    run: Run,
    data: StrPath | None,
    others: list[Run],
    sources: Sources | None,
    export: bool,
) -> None:
    task = _TASKS[config.task]
    for other in others:
        other.data()
    dataset = Dataset(data) if data else run.dataset() if run.has_begun() else None
    run.check_config(config)
    sources = task.sources(config, run.sources(sources or Sources()), None if dataset else run.demo)
    origin = None
    if sources.init_from:
        origin = Origin.find(resuming.starting_point(sources.init_from, run), config.task)
        sources = dataclasses.replace(sources, init_from=origin.path)
    if dataset:
        _check(config, dataset, origin)
    with run.lock():
        if dataset is None:
            dataset = prepare_demo(run.demo, config.task, train_videos=config.demo_videos)
            _check(config, dataset, origin)
        run.begin(config, dataset, sources)
        dataset.warn_if_constant()
        with _naming_damage(dataset), runtime.naming_disk_faults(run.path):
            job = Job(
                config,
                dataset,
                run,
                reuse=[other.path for other in others],
                sources=sources,
                pretrained=_pretrained(origin) if origin else None,
            )
            with job.cluster.together([config.as_dict(), dataset.fingerprint]):
                if not job.cluster.from_chief(run.is_trained()):
                    task.train(job)
            if job.cluster.is_chief:
                _score_and_export(job, task, export)


def check(config: Config, model_dir: StrPath, dataset: Dataset, sources: Sources) -> None:
    """Raises what `train` would raise before it starts, and writes nothing."""
    run, task = Run(model_dir), _TASKS[config.task]
    config = resuming.with_settings(config, resuming.kept_settings(config, run))
    run.check_config(config)
    task.sources(config, run.sources(sources), None)
    task.check(config, dataset)


def evaluate(
    model_dir: StrPath, *, data: StrPath | None = None, split: str = "val", java: bool = True
) -> Evaluation:
    """Scores a finished run on a split of `data`, or of the dataset that it was trained on."""
    run = Run(model_dir)
    run.outcome()
    dataset = Dataset(data) if data else run.dataset()
    _check_features(run.path, run.data(), dataset)
    run.warn_if_replaced(dataset)
    task = _TASKS[run.config().task]
    if not task.can_score(dataset.split(split)):
        raise InputError(f"{dataset.path}: the {split} split has no references for this model.")
    with _naming_damage(dataset):
        return _evaluate(task.load(run), dataset, split, java)


def export(model_dir: StrPath, out: StrPath, *, check: bool = True) -> Path:
    """Writes a finished run's SavedModel as the next version in `out`, and returns its folder.

    With `check`, the version appears only once it has run correctly in a fresh process.
    """
    run = Run(model_dir)
    graph = _TASKS[run.config().task].load(run).graph()
    return _publish(Origin.of(run), graph, _stored_scores(run), Path(out), check=check)


def export_with_phrases(
    model: StrPath,
    phrases: Sequence[StrPath],
    out: StrPath,
    *,
    backbone_weights: Sequence[str] = (),
    check: bool = True,
) -> Path:
    """`export`, for a hinted titler that also knows the concepts in the files `phrases`.

    `model` is a run, an export or "ready-made". Nothing is trained, and no scores are recorded.
    """
    origin = Origin.find(model, "titles")
    origin, titler = add_phrases(origin, list(map(Path, listed(phrases))), backbone_weights)
    graph = titles.TrainedTitler.of(origin, titler).graph()
    return _publish(origin, graph, {}, Path(out), check=check)


def _score_and_export(job: Job, task: Task, export: bool) -> None:
    run, dataset = job.run, job.dataset
    splits = [
        name
        for name in dataset.split_names
        if name != "train" and task.can_score(dataset.split(name))
    ]
    unscored = [name for name in splits if name not in run_results.scored_splits(run.path)]
    newest = card.versions(run.export)[-1:]  # It may be a user's own folder, such as 2024.
    export = export and not any((version / "saved_model.pb").is_file() for version in newest)
    if not unscored and not export:
        return
    trained = task.load(run)
    for split in unscored:
        log.info("Scoring the %s split.", split)
        done = _evaluate(trained, dataset, split, job.config.runtime.java)
        if split == "val":
            _log_summary(job, done.scores)
            for note in done.notes:
                log.warning("%s", note)
        run_results.write_results(
            run.path, split, results=done.results, references=done.references, scores=done.scores
        )
    if export and (graph := trained.graph()):
        _publish(Origin.of(run), graph, _stored_scores(run), run.export)


def _evaluate(trained: Trained, dataset: Dataset, split: str, java: bool) -> Evaluation:
    evaluation = trained.score(dataset.split(split), java=java)
    evaluation.scores |= {**trained.names, "dataset": dataset.fingerprint}
    return evaluation


def _stored_scores(run: Run) -> dict[str, dict[str, Any]]:
    splits = run_results.scored_splits(run.path)
    return {split: dict(run_results.read_results(run.path, split).scores) for split in splits}


def _publish(
    origin: Origin,
    graph: Graph | None,
    scores: dict[str, dict[str, Any]],
    out: Path,
    *,
    check: bool = False,
) -> Path:
    config, data = origin.config, origin.data
    if graph is None:
        raise UsageError(f"{origin.path}: {config.variant} needs true spans, so has no export.")
    about = card.ModelCard(
        task=graph.task,
        variant=config.variant,
        backbone=data.backbone,
        rate=data.rate,
        preprocessing=data.preprocessing,
        width=data.width,
        dataset={"name": Path(data.path or "demo").name, "fingerprint": data.fingerprint},
        scores=scores,
        part_seconds=config.wording.get("part_seconds", 0.0),
    )
    return write_version(graph, about, out, check=check, extra={ORIGIN_FILE: origin.as_json()})


def _log_summary(job: Job, scores: Mapping[str, Any]) -> None:
    board = job.board("summary")
    board.settings(dict(flatten(job.config.as_dict())))
    board.scalars({f"final/{k}": v for k, v in scores.items() if isinstance(v, float)}, step=0)
    for number, figures in enumerate(job.run.outcome().get("rounds", ()), start=1):
        board.scalars(
            {f"rounds/{k}": v for k, v in figures.items() if isinstance(v, float)}, number
        )


def _check(config: Config, dataset: Dataset, origin: Origin | None) -> None:
    _TASKS[config.task].check(config, dataset)
    if origin:
        _check_features(origin.path, origin.data, dataset)


def _pretrained(origin: Origin) -> Pretrained:
    task, run = _TASKS[origin.config.task], Run(origin.path)
    if run.has_begun():
        return Pretrained(task.load(run).model, origin.vocabulary, origin.path, origin.outcome)
    model = task.blank(origin)
    model.set_weights(LocalPredictor(origin.path).weights(publish.WEIGHTS))
    return Pretrained(model, origin.vocabulary, origin.path, origin.outcome)


def _check_features(model: Path, trained: DataRecord, dataset: Dataset) -> None:
    for name in ("backbone", "width", "rate"):
        expected, found = getattr(trained, name), getattr(dataset, name)
        if None not in (expected, found) and expected != found:
            raise InputError(
                f"{dataset.path}: its {name} is {found}, but {model} was trained on {expected}."
            )
    if conflict := dataset.preprocessing.conflict(trained.preprocessing, dataset.backbone):
        raise InputError(f"{dataset.path}: does not suit {model}: {conflict}.")


@contextlib.contextmanager
def _naming_damage(dataset: Dataset) -> Iterator[None]:
    try:
        yield
    except tf.errors.DataLossError as error:
        raise dataset.damaged_shard() from error
    except tf.errors.ResourceExhaustedError as error:
        raise InputError(f"Out of memory: {error.message.splitlines()[0]}") from error
