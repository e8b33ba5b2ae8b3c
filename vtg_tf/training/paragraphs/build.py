"""From a config to the networks."""

import functools
from collections.abc import Sequence
from typing import Any

import keras

from vtg_tf.data.dataset import Dataset
from vtg_tf.models.concepts.ngrams import Phrasebook
from vtg_tf.models.concepts.support import WordSupport
from vtg_tf.models.paragraphs import baselines
from vtg_tf.models.paragraphs.att2in import Att2in
from vtg_tf.models.paragraphs.describer import Describer, MoveForwardAndTell
from vtg_tf.models.paragraphs.grounded import GroundedDescriber
from vtg_tf.models.paragraphs.hierarchical import HierarchicalRNN
from vtg_tf.models.paragraphs.hinted import HintedAtt2in
from vtg_tf.models.paragraphs.localizer import EventLocalizer
from vtg_tf.models.paragraphs.own_sentences import OwnSentences
from vtg_tf.models.paragraphs.scenes import SceneLocalizer
from vtg_tf.models.paragraphs.selector import EventSelector
from vtg_tf.models.paragraphs.sighting import Sighter
from vtg_tf.text.concepts import Concept
from vtg_tf.text.vocabulary import Vocabulary
from vtg_tf.training.concepts.stage import build_finder, build_scorer
from vtg_tf.training.config.decoder import build_decoder
from vtg_tf.training.paragraphs.config import ParagraphConfig
from vtg_tf.training.runs.run import DataRecord

HIERARCHICAL_RNN = "topics"  # The method's name as runs and exports store it.


class Networks:
    """Builds untrained networks, whose weights depend on `config.seed` alone.

    The describers that it builds share one `localizer` and one `captioner`. Only a hinted captioner
    takes `concepts`.
    """

    def __init__(
        self,
        config: ParagraphConfig,
        data: Dataset | DataRecord,
        vocabulary: Vocabulary,
        dtype: str = "float32",
        concepts: Sequence[Concept] = (),
    ) -> None:
        self._config, self._data, self._dtype = config, data, dtype
        self.vocabulary, self.concepts = vocabulary, concepts
        self.decoder = build_decoder(config, vocabulary, max_words=config.captioner.max_words)

    @functools.cached_property
    def localizer(self) -> EventLocalizer | SceneLocalizer:
        if "find_scenes" in self._config.stages:
            return SceneLocalizer(rate=self._data.rate, **self._config.scenes.as_dict())
        settings = self._config.localizer
        return EventLocalizer(
            hidden_size=settings.hidden_size,
            rows_per_snippet=max(1, round(settings.snippet_seconds * self._data.rate)),
            max_candidates=settings.max_candidates,
            dropout=settings.dropout,
            **self._common(settings.feature_dropout),
        )

    @functools.cached_property
    def captioner(self) -> Att2in:
        if not self._config.captioner.hinted:
            return self._att2in()
        scorer = build_scorer(self._config.concepts, self.concepts, self._data.width)
        return HintedAtt2in(scorer, self.vocabulary, **self._captioner_options())

    def describer(self, method: str) -> Describer:
        """The describer that finds its events by `method`."""
        if method == HIERARCHICAL_RNN:
            settings = self._config.hierarchy
            return HierarchicalRNN(
                self._att2in(),
                self.decoder,
                hidden_size=settings.hidden_size,
                max_clips=settings.max_clips,
                max_sentences=settings.max_sentences,
                guided=settings.guided,
                dtype=self._dtype,
            )
        if method == "true_events":
            return Describer(self.captioner, self.decoder)
        if method == "equal_parts":
            return baselines.SentenceConcat(self.captioner, self.decoder)
        parts = (self.captioner, self.decoder, self.localizer)
        if method == "true_selection":
            return Describer(*parts)
        if method == "selector":
            return MoveForwardAndTell(*parts, selector=self._selector())
        if method == "grounded":
            return GroundedDescriber(*parts, selector=self._selector(), **self._grounding())
        if method == "summary":
            return baselines.SemanticSum(*parts, topics=self._config.lsa_topics)
        dense = {"candidates": baselines.DenseCaption, "nms": baselines.DenseCaptionNMS}
        return dense[method](*parts)

    def _att2in(self) -> Att2in:
        return Att2in(vocabulary_size=len(self.vocabulary), **self._captioner_options())

    def _captioner_options(self) -> dict[str, Any]:
        settings = self._config.captioner
        return {
            "embedding_size": settings.embedding_size,
            "hidden_size": settings.hidden_size,
            "attention_size": settings.attention_size,
            "subregions": settings.subregions,
            "dropout": settings.dropout,
            **self._common(settings.feature_dropout),
        }

    def _selector(self) -> EventSelector:
        settings = self._config.selector
        selector = EventSelector(
            caption_size=self._config.captioner.hidden_size,
            hidden_size=settings.hidden_size,
            inputs=[*settings.inputs, *(["confidence"] if settings.use_confidence else [])],
            use_overlaps=settings.use_overlaps,
            range_size=settings.range_size,
            **self._common(settings.feature_dropout),
        )
        selector.threshold.assign(settings.threshold)
        return selector

    def _grounding(self) -> dict[str, Any]:
        settings, scorer = self._config.grounding, self.captioner.scorer
        length = self.decoder.max_words
        sure = {"sure": settings.person_threshold, "sure_place": settings.setting_threshold}
        return {
            "sighter": Sighter(
                finder=build_finder(self._config.subject, scorer),
                rate=self._data.rate,
                context_weight=settings.context_weight,
                least=settings.concept_threshold,
                least_setting=settings.setting_threshold,
            ),
            "support": WordSupport(scorer, self.vocabulary, least=settings.word_threshold, **sure),
            "phrasebook": Phrasebook(self.vocabulary, size=settings.max_phrases),
            "own_sentences": OwnSentences(self.concepts, self.vocabulary, length=length, **sure),
            "least_fluency": settings.fluency_threshold,
        }

    def _common(self, feature_dropout: float) -> dict[str, Any]:
        """What every network takes. It also seeds the one that is about to be built."""
        keras.utils.set_random_seed(self._config.seed)
        width, dtype = self._data.width, self._dtype
        return {"feature_width": width, "feature_dropout": feature_dropout, "dtype": dtype}
