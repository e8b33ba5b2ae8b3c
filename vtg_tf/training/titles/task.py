"""Titles, as a `training.task.Task`."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from vtg_tf.data.augmentation.corpus import Corpus
from vtg_tf.data.dataset import Dataset, Split
from vtg_tf.data.demo import write_sentences
from vtg_tf.errors import InputError, UsageError
from vtg_tf.export.graphs import Graph
from vtg_tf.export.titles import titler_graph
from vtg_tf.models.titles.titler import Titler
from vtg_tf.training.engine.reinforce import check_sampling
from vtg_tf.training.runs.job import Job
from vtg_tf.training.runs.origin import Origin
from vtg_tf.training.runs.run import Run
from vtg_tf.training.runs.sources import Sources
from vtg_tf.training.task import Evaluation, check_order
from vtg_tf.training.titles import labels
from vtg_tf.training.titles.augmentation import RAW_ZERO
from vtg_tf.training.titles.build import (
    blank_titler,
    check_captioner,
    finished,
    headline,
    load_titler,
    restore_titler,
)
from vtg_tf.training.titles.config import TitleConfig
from vtg_tf.training.titles.evaluation import score_titles
from vtg_tf.training.titles.inference import TitlerInference
from vtg_tf.training.titles.recipe import STAGES, Recipe
from vtg_tf.video.backbones import DEFAULT_BACKBONE
from vtg_tf.video.backbones.sentences import WIDTH, check_backbone


def check(config: TitleConfig, dataset: Dataset) -> None:
    """See `Task.check`."""
    check_order(config.stages, STAGES, goal="captioner")
    check_captioner(config, dataset.width)
    check_sampling(config.scst)
    _check_augmentation(config, dataset)
    for name in ("train", "val"):
        if not can_score(dataset.split(name)):
            raise InputError(f"{dataset.path}: no video in {name} has a title.")
    if "detect_labels" in config.stages and not _has_highlights(dataset.split("train")):
        raise InputError(
            f"{dataset.path}: {config.variant} starts from labelled highlights, and no training "
            "video has one. Label a few, or use --variant=hl-0, which needs none."
        )
    if "pick_by_labels" in config.stages and not _has_highlights(dataset.split("train")):
        raise InputError(
            f"{dataset.path}: {config.variant} learns from labelled highlights, and no training "
            "video has one."
        )
    held_out = [dataset.split(name) for name in dataset.split_names if name != "train"]
    if config.highlight.score_true_spans and not any(map(_has_highlights, held_out)):
        raise InputError(
            f"{dataset.path}: {config.variant} is scored on labelled highlights, and no "
            "validation or test video has one."
        )


def _check_augmentation(config: TitleConfig, dataset: Dataset) -> None:
    source, train = config.augmentation.source, dataset.split("train")
    if "descriptions" in source and not any(video.labels.descriptions for video in train.videos):
        raise InputError(
            f"{dataset.path}: {config.variant} learns from descriptions, and no training video "
            "has one."
        )
    if config.augmentation.observation == "embedding" and source in ("corpus", "descriptions"):
        check_backbone(dataset.backbone)
    if config.captioner.name == "hinted":
        if (observation := config.augmentation.observation) in RAW_ZERO:
            raise UsageError(
                f"augmentation.observation={observation} shows no concept, so it cannot train "
                "--captioner=hinted. Use augmentation.observation=concepts."
            )
        is_as_wide = dataset.width == WIDTH  # Such features may be its own, though unnamed.
        check_backbone(dataset.backbone or (DEFAULT_BACKBONE if is_as_wide else None))
    elif config.augmentation.observation == "concepts":
        raise UsageError("augmentation.observation=concepts needs --captioner=hinted.")


def sources(config: TitleConfig, given: Sources, demo: Path | None) -> Sources:
    """See `Task.sources`."""
    for stage in ("keep_captioner", "keep_detector"):
        if stage in config.stages and not given.init_from:
            raise UsageError(f"stages: {stage} needs --init_from, the model that has one.")
    if config.augmentation.source != "corpus":
        return given.without_corpus()
    if given.sentences:
        Corpus([Path(path) for path in given.sentences])
        return given
    if demo is None:
        raise UsageError(f"{config.variant} needs --sentences: a text file, one sentence a line.")
    return dataclasses.replace(given, sentences=[write_sentences(demo)])


def can_score(split: Split) -> bool:
    """See `Task.can_score`."""
    return bool(labels.titled(split).any())


def train(job: Job) -> None:
    """See `Task.train`."""
    recipe = Recipe(job)
    for stage in job.config.stages:
        getattr(recipe, stage)()
    if job.config.scst.enabled:
        recipe.self_critical()
    recipe.finish()


class TrainedTitler:
    """See `Trained`."""

    def __init__(self, run: Run) -> None:
        self._open(Origin.of(run), load_titler(run))

    @classmethod
    def of(cls, origin: Origin, titler: Titler) -> Self:
        """That of a run or an export, whose networks are those of `titler`."""
        trained = cls.__new__(cls)
        trained._open(origin, titler)
        return trained

    def _open(self, origin: Origin, titler: Titler) -> None:
        config = origin.config
        self.names: Mapping[str, str] = {
            "variant": config.variant,
            "captioner": config.captioner.name,
        }
        self._origin = origin
        self.model = finished(titler, config, origin.vocabulary, origin.outcome)
        self._inference = TitlerInference(self.model, origin.vocabulary, width=origin.data.width)

    def score(self, split: Split, *, java: bool) -> Evaluation:
        true_spans = self._origin.config.highlight.score_true_spans
        return score_titles(self._inference, split, true_spans=true_spans, java=java)

    def graph(self) -> Graph | None:
        origin, config = self._origin, self._origin.config
        if config.highlight.score_true_spans:
            return None
        return titler_graph(
            self.model,
            origin.vocabulary,
            rate=origin.data.rate,
            headline=headline(config, origin.outcome),
            caption_below=config.grounding.caption_below,
            vague_below=config.grounding.vague_below,
            as_sentence=config.wording.as_sentence,
            low_confidence=config.wording.low_confidence,
        )


def restore(origin: Origin) -> TrainedTitler:
    """See `Task.restore`."""
    return TrainedTitler.of(origin, restore_titler(origin))


load, blank = TrainedTitler, blank_titler


def _has_highlights(split: Split) -> bool:
    return any(video.labels.highlights for video in split.videos)
