"""Titles, as a `training.task.Task`."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vtg_tf.data.augmentation.corpus import Corpus
from vtg_tf.data.dataset import Dataset, Split
from vtg_tf.data.demo import write_sentences
from vtg_tf.errors import InputError, UsageError
from vtg_tf.export.graphs import Graph, title_graph
from vtg_tf.models.titles.titler import Titler
from vtg_tf.training.engine.reinforce import check_sampling
from vtg_tf.training.runs.job import Job
from vtg_tf.training.runs.record import ModelRecord
from vtg_tf.training.runs.sources import Sources
from vtg_tf.training.task import Evaluation, check_order
from vtg_tf.training.titles import labels
from vtg_tf.training.titles.build import (
    check_captioner,
    finished,
    restore_titler,
)
from vtg_tf.training.titles.config import TitleConfig
from vtg_tf.training.titles.evaluation import score_titles
from vtg_tf.training.titles.inference import TitlerInference
from vtg_tf.training.titles.matching import can_embed_titles
from vtg_tf.training.titles.recipe import STAGES, Recipe
from vtg_tf.video.backbones.sentences import WIDTH, check_backbone


class TitleTask:
    """See `Task`."""

    def check(self, config: TitleConfig, dataset: Dataset) -> None:
        check_order(config.stages, STAGES, goal="captioner")
        self._check_captioner(config, dataset)
        check_sampling(config.scst)
        _check_augmentation(config, dataset)
        _check_picking(config, dataset)
        for name in ("train", "val"):
            if not self.can_score(dataset.split(name)):
                raise InputError(f"{dataset.path}: no video in {name} has a title.")
        if "detect_labels" in config.stages and not _has_highlights(dataset.split("train")):
            raise InputError(
                f"{dataset.path}: {config.variant} starts from labelled highlights, and no "
                "training video has one. Label a few, or use --variant=hl-0, which needs none."
            )
        if "pick_by_labels" in config.stages and not _has_highlights(dataset.split("train")):
            raise InputError(
                f"{dataset.path}: {config.variant} learns from labelled highlights, and no "
                "training video has one."
            )
        held_out = [dataset.split(name) for name in dataset.split_names if name != "train"]
        if config.highlight.score_true_spans and not any(map(_has_highlights, held_out)):
            raise InputError(
                f"{dataset.path}: {config.variant} is scored on labelled highlights, and no "
                "validation or test video has one."
            )

    def sources(self, config: TitleConfig, given: Sources, demo: Path | None) -> Sources:
        for stage in ("keep_captioner", "keep_detector"):
            if stage in config.stages and not given.init_from:
                raise UsageError(f"stages: {stage} needs --init_from, the model that has one.")
        if config.augmentation.source != "corpus":
            return given.without_corpus()
        if given.sentences:
            Corpus([Path(path) for path in given.sentences])
            return given
        if demo is None:
            raise UsageError(
                f"{config.variant} needs --sentences: a text file, one sentence a line."
            )
        return dataclasses.replace(given, sentences=[write_sentences(demo)])

    def can_score(self, split: Split) -> bool:
        return bool(labels.titled(split).any())

    def train(self, job: Job) -> None:
        Recipe(job).run()

    def restore(self, record: ModelRecord) -> "TrainedTitler":
        titler = finished(restore_titler(record), record.config, record.outcome)
        return TrainedTitler(record, titler)

    def _check_captioner(self, config: TitleConfig, dataset: Dataset) -> None:
        check_captioner(config, dataset.width)


class TrainedTitler:
    """See `Trained`."""

    def __init__(self, record: ModelRecord, model: Titler) -> None:
        config = record.config
        self.names: Mapping[str, str] = {
            "variant": config.variant,
            "captioner": config.captioner.name,
        }
        self._record, self.model = record, model
        self._inference = TitlerInference(model, record.vocabulary, width=record.data.width)

    def score(self, split: Split, *, java: bool) -> Evaluation:
        true_spans = self._record.config.highlight.score_true_spans
        return score_titles(self._inference, split, true_spans=true_spans, java=java)

    def graph(self) -> Graph | None:
        record, wording = self._record, self._record.config.wording
        if record.config.highlight.score_true_spans:
            return None
        return self._graph(
            rate=record.data.rate,
            as_sentence=wording.as_sentence,
            low_confidence=wording.low_confidence,
        )

    def _graph(self, **options: Any) -> Graph:
        return title_graph(self.model, self._record.vocabulary, **options)


def _check_augmentation(config: TitleConfig, dataset: Dataset) -> None:
    source, train = config.augmentation.source, dataset.split("train")
    if "descriptions" in source and not any(video.labels.descriptions for video in train.videos):
        raise InputError(
            f"{dataset.path}: {config.variant} learns from descriptions, and no training video "
            "has one."
        )
    if config.augmentation.observation == "embedding" and source in ("corpus", "descriptions"):
        check_backbone(dataset.backbone)


def _check_picking(config: TitleConfig, dataset: Dataset) -> None:
    if config.highlight.pick_by in ("embedding", "both") or "pick_by_embedding" in config.stages:
        check_backbone(dataset.backbone)
        if not can_embed_titles(dataset):
            raise InputError(
                f"{dataset.path}: its rows are {dataset.width} wide and a title's embedding is "
                f"{WIDTH}, so they cannot be compared. Use highlight.pick_by=loss."
            )


def _has_highlights(split: Split) -> bool:
    return any(video.labels.highlights for video in split.videos)
