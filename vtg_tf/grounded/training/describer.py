"""From a config to the networks of a describer that has scenes, hints or grounding."""

from collections.abc import Sequence
from typing import Any

from vtg_tf.grounded.networks.describer import GroundedDescriber
from vtg_tf.grounded.networks.hinted import HintedAtt2in
from vtg_tf.grounded.networks.ngrams import Phrasebook
from vtg_tf.grounded.networks.own_sentences import OwnSentences
from vtg_tf.grounded.networks.scene_scorer import SceneScorer
from vtg_tf.grounded.networks.scenes import SceneLocalizer
from vtg_tf.grounded.networks.support import WordSupport
from vtg_tf.grounded.training.concepts import build_finder, build_scorer
from vtg_tf.models.network import Network
from vtg_tf.models.paragraphs.att2in import Att2in
from vtg_tf.models.paragraphs.describer import Describer
from vtg_tf.text.concepts import Concept
from vtg_tf.training.paragraphs.build import Networks


class GroundedNetworks(Networks):
    """`Networks`, with the method "grounded". Only a hinted captioner takes `concepts`."""

    def __init__(self, *arguments: Any, concepts: Sequence[Concept]) -> None:
        super().__init__(*arguments)
        self.concepts = concepts

    def describer(self, method: str) -> Describer:
        if method != "grounded":
            return super().describer(method)
        parts = (self.captioner, self.decoder, self.localizer)
        return GroundedDescriber(*parts, selector=self._selector(), **self._grounding())

    def _localizer(self) -> Network:
        if "find_scenes" not in self._config.stages:
            return super()._localizer()
        return SceneLocalizer(rate=self._data.rate, **self._config.scenes.as_dict())

    def _captioner(self) -> Att2in:
        if not self._config.captioner.hinted:
            return super()._captioner()
        scorer = build_scorer(self._config.concepts, self.concepts, self._data.width)
        return HintedAtt2in(scorer, self.vocabulary, **self._captioner_options())

    def _grounding(self) -> dict[str, Any]:
        settings, scorer = self._config.grounding, self.captioner.scorer
        length = self.decoder.max_words
        sure = {"sure": settings.person_threshold, "sure_setting": settings.setting_threshold}
        return {
            "scene_scorer": SceneScorer(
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
