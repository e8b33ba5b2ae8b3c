"""From trained networks to the titler as it is scored and exported."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from vtg_tf.models.titler import Titler
from vtg_tf.models.titles.grounded import GroundedTitler
from vtg_tf.models.titles.hinted import HintedCaptioner
from vtg_tf.text.vocabulary import Vocabulary
from vtg_tf.training.concepts.stage import build_finder
from vtg_tf.training.decoder import avoiding
from vtg_tf.training.titles.config import TitleConfig

_NEVER = 2.0  # No confidence is as high.


def finished(
    plain: Titler, config: TitleConfig, vocabulary: Vocabulary, outcome: Mapping[str, Any]
) -> Titler:
    """A titler on the networks of `plain`, with the run's wording and, if it has hints, grounding.

    `outcome` may hold a "detector_weight" that validation chose, the "ngrams" of fluent captions,
    and "adapted": see `headline`.
    """
    settings, is_hinted = config.grounding, isinstance(plain.captioner, HintedCaptioner)
    decoder = avoiding(plain.decoder, config.wording.avoid, vocabulary)
    if is_hinted:
        decoder = dataclasses.replace(decoder, length_penalty=settings.length_penalty)
    titler = Titler(
        plain.captioner,
        plain.detector,
        windows=plain.windows,
        decoder=decoder,
        max_clips=plain.max_clips,
    )
    if not is_hinted:
        return titler
    return GroundedTitler(
        titler,
        build_finder(config.subject, plain.captioner.scorer),
        vocabulary,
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
