"""From a config to the networks."""

import functools
from typing import Any

import keras

from vtg_tf.data.dataset import Dataset
from vtg_tf.models.network import Network
from vtg_tf.models.paragraphs import baselines
from vtg_tf.models.paragraphs.att2in import Att2in
from vtg_tf.models.paragraphs.describer import Describer, MoveForwardAndTell
from vtg_tf.models.paragraphs.hierarchical import HierarchicalRNN
from vtg_tf.models.paragraphs.localizer import EventLocalizer
from vtg_tf.models.paragraphs.selector import EventSelector
from vtg_tf.text.vocabulary import Vocabulary
from vtg_tf.training.config.decoder import build_decoder
from vtg_tf.training.paragraphs.config import ParagraphConfig, looks_ahead
from vtg_tf.training.runs.run import DataRecord

HIERARCHICAL_RNN = "topics"  # The method's name as runs and exports store it.


class Networks:
    """Builds untrained networks, whose weights depend on `config.seed` alone.

    The describers that it builds share one `localizer` and one `captioner`.
    """

    def __init__(
        self,
        config: ParagraphConfig,
        data: Dataset | DataRecord,
        vocabulary: Vocabulary,
        dtype: str = "float32",
    ) -> None:
        self._config, self._data, self._dtype = config, data, dtype
        self.vocabulary = vocabulary
        self.decoder = build_decoder(config, vocabulary, max_words=config.captioner.max_words)

    @functools.cached_property
    def localizer(self) -> Network:
        return self._localizer()

    @functools.cached_property
    def captioner(self) -> Att2in:
        return self._captioner()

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
        if method == "summary":
            return baselines.SemanticSum(*parts, topics=self._config.lsa_topics)
        dense = {"candidates": baselines.DenseCaption, "nms": baselines.DenseCaptionNMS}
        return dense[method](*parts)

    def _localizer(self) -> Network:
        settings = self._config.localizer
        return EventLocalizer(
            hidden_size=settings.hidden_size,
            rows_per_snippet=max(1, round(settings.snippet_seconds * self._data.rate)),
            max_candidates=settings.max_candidates,
            dropout=settings.dropout,
            **self._common(settings.feature_dropout),
        )

    def _captioner(self) -> Att2in:
        return self._att2in()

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
            look_ahead=looks_ahead(settings),
            range_size=settings.range_size,
            **self._common(settings.feature_dropout),
        )
        selector.threshold.assign(settings.threshold)
        return selector

    def _common(self, feature_dropout: float) -> dict[str, Any]:
        """What every network takes. It also seeds the one that is about to be built."""
        keras.utils.set_random_seed(self._config.seed)
        width, dtype = self._data.width, self._dtype
        return {"feature_width": width, "feature_dropout": feature_dropout, "dtype": dtype}
