"""Move Forward and Tell, held to what the frames are seen to show."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from vtg_tf.decoding import rules
from vtg_tf.decoding.step import IMPOSSIBLE, Decoded
from vtg_tf.grounded.networks.covering import covering
from vtg_tf.grounded.networks.hinted import HintedAtt2in
from vtg_tf.grounded.networks.ngrams import Phrasebook
from vtg_tf.grounded.networks.own_sentences import OwnSentences
from vtg_tf.grounded.networks.scene_scorer import SceneConcepts, SceneScorer
from vtg_tf.grounded.networks.scenes import SceneLocalizer
from vtg_tf.grounded.networks.support import WordSupport
from vtg_tf.models.layers.cells import LSTMState
from vtg_tf.models.layers.pooling import Clips, pool_spans
from vtg_tf.models.paragraphs.describer import MoveForwardAndTell
from vtg_tf.models.paragraphs.events import Candidates, Events, Story
from vtg_tf.models.paragraphs.narration import Move, narrate, pad_to
from vtg_tf.models.serialization import RENAMED
from vtg_tf.text.concepts import Role
from vtg_tf.text.vocabulary import END, PAD

RENAMED.update(
    {
        "vtg_tf>Sighter": "vtg_tf>SceneScorer",
        "sighter": "scene_scorer",
        "sure_place": "sure_setting",
    }
)

_BEAM, _LENGTH_PENALTY = 32, 2.0
_FEWEST_WORDS = 5
_FADE_SECONDS = 10.0  # A shorter blank, or a shorter scene with only a setting, is not told.
# A sentence's merit is the number of new things that it says, with these corrections.
_SIDE_WORD = 0.6  # What a new word counts for that the concept's own sentence lacks.
_FLUENCY = 0.15  # The weight of the caption network's log-probability.
_WORD = 0.3  # What each word adds, or that would favour the shortest.
_OWN_GAIN = 0.5  # What a concept's own sentence gets instead.
_NEVER = -200.0


class GroundedStory(NamedTuple):
    """Paragraphs, and each one's `confidence` `[batch]`, which is 0 for a blank video."""

    story: Story
    confidence: tf.Tensor


class GroundedDescriber(MoveForwardAndTell):
    """Tells scenes in words that their concepts support. Its events cover the video.

    Each concept is told once, at its first scene. A subject is always selected, and the selector
    decides on the rest. The caption network offers a beam of sentences, and the concept offers
    its own. The one that says most that is new is taken. A scene of which nothing is said, or
    nothing is sure, joins the event before it.

    Args:
        scene_scorer: Scores the concepts in each scene, with the hinted captioner's scorer.
        support: Says which words those bear out.
        phrasebook: Says which runs of words the network may write.
        own_sentences: Words the concepts.
        least_fluency: The lowest mean probability that the network's words may have.

    See `MoveForwardAndTell` for the rest.
    """

    localizer: SceneLocalizer

    def __init__(
        self,
        *parts: Any,
        scene_scorer: SceneScorer,
        support: WordSupport,
        phrasebook: Phrasebook,
        own_sentences: OwnSentences,
        least_fluency: float,
        **options: Any,
    ) -> None:
        super().__init__(*parts, **options)
        self.scene_scorer, self.support, self.own_sentences = scene_scorer, support, own_sentences
        self.phrasebook, self._least_fluency = phrasebook, least_fluency

    def tell(self, rows: tf.Tensor, num_rows: tf.Tensor, candidates: Candidates) -> Story:
        return self.ground(rows, num_rows, candidates).story

    def ground(self, rows: tf.Tensor, num_rows: tf.Tensor, scenes: Candidates) -> GroundedStory:
        """`tell`, with the confidence in each video's subject."""
        events = scenes.events
        shown, confidence = self.scene_scorer(rows, events)
        is_sure = events.padded(shown.is_sure)
        is_slight = events.padded(self._have(shown.concept, Role.BLANK, Role.SETTING))
        lasts = events.spans[..., 1] - events.spans[..., 0] >= round(
            _FADE_SECONDS * self.scene_scorer.rate
        )
        worthy = is_sure & (lasts | ~is_slight)
        worthy |= is_sure & ~tf.reduce_any(worthy, axis=1, keepdims=True)
        scenes, shown = _kept(scenes, shown, worthy)
        firsts = _kept(scenes, shown, self._is_news(scenes.events, shown.concept))
        story = self._tell_scenes(rows, num_rows, *firsts)
        return GroundedStory(covering(story, scenes.events, shown, num_rows), confidence)

    def _is_news(self, scenes: Events, concept: tf.Tensor) -> tf.Tensor:
        """bool `[batch, scenes]`: whether no other scene tells its concept.

        An earlier one with the same or a narrower concept does, as does a narrower one that is
        seen for longer.
        """
        scorer = self.captioner.scorer
        lineage = scorer.with_descendants(tf.one_hot(concept, len(scorer.concepts)))
        concept, order = scenes.padded(concept), tf.range(tf.shape(scenes.spans)[1])
        # [batch, the other scene, this scene]
        tells_it = tf.gather(scenes.padded(lineage), concept, axis=2, batch_dims=1) > 0
        lengths = tf.where(scenes.mask(), scenes.spans[..., 1] - scenes.spans[..., 0], 0)
        is_same = concept[..., None] == concept[:, None]
        totals = tf.reduce_sum(tf.where(is_same, lengths[:, None], 0), axis=2)
        goes_first = (order[:, None] < order) | (totals[..., None] > totals[:, None])
        return ~tf.reduce_any(tells_it & goes_first, axis=1)

    def _tell_scenes(
        self, rows: tf.Tensor, num_rows: tf.Tensor, scenes: Candidates, shown: SceneConcepts
    ) -> Story:
        events = scenes.events
        firsts = tf.cumsum(events.count, exclusive=True)

        def write(move: Move, videos: tf.Tensor, state: LSTMState, said: tf.Tensor) -> Decoded:
            is_here = events.spans[..., 0] == move.span[:, :1]
            indices = tf.gather(firsts + tf.argmax(is_here, axis=1, output_type=tf.int32), videos)
            scene = tf.nest.map_structure(lambda x: tf.gather(x, indices), shown)
            spans = tf.gather(move.span, videos)
            clips = pool_spans(rows, spans, self.captioner.subregions, videos=videos)
            beam = self._beam(clips, scene, state, said)
            own = self.own_sentences(scene.concept, scene.shares, self.support.stems)
            written = tf.reshape(
                pad_to(beam.tokens, self.decoder), [-1, _BEAM, self.decoder.max_words]
            )
            offers = self.own_sentences.with_article(tf.concat([written, own], axis=1), said)
            return _best(offers, self._merit(offers, beam, scene, said), beam, state)

        needed = events.padded(self._have(shown.concept, Role.SUBJECT))
        first, onward = self.selector.moves(rows, num_rows, scenes, needed=needed)
        parts = (self.captioner, self.decoder, rows)
        return narrate(*parts, first=first, move_forward=onward, write=write).story

    def _beam(
        self, clips: Clips, scene: SceneConcepts, state: LSTMState, said: tf.Tensor
    ) -> Decoded:
        """The network's sentences for `n` scenes, in `n * _BEAM` rows. It only tells subjects."""
        allowed = self.support(scene.own, scene.shares)
        allowed &= self._have(scene.concept, Role.SUBJECT)[:, None]
        long_enough = rules.at_least(_FEWEST_WORDS, self.captioner.vocabulary_size)
        decoder = dataclasses.replace(
            self.decoder,
            method="beam",
            beam_size=_BEAM,
            length_penalty=_LENGTH_PENALTY,
            keep_all=True,
            further_rules=(rules.none_of(~allowed), long_enough, self.phrasebook.call),
        )
        assert isinstance(self.captioner, HintedAtt2in)
        observed = self.captioner.observe(clips, hints=self.captioner.scorer.hints(scene.shares))
        return self.captioner.decode(observed, decoder, state=state, said=said)

    def _merit(
        self, offers: tf.Tensor, beam: Decoded, scene: SceneConcepts, said: tf.Tensor
    ) -> tf.Tensor:
        """`[n, offers]`, for `offers` `[n, offers, length]`: the `beam`, then the concept's own.

        `said` is `[n, sentences, length]`.
        """
        claims, earlier = (tf.gather(self.support.stems, x) for x in (offers, said))
        is_claim = claims != PAD
        same = (claims[..., None] == claims[:, :, None]) & np.tri(
            self.decoder.max_words, k=-1, dtype=bool
        )
        is_echo = is_claim & tf.reduce_any(same, axis=3)
        was_said = tf.reduce_any(claims[..., None, None] == earlier[:, None, None], axis=[3, 4])
        is_new = is_claim & ~is_echo & ~was_said
        is_own = tf.reduce_any(claims[..., None] == claims[:, None, None, _BEAM + 1], axis=3)
        news = tf.reduce_sum(tf.where(is_new, tf.where(is_own, 1.0, _SIDE_WORD), 0.0), axis=2)

        written = offers[:, :_BEAM]
        log_probability = tf.reshape(beam.log_probability, [-1, _BEAM])
        words = tf.math.count_nonzero(written, axis=2, dtype=tf.float32)
        is_sound = log_probability >= words * tf.math.log(self._least_fluency)
        is_sound &= tf.reduce_any(written == END, axis=2) & ~tf.reduce_any(is_echo[:, :_BEAM], 2)
        is_sound &= self.support.tells_of(scene.concept, written)
        fluent = news[:, :_BEAM] + _WORD * words + _FLUENCY * log_probability
        merits = [tf.where(is_sound, fluent, _NEVER), news[:, _BEAM:] + _OWN_GAIN]
        return tf.where(tf.reduce_any(is_new & is_own, axis=2), tf.concat(merits, axis=1), _NEVER)

    def _have(self, concepts: tf.Tensor, *roles: Role) -> tf.Tensor:
        return tf.gather(self.captioner.scorer.have(*roles), concepts)


def _kept(
    scenes: Candidates, shown: SceneConcepts, wanted: tf.Tensor
) -> tuple[Candidates, SceneConcepts]:
    real = scenes.events.real(wanted)
    return scenes.keep(wanted), tf.nest.map_structure(lambda x: tf.boolean_mask(x, real), shown)


def _best(offers: tf.Tensor, merit: tf.Tensor, beam: Decoded, state: LSTMState) -> Decoded:
    """A sentence, or only `PAD`, for each of `n` scenes."""
    best = tf.argmax(merit, axis=1, output_type=tf.int32)
    speaks = tf.reduce_max(merit, axis=1, keepdims=True) > _NEVER
    # After a concept's own sentence, the network goes on from its likeliest one, if it had any.
    hypothesis = tf.range(tf.size(best)) * _BEAM + tf.where(best < _BEAM, best, 0)
    log_probability = tf.gather(beam.log_probability, hypothesis)
    moves = speaks & (log_probability[:, None] > IMPOSSIBLE / 2)
    state = tf.nest.map_structure(
        lambda old, new: tf.where(moves, tf.gather(new, hypothesis), old), state, beam.state
    )
    tokens = tf.where(speaks, tf.gather(offers, best, batch_dims=1), PAD)
    return Decoded(tokens, log_probability, state)
