"""The stage that readies a run's concepts."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

from vtg_tf.data.augmentation import bridge
from vtg_tf.grounded.config import ConceptsConfig, SubjectConfig
from vtg_tf.grounded.networks.scorer import ConceptScorer
from vtg_tf.grounded.networks.subject import SubjectFinder
from vtg_tf.grounded.training import table
from vtg_tf.text import concepts as lists
from vtg_tf.text.concepts import Concept
from vtg_tf.training.config import catalogue
from vtg_tf.training.engine import weights
from vtg_tf.training.runs.job import Job
from vtg_tf.training.runs.stages import Stage
from vtg_tf.video.backbones.sentences import SentenceEncoder

LISTS = catalogue.ROOT / "concepts"
"""The folder of the package's own lists of concepts."""


def build_scorer(config: ConceptsConfig, concepts: Sequence[Concept], width: int) -> ConceptScorer:
    """A scorer with no embeddings yet."""
    return ConceptScorer(
        concepts,
        feature_width=width,
        sharpness=config.sharpness,
        prior_weight=config.prior_weight,
        commonness_weight=config.commonness_weight,
    )


def build_finder(config: SubjectConfig, scorer: ConceptScorer) -> SubjectFinder:
    """What decides a video's subject."""
    weights = (config.worth_weight, config.match_weight, config.rows_weight)
    return SubjectFinder(
        scorer=scorer,
        specificity=config.specificity,
        aside_weight=config.aside_weight,
        calibration=(*weights, config.commonness_weight, -config.offset),
    )


def choose_concepts(job: Job) -> list[Concept]:
    """Those of `concepts.folder`, or else of the pretrained model, or else of the package."""
    if folder := job.config.concepts.folder:
        return lists.read_folder(Path(folder))
    if inherited := _pretrained_scorer(job):
        return list(inherited.concepts)
    return lists.read_folder(LISTS)


def concept_words(concepts: Sequence[Concept]) -> list[str]:
    """Texts that hold every word which a hint can offer."""
    return [f"{concept.name} {concept.sentence}" for concept in concepts]


def fill_scorer(job: Job, scorer: ConceptScorer, ready_made: Callable[[], ConceptScorer]) -> Stage:
    """Gives `scorer` its embeddings and priors.

    They come from the pretrained model, or else from the `ready_made` one. A dataset on one
    subject would make that subject's priors too high, and so have it named too seldom.
    """
    config, own_weights = job.config.concepts, job.sources.backbone_weights
    encoder = functools.partial(SentenceEncoder, own_weights)

    def work(stage: Stage) -> dict[str, float]:
        if config.measure_priors:
            table.measure(scorer, encoder(), bridge.sample_frames(job.dataset.split("train")))
        else:
            table.extend(scorer, _pretrained_scorer(job) or ready_made(), encoder)
        weights.save(scorer, stage.weights)
        return {"concepts": len(scorer.concepts)}

    stage = job.stages.run("concepts", work, listed=lists.as_json(scorer.concepts), config=config)
    weights.load(scorer, stage.weights)
    return stage


def _pretrained_scorer(job: Job) -> ConceptScorer | None:
    return getattr(job.pretrained.model.captioner, "scorer", None) if job.pretrained else None
