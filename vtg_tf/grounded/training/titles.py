"""The title task, for a captioner that takes hints or a title that is a headline."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from vtg_tf.data.augmentation import bridge
from vtg_tf.data.dataset import Dataset
from vtg_tf.errors import UsageError
from vtg_tf.export.graphs import Graph
from vtg_tf.grounded.export.titles import titler_graph
from vtg_tf.grounded.networks.ngrams import common_ngrams
from vtg_tf.grounded.text.mentions import Mentions, concept_sentences
from vtg_tf.grounded.training.concepts import choose_concepts, concept_words, fill_scorer
from vtg_tf.grounded.training.titler import (
    grounded,
    headline,
    hinted_captioner,
    ready_made_scorer,
    restore_hinted,
)
from vtg_tf.io.progress import log
from vtg_tf.models.captioner import Captioner
from vtg_tf.models.titles.titler import Titler
from vtg_tf.text.concepts import as_json
from vtg_tf.training.runs.job import Job
from vtg_tf.training.runs.record import ModelRecord
from vtg_tf.training.runs.stages import Stage
from vtg_tf.training.titles.augmentation import RAW_ZERO, Added, Draw, choose_sentences
from vtg_tf.training.titles.config import TitleConfig
from vtg_tf.training.titles.recipe import Recipe
from vtg_tf.training.titles.task import TitleTask, TrainedTitler
from vtg_tf.training.titles.validation import Networks, Validation
from vtg_tf.video.backbones import DEFAULT_BACKBONE
from vtg_tf.video.backbones.sentences import WIDTH, check_backbone

_DETECTOR_WEIGHTS = (0.25, 1.0, 4.0, 16.0)


class GroundedTitleTask(TitleTask):
    """See `Task`."""

    @staticmethod
    def is_needed(config: TitleConfig) -> bool:
        """Whether `config` asks for more than the paper's task does."""
        by_concepts = config.augmentation.observation == "concepts"
        return _is_hinted(config) or by_concepts or config.wording.headline != "none"

    def train(self, job: Job) -> None:
        (GroundedRecipe if _is_hinted(job.config) else Recipe)(job).run()

    def restore(self, record: ModelRecord) -> TrainedTitler:
        if not _is_hinted(record.config):
            return TrainedGroundedTitler(record, super().restore(record).model)
        titler = grounded(restore_hinted(record), record.config, record.outcome)
        return TrainedGroundedTitler(record, titler)

    def _check_captioner(self, config: TitleConfig, dataset: Dataset) -> None:
        observation = config.augmentation.observation
        if not _is_hinted(config):
            if observation == "concepts":
                raise UsageError("augmentation.observation=concepts needs --captioner=hinted.")
            super()._check_captioner(config, dataset)
            return
        if observation in RAW_ZERO:
            raise UsageError(
                f"augmentation.observation={observation} shows no concept, so it cannot train "
                "--captioner=hinted. Use augmentation.observation=concepts."
            )
        is_as_wide = dataset.width == WIDTH  # Such features may be its own, though unnamed.
        check_backbone(dataset.backbone or (DEFAULT_BACKBONE if is_as_wide else None))


class TrainedGroundedTitler(TrainedTitler):
    """See `Trained`."""

    def _graph(self, **options: Any) -> Graph:
        record, settings = self._record, self._record.config.grounding
        return titler_graph(
            self.model,
            record.vocabulary,
            headline=headline(record.config, record.outcome),
            is_adapted=record.outcome.get("adapted", False),
            caption_below=settings.caption_below,
            vague_below=settings.vague_below,
            **options,
        )


class GroundedRecipe(Recipe):
    """The paper's stages, for a hinted captioner."""

    def __init__(self, job: Job) -> None:
        self._concepts = choose_concepts(job)
        super().__init__(job)
        if not self._is_fine_tuning():
            log.info("Each epoch scores the captioner alone. The final scores add the grounding.")

    def _choose_sentences(self) -> Added | None:
        """Where concepts are the observation, their own sentences are added too.

        Any other sentence must then mention one.
        """
        job, config = self._job, self._job.config.augmentation
        if config.observation != "concepts" or config.source == "paired_descriptions":
            return choose_sentences(job)
        own, mentions = concept_sentences(self._concepts), Mentions(self._concepts)
        added = choose_sentences(
            job,
            lambda sentences: [*own, *filter(mentions.have_topic, sentences)],
            concepts=concept_words(self._concepts),
        )
        assert added

        def observe(captioner: Captioner) -> Draw:
            """Needs no text tower, so it suits any number of sentences."""
            meanings = mentions.meanings(added.sentences, captioner.scorer.embeddings.numpy())
            frames = bridge.sample_frames(job.dataset.split("train"))
            return lambda drawn, random: bridge.among_frames(meanings[drawn], frames, random)

        return added._replace(observe=observe)

    def _needed_words(self) -> Sequence[str]:
        return concept_words(self._concepts)

    def _build_captioner(self) -> Captioner:
        job = self._job
        return hinted_captioner(
            job.config, self._concepts, self._vocabulary, job.dataset.width, job.dtype
        )

    def _prepare_captioner(self) -> dict[str, Stage]:
        return {
            "concepts": fill_scorer(self._job, self._titler.captioner.scorer, ready_made_scorer)
        }

    def _finished(self, networks: Titler, outcome: Mapping[str, Any]) -> Titler:
        return grounded(networks, self._job.config, outcome)

    def _tune(self, trained: Networks, validation: Validation) -> Networks:
        """The n-grams of fluent captions, and how much a new detector counts beside the subject."""
        trained = trained._replace(outcome={**self._ngrams(), **trained.outcome})
        if trained.detector and "keep_detector" not in self._job.config.stages:
            return validation.best_for_highlights(trained, "detector_weight", _DETECTOR_WEIGHTS)
        return trained

    def _further_outcome(self) -> dict[str, Any]:
        return {"concepts": as_json(self._concepts)}

    def _ngrams(self) -> dict[str, str]:
        if not (least := self._job.config.grounding.min_ngram_count):
            return {}
        titles = (video.labels.titles for video in self._job.dataset.split("train").videos)
        added = self._added.sentences if self._added else ()
        own = [concept.sentence for concept in self._concepts] * least
        return {"ngrams": common_ngrams(itertools.chain(*titles, added, own), least=least)}


def _is_hinted(config: TitleConfig) -> bool:
    return config.captioner.name == "hinted"
