"""The paragraph task, for a describer that has scenes, hints or grounding."""

from typing import Any

from vtg_tf.data.dataset import Dataset
from vtg_tf.errors import UsageError
from vtg_tf.export.graphs import Graph
from vtg_tf.grounded.export.paragraphs import describer_graph
from vtg_tf.grounded.training.concepts import choose_concepts, concept_words, fill_scorer
from vtg_tf.grounded.training.describer import GroundedNetworks
from vtg_tf.grounded.training.titler import ready_made_scorer
from vtg_tf.grounded.training.typical_words import count_words, typical_words, whole_sentences
from vtg_tf.text.concepts import as_json, from_json
from vtg_tf.text.headlines import STATING_WORDS
from vtg_tf.text.vocabulary import Vocabulary
from vtg_tf.training.engine import weights
from vtg_tf.training.paragraphs.config import ParagraphConfig
from vtg_tf.training.paragraphs.context import StageContext
from vtg_tf.training.paragraphs.inference import recall_scores
from vtg_tf.training.paragraphs.recipe import STAGES, Recipe
from vtg_tf.training.paragraphs.task import ParagraphTask, TrainedDescriber
from vtg_tf.training.runs.job import Job
from vtg_tf.training.runs.record import ModelRecord
from vtg_tf.training.runs.stages import Stage
from vtg_tf.video.backbones.sentences import check_backbone

_OWN_STAGES = {"find_scenes": STAGES["train_localizer"], "ground": STAGES["train_selector"]}
_LINKS = ("again", "another", "continue", "continues", "more", "the")  # Stored stages have these.


class GroundedParagraphTask(ParagraphTask):
    """See `Task`."""

    _STAGES = STAGES | _OWN_STAGES

    @staticmethod
    def is_needed(config: ParagraphConfig) -> bool:
        """Whether `config` asks for more than the paper's task does."""
        return config.captioner.hinted or not _OWN_STAGES.keys().isdisjoint(config.stages)

    def check(self, config: ParagraphConfig, dataset: Dataset) -> None:
        super().check(config, dataset)
        if {"find_scenes", "train_localizer"} <= set(config.stages):
            raise UsageError("stages: find_scenes takes the place of train_localizer. Keep one.")
        if "ground" in config.stages:
            before = set(config.stages[: config.stages.index("ground")])
            if not (config.captioner.hinted and {"find_scenes", "train_selector"} <= before):
                raise UsageError(
                    "stages: ground needs captioner.hinted=true, and find_scenes and "
                    "train_selector before it."
                )
        if config.captioner.hinted:
            check_backbone(dataset.backbone)

    def train(self, job: Job) -> None:
        GroundedRecipe(job).run()

    def restore(self, record: ModelRecord) -> TrainedDescriber:
        concepts = from_json(record.outcome.get("concepts", ()))
        networks = GroundedNetworks(
            record.config, record.data, record.vocabulary, concepts=concepts
        )
        return TrainedGroundedDescriber(record, networks)


class TrainedGroundedDescriber(TrainedDescriber):
    """See `Trained`."""

    def _graph(self, **options: Any) -> Graph:
        return describer_graph(self.model, self._vocabulary, **options)


class _Context(StageContext):
    networks: GroundedNetworks

    def prepare_captioner(self) -> Stage | None:
        super().prepare_captioner()
        if not self.networks.concepts:
            return None
        return fill_scorer(self.job, self.networks.captioner.scorer, ready_made_scorer)

    def _build_networks(self) -> GroundedNetworks:
        job, settings = self.job, self.config.captioner
        concepts = choose_concepts(job) if settings.hinted else []
        always = [*concept_words(concepts), *_LINKS] if concepts else []
        vocabulary = job.vocabulary(settings.min_word_count, always=always)
        if concepts:
            vocabulary += Vocabulary.build(
                sorted({*STATING_WORDS, "returns", "to"} - {*vocabulary.words})
            )
        return GroundedNetworks(self.config, job.dataset, vocabulary, job.dtype, concepts=concepts)


class GroundedRecipe(Recipe):
    """The paper's stages, and two more."""

    _CONTEXT = _Context
    _context: _Context

    def find_scenes(self) -> None:
        """Takes as candidates the scenes between changes in the picture. Nothing is trained."""
        context = self._context
        self._made["localizer"] = self._job.stages.run(
            "scenes",
            lambda _: recall_scores(context.val, context.localize(context.val)),
            config=context.config.scenes,
        )

    def ground(self) -> None:
        """Holds Move Forward and Tell to the concepts, and learns their words and phrases."""
        model, context = self._build("grounded"), self._context
        settings = context.config.grounding
        weights.load(model.selector, self._made["selector"].weights)
        model.selector.threshold.assign(settings.selector_threshold)

        def learn_words() -> dict[str, Any]:
            truth, concepts = context.train_truth, context.networks.concepts
            model.phrasebook.learn(whole_sentences(truth.tokens, concepts, context.vocabulary))
            shares = count_words(model.captioner.scorer, model.support, truth)
            least = settings.typical_threshold
            model.support.typical.assign(typical_words(shares, model.support, least=least))
            return {}

        self._settle(model, learn_words, grounding=settings)

    def finish(self, **further: Any) -> None:
        if concepts := self._context.networks.concepts:
            further["concepts"] = as_json(concepts)
        super().finish(**further)
