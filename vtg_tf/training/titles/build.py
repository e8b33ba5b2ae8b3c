"""From a config to the networks."""

from collections.abc import Sequence
from typing import Any

import keras

from vtg_tf.models.captioner import Captioner
from vtg_tf.models.concepts.scorer import ConceptScorer
from vtg_tf.models.highlight_detector import HighlightDetector
from vtg_tf.models.s2vt import S2VT
from vtg_tf.models.soft_attention import SoftAttention
from vtg_tf.models.titler import Titler
from vtg_tf.models.titles.hinted import HintedCaptioner
from vtg_tf.models.windows import Windows
from vtg_tf.serving import publish, ready_made
from vtg_tf.serving.local import LocalPredictor
from vtg_tf.text.concepts import Concept, from_json
from vtg_tf.text.vocabulary import Vocabulary
from vtg_tf.training import weights
from vtg_tf.training.concepts.stage import build_scorer
from vtg_tf.training.decoder import build_decoder
from vtg_tf.training.origin import Origin
from vtg_tf.training.run import Run
from vtg_tf.training.titles.config import TitleConfig


def build_titler(
    config: TitleConfig,
    *,
    width: int,
    vocabulary: Vocabulary,
    windows: Windows,
    with_detector: bool = True,
    dtype: str = "float32",
    concepts: Sequence[Concept] = (),
) -> Titler:
    """An untrained titler, whose weights depend on `config.seed` alone.

    Only the hinted captioner takes `concepts`.
    """
    return Titler(
        _captioner(config, width, vocabulary, concepts, dtype),
        _detector(config, width, dtype) if with_detector else None,
        windows=windows,
        decoder=build_decoder(config, vocabulary, max_words=config.captioner.max_words),
        max_clips=config.captioner.max_clips,
    )


def blank_titler(origin: Origin) -> Titler:
    """A titler of a trained one's shape, in float32, without its weights."""
    return build_titler(
        origin.config,
        width=origin.data.width,
        vocabulary=origin.vocabulary,
        windows=Windows(**origin.outcome["windows"]),
        with_detector=origin.outcome["detector"] is not None,
        concepts=from_json(origin.outcome.get("concepts", ())),
    )


def load_titler(run: Run) -> Titler:
    """The trained titler of a finished run, in float32."""
    titler, outcome = blank_titler(Origin.of(run)), run.outcome()
    weights.load(titler.captioner, run.weights(outcome["captioner"]))
    if titler.detector is not None:
        weights.load(titler.detector, run.weights(outcome["detector"]))
    return titler


def restore_titler(origin: Origin) -> Titler:
    """The trained titler of a run or of an export, in float32."""
    if (run := Run(origin.path)).has_begun():
        return load_titler(run)
    titler = blank_titler(origin)
    titler.set_weights(LocalPredictor(origin.path).weights(publish.WEIGHTS))
    return titler


def ready_made_scorer() -> ConceptScorer:
    """The concepts of the ready-made titler, with their embeddings and priors."""
    return restore_titler(Origin.find(ready_made.BUNDLE, "titles")).captioner.scorer


def _captioner(
    config: TitleConfig, width: int, vocabulary: Vocabulary, concepts: Sequence[Concept], dtype: str
) -> Captioner:
    keras.utils.set_random_seed(config.seed)
    settings = config.captioner
    options: dict[str, Any] = {
        "feature_width": width,
        "embedding_size": settings.embedding_size,
        "hidden_size": settings.hidden_size,
        "dropout": settings.dropout,
        "feature_dropout": settings.feature_dropout,
        "dtype": dtype,
    }
    if settings.name == "s2vt":
        return S2VT(vocabulary_size=len(vocabulary), **options)
    options["attention_size"] = settings.attention_size
    if settings.name == "hinted":
        scorer = build_scorer(config.concepts, concepts, width)
        return HintedCaptioner(scorer, vocabulary, **options)
    return SoftAttention(vocabulary_size=len(vocabulary), **options)


def _detector(config: TitleConfig, width: int, dtype: str) -> HighlightDetector:
    keras.utils.set_random_seed(config.seed)
    return HighlightDetector(
        feature_width=width,
        hidden_size=config.detector.hidden_size,
        dropout=config.detector.dropout,
        feature_dropout=config.detector.feature_dropout,
        dtype=dtype,
    )
