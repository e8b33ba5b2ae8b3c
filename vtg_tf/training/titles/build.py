"""From a config to the networks, and from trained networks to the titler that is exported."""

import dataclasses
import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import keras

from vtg_tf.errors import UsageError
from vtg_tf.export import ready_made
from vtg_tf.models.captioner import Captioner
from vtg_tf.models.concepts.scorer import ConceptScorer
from vtg_tf.models.titles.detector import HighlightDetector
from vtg_tf.models.titles.grounded import GroundedTitler
from vtg_tf.models.titles.hinted import HintedCaptioner
from vtg_tf.models.titles.s2vt import S2VT
from vtg_tf.models.titles.soft_attention import SoftAttention
from vtg_tf.models.titles.step_captioner import StepCaptioner
from vtg_tf.models.titles.titler import Titler
from vtg_tf.models.titles.transformer import TransformerCaptioner
from vtg_tf.models.titles.windows import Windows
from vtg_tf.text.concepts import Concept, from_json
from vtg_tf.text.vocabulary import Vocabulary
from vtg_tf.training.concepts.stage import build_finder, build_scorer
from vtg_tf.training.config.decoder import avoiding, build_decoder
from vtg_tf.training.runs import own_code
from vtg_tf.training.runs.origin import Origin
from vtg_tf.training.runs.run import Run
from vtg_tf.training.titles.config import CaptionerConfig, TitleConfig

CAPTIONERS: Mapping[str, type[Captioner]] = {
    "sa": SoftAttention,
    "s2vt": S2VT,
    "hinted": HintedCaptioner,
    "transformer": TransformerCaptioner,
}
"""The package's own. Each has its sizes in a file of that name in configs/captioners."""

_FOR_EVERY_CAPTIONER = ("embedding_size", "hidden_size", "dropout", "feature_dropout")
_FOR_THOSE_THAT_NAME_THEM = ("attention_size", "num_layers", "num_heads", "max_clips", "max_words")
_NEVER = 2.0  # No confidence is as high.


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
        vocabulary=vocabulary,
    )


def blank_titler(origin: Origin) -> Titler:
    """A titler of a trained one's shape, in float32, without its weights."""
    config, name = origin.config, origin.config.captioner.name
    if name not in CAPTIONERS and not own_code.names_a_file(name):
        config = config.replace(
            captioner={"name": "sa"}
        )  # What released runs of any such name are.
    return build_titler(
        config,
        width=origin.data.width,
        vocabulary=origin.vocabulary,
        windows=Windows(**origin.outcome["windows"]),
        with_detector=origin.outcome["detector"] is not None,
        concepts=from_json(origin.outcome.get("concepts", ())),
    )


def load_titler(run: Run) -> Titler:
    """The trained titler of a finished run, in float32."""
    return restore_titler(Origin.of(run))


def restore_titler(origin: Origin) -> Titler:
    """The trained titler of a run or of an export, in float32."""
    titler = blank_titler(origin)
    origin.load_weights(titler, captioner=titler.captioner, detector=titler.detector)
    return titler


def ready_made_scorer() -> ConceptScorer:
    """The concepts of the ready-made titler, with their embeddings and priors."""
    return restore_titler(Origin.find(ready_made.BUNDLE, "titles")).captioner.scorer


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
        vocabulary=vocabulary,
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


def captioner_class(settings: CaptionerConfig) -> type[Captioner]:
    """One of `CAPTIONERS`, or a user's own."""
    if own_code.names_a_file(settings.name):
        return own_code.find(settings.name, settings.digest)
    if settings.name not in CAPTIONERS:
        raise UsageError(
            f"No class goes with the captioner {settings.name}. Name one of "
            f"{', '.join(CAPTIONERS)}, or a class of your own, as --captioner=FILE.py:CLASS."
        )
    return CAPTIONERS[settings.name]


def check_captioner(config: TitleConfig, width: int) -> None:
    """Refuses a captioner that cannot be built, or one of a user's that breaks the contract."""
    if issubclass(captioner_class(config.captioner), StepCaptioner):
        _captioner(config, width, Vocabulary({}), (), "float32")


def _captioner(
    config: TitleConfig, width: int, vocabulary: Vocabulary, concepts: Sequence[Concept], dtype: str
) -> Captioner:
    keras.utils.set_random_seed(config.seed)
    settings = config.captioner
    kind = captioner_class(settings)
    makers = (vars(base)["__init__"] for base in kind.__mro__ if "__init__" in vars(base))
    named = {key for maker in makers for key in inspect.signature(maker).parameters}
    keys = [*_FOR_EVERY_CAPTIONER, *(key for key in _FOR_THOSE_THAT_NAME_THEM if key in named)]
    options = {"feature_width": width, "dtype": dtype, **{key: settings.get(key) for key in keys}}
    if kind is HintedCaptioner:
        scorer = build_scorer(config.concepts, concepts, width)
        return HintedCaptioner(scorer, vocabulary, **options)
    if kind is TransformerCaptioner and settings.hidden_size % settings.num_heads:
        raise UsageError("captioner.num_heads must divide captioner.hidden_size.")
    with own_code.naming_faults(settings.digest):
        return kind(vocabulary_size=len(vocabulary), **options)


def _detector(config: TitleConfig, width: int, dtype: str) -> HighlightDetector:
    keras.utils.set_random_seed(config.seed)
    return HighlightDetector(
        feature_width=width,
        hidden_size=config.detector.hidden_size,
        dropout=config.detector.dropout,
        feature_dropout=config.detector.feature_dropout,
        dtype=dtype,
    )
