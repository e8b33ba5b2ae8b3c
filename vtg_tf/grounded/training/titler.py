"""From a config to a hinted captioner, and from trained networks to a grounded titler."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from vtg_tf.export import ready_made
from vtg_tf.grounded.networks.hinted import HintedCaptioner
from vtg_tf.grounded.networks.scorer import ConceptScorer
from vtg_tf.grounded.networks.titler import GroundedTitler
from vtg_tf.grounded.training.concepts import (
    build_finder,
    build_scorer,
)
from vtg_tf.models.titles.titler import Titler
from vtg_tf.text.concepts import Concept, from_json
from vtg_tf.text.vocabulary import Vocabulary
from vtg_tf.training.runs.record import ModelRecord
from vtg_tf.training.titles.build import captioner_options, finished, restore_titler
from vtg_tf.training.titles.config import TitleConfig

_NEVER = 2.0  # No confidence is as high.


def hinted_captioner(
    config: TitleConfig,
    concepts: Sequence[Concept],
    vocabulary: Vocabulary,
    width: int,
    dtype: str = "float32",
) -> HintedCaptioner:
    """An untrained one, whose weights depend on `config.seed` alone."""
    options = captioner_options(HintedCaptioner, config, width, dtype)
    return HintedCaptioner(build_scorer(config.concepts, concepts, width), vocabulary, **options)


def restore_hinted(record: ModelRecord) -> Titler:
    """The trained networks of a run or an export whose captioner is hinted."""
    concepts = from_json(record.outcome["concepts"])
    captioner = hinted_captioner(record.config, concepts, record.vocabulary, record.data.width)
    return restore_titler(record, captioner)


def ready_made_scorer() -> ConceptScorer:
    """The concepts of the ready-made titler, with their embeddings and priors."""
    return restore_hinted(ModelRecord.find(ready_made.BUNDLE, "titles")).captioner.scorer


def grounded(networks: Titler, config: TitleConfig, outcome: Mapping[str, Any]) -> GroundedTitler:
    """The titler that is exported: the same networks, with the run's wording and grounding.

    `outcome` may hold a "detector_weight" that validation chose, the "ngrams" of fluent captions,
    and "adapted": see `headline`.
    """
    settings, plain = config.grounding, finished(networks, config, outcome)
    plain.decoder = dataclasses.replace(plain.decoder, length_penalty=settings.length_penalty)
    assert plain.vocabulary
    return GroundedTitler(
        plain,
        build_finder(config.subject, plain.captioner.scorer),
        plain.vocabulary,
        ngrams=outcome.get("ngrams", ""),
        detector_weight=outcome.get("detector_weight", settings.detector_weight),
        prefer_above=settings.prefer_above,
        insist_above=settings.insist_above if headline(config, outcome) == "subject" else _NEVER,
        sure_of_person=settings.sure_of_person,
    )


def headline(config: TitleConfig, outcome: Mapping[str, Any]) -> str:
    """What leads the title. A captioner that has adapted to a user's titles leads it itself."""
    wanted = config.wording.headline
    return "caption" if wanted == "subject" and outcome.get("adapted") else wanted
