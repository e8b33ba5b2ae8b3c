"""Move Forward and Tell, held to what the frames are seen to show."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from vtg_tf.decoding import rules
from vtg_tf.decoding.step import IMPOSSIBLE, Decoded
from vtg_tf.models.concepts.support import WordSupport
from vtg_tf.models.layers import LSTMState
from vtg_tf.models.paragraphs.covering import covering
from vtg_tf.models.paragraphs.describer import MoveForwardAndTell
from vtg_tf.models.paragraphs.events import Candidates, Story
from vtg_tf.models.paragraphs.narration import Move, narrate, pad_to
from vtg_tf.models.paragraphs.own_sentences import OwnSentences
from vtg_tf.models.paragraphs.phrasebook import Phrasebook
from vtg_tf.models.paragraphs.sighting import Sighter, Sightings
from vtg_tf.models.pooling import Clips, pool_spans
from vtg_tf.text.concepts import Role
from vtg_tf.text.vocabulary import END, PAD

_BEAM, _LENGTH_PENALTY = 32, 1.0
_FEWEST_WORDS, _FEWEST_CLAIMS = 5, 2
_NOTICED_SECONDS = 10.0  # A shorter blank is a fade, and a shorter return needs no "again".
# A sentence's merit is the number of new things that it says, with these corrections.
_SIDE_WORD = 0.6  # What a new word counts for that the concept's own sentence lacks.
_FLUENCY = 0.15  # The weight of the caption network's log-probability.
_WORD = 0.25  # What each word adds, or that would favour the shortest.
_OWN_COST = 0.0  # What a concept's own sentence pays instead.
_LAST_RESORT, _NEVER = -100.0, -200.0


class GroundedStory(NamedTuple):
    """Paragraphs, and each one's `confidence` `[batch]`, which is 0 for a blank video."""

    story: Story
    confidence: tf.Tensor


class GroundedDescriber(MoveForwardAndTell):
    """Tells scenes in words that their concepts support. Its events cover the video.

    A scene that shows something else than the one before is always told, if that is sure. The
    selector decides on the others. The caption network offers a beam of sentences, and the
    concept offers its own. The one that says most that is new is taken. A scene of which nothing
    is said joins the event before it.

    Args:
        sighter: Scores the concepts in each scene, with the hinted captioner's scorer.
        support: Says which words those bear out.
        phrasebook: Says which runs of words the network may write.
        own_sentences: Words the concepts.
        least_fluency: The lowest mean probability that the network's words may have.

    See `MoveForwardAndTell` for the rest. The localiser must be a `SceneLocalizer`.
    """

    def __init__(
        self,
        *parts: Any,
        sighter: Sighter,
        support: WordSupport,
        phrasebook: Phrasebook,
        own_sentences: OwnSentences,
        least_fluency: float,
        **options: Any,
    ) -> None:
        super().__init__(*parts, **options)
        self.sighter, self.support, self.own_sentences = sighter, support, own_sentences
        self.phrasebook, self._least_fluency = phrasebook, least_fluency

    def tell(self, rows: tf.Tensor, num_rows: tf.Tensor, candidates: Candidates) -> Story:
        return self.ground(rows, num_rows, candidates).story

    def ground(self, rows: tf.Tensor, num_rows: tf.Tensor, scenes: Candidates) -> GroundedStory:
        """`tell`, with the confidence in each video's subject."""
        seen, confidence = self.sighter(rows, scenes.events)
        is_blank, is_sure = map(scenes.events.padded, (seen.is_blank, seen.is_sure))
        lengths = scenes.events.spans[..., 1] - scenes.events.spans[..., 0]
        worthy = ~is_blank | (lengths >= round(_NOTICED_SECONDS * self.sighter.rate))
        worthy |= ~tf.reduce_any(worthy & is_sure, axis=1, keepdims=True)
        kept = scenes.events.real(worthy)
        seen = tf.nest.map_structure(lambda x: tf.boolean_mask(x, kept), seen)
        scenes = scenes.keep(worthy)
        story = self._tell_scenes(rows, num_rows, scenes, seen)
        return GroundedStory(covering(story, scenes.events, seen, num_rows), confidence)

    def _tell_scenes(
        self, rows: tf.Tensor, num_rows: tf.Tensor, scenes: Candidates, seen: Sightings
    ) -> Story:
        events = scenes.events
        is_turn = _turns(*map(events.padded, (seen.concept, seen.is_sure)))
        turn_starts = tf.where(is_turn, events.spans[..., 0], num_rows[:, None])[:, None]
        starts = events.spans[..., :1]
        ends = tf.reduce_min(
            tf.where(turn_starts > starts, turn_starts, num_rows[:, None, None]), 2
        )
        lasts = ends - starts[..., 0] >= round(_NOTICED_SECONDS * self.sighter.rate)
        facts = (seen, events.real(is_turn), events.real(is_turn & lasts))
        firsts = tf.cumsum(events.count, exclusive=True)

        def write(move: Move, videos: tf.Tensor, state: LSTMState, said: tf.Tensor) -> Decoded:
            is_here = events.spans[..., 0] == move.span[:, :1]
            places = tf.gather(firsts + tf.argmax(is_here, axis=1, output_type=tf.int32), videos)
            scene, turn, must_tell = tf.nest.map_structure(lambda x: tf.gather(x, places), facts)
            spans = tf.gather(move.span, videos)
            clips = pool_spans(rows, spans, self.captioner.subregions, videos=videos)
            beam = self._beam(clips, scene, scene.is_sure & ~turn, state, said)
            return self._best(beam, scene, must_tell, state, said)

        first, onward = self.selector.moves(rows, num_rows, scenes, needed=is_turn)
        parts = (self.captioner, self.decoder, rows)
        return narrate(*parts, first=first, move_forward=onward, write=write).story

    def _beam(
        self,
        clips: Clips,
        scene: Sightings,
        is_sequel: tf.Tensor,
        state: LSTMState,
        said: tf.Tensor,
    ) -> Decoded:
        """The network's sentences for `n` scenes, in `n * _BEAM` rows."""
        allowed = self.support(scene.own, scene.shares, is_sequel)
        is_subject = tf.gather(self.captioner.scorer.have(Role.SUBJECT), scene.concept)
        allowed &= tf.where(scene.is_sure, is_subject, ~scene.is_blank)[:, None]
        long_enough = rules.at_least(_FEWEST_WORDS, self.captioner.vocabulary_size)
        decoder = dataclasses.replace(
            self.decoder,
            method="beam",
            beam_size=_BEAM,
            length_penalty=_LENGTH_PENALTY,
            keep_all=True,
            further_rules=(rules.none_of(~allowed), long_enough, self.phrasebook.call),
        )
        observed = self.captioner.observe(clips, hints=self.captioner.scorer.hints(scene.shares))
        return self.captioner.decode(observed, decoder, state=state, said=said)

    def _best(
        self,
        beam: Decoded,
        scene: Sightings,
        must_tell: tf.Tensor,
        state: LSTMState,
        said: tf.Tensor,
    ) -> Decoded:
        """A sentence, or only `PAD`, for each of `n` scenes. `said` is `[n, sentences, length]`."""
        n, stems, length = tf.size(must_tell), self.support.stems, self.decoder.max_words
        written = tf.reshape(pad_to(beam.tokens, self.decoder), [n, _BEAM, length])
        log_probability = tf.reshape(beam.log_probability, [n, _BEAM])
        own = self.own_sentences(scene.concept, scene.shares, stems)
        own_offers = tf.where(scene.is_sure[:, None, None], tf.stack(own, axis=1), PAD)
        offers = tf.concat([written, own_offers], axis=1)

        claims = tf.gather(stems, offers)
        same = (claims[..., None] == claims[:, :, None]) & np.tri(length, k=-1, dtype=bool)
        is_echo = (claims != PAD) & tf.reduce_any(same, axis=3)
        is_new = (claims != PAD) & ~is_echo & ~_among(claims, tf.gather(stems, said))
        is_own = (claims != PAD) & _among(claims, tf.gather(stems, own_offers[:, 1]))
        news = tf.reduce_sum(tf.where(is_new, tf.where(is_own, 1.0, _SIDE_WORD), 0.0), axis=2)

        words = tf.math.count_nonzero(written, axis=2, dtype=tf.float32)
        is_sound = log_probability >= words * tf.math.log(self._least_fluency)
        is_sound &= tf.reduce_any(written == END, axis=2) & ~tf.reduce_any(is_echo[:, :_BEAM], 2)
        # With nothing new, it must still tell of the concept, and not merely reword a sentence.
        is_varied = tf.math.count_nonzero(claims, axis=2) >= _FEWEST_CLAIMS
        is_varied &= ~_says_the_same(claims, tf.gather(stems, said))
        will_do = (news > 0) | (tf.reduce_any(is_own, axis=2) & (is_varied | must_tell[:, None]))
        is_sound &= will_do[:, :_BEAM]
        merits = [
            tf.where(
                is_sound, news[:, :_BEAM] + _WORD * words + _FLUENCY * log_probability, _NEVER
            ),
            tf.where(news[:, _BEAM:-2] > 0, news[:, _BEAM:-2] - _OWN_COST, _NEVER),
            tf.where(must_tell[:, None], [_LAST_RESORT, _LAST_RESORT - 1], _NEVER),
        ]
        is_repeat = tf.reduce_any(tf.reduce_all(offers[:, :, None] == said[:, None], 3), axis=2)
        merit = tf.where(is_repeat, _NEVER, tf.concat(merits, axis=1))

        best = tf.argmax(merit, axis=1, output_type=tf.int32)
        speaks = tf.reduce_max(merit, axis=1, keepdims=True) > _NEVER
        # After a concept's own sentence, the network goes on from its likeliest one, if it had any.
        hypothesis = tf.range(n) * _BEAM + tf.where(best < _BEAM, best, 0)
        moves = speaks & (log_probability[:, :1] > IMPOSSIBLE / 2)
        state = tf.nest.map_structure(
            lambda old, new: tf.where(moves, tf.gather(new, hypothesis), old), state, beam.state
        )
        tokens = tf.where(speaks, tf.gather(offers, best, batch_dims=1), PAD)
        return Decoded(tokens, tf.gather(beam.log_probability, hypothesis), state)


def _turns(concepts: tf.Tensor, is_sure: tf.Tensor) -> tf.Tensor:
    """bool `[batch, scenes]`: the sure scenes whose concept is not that of the last sure one."""
    sure = tf.ragged.boolean_mask(concepts, is_sure).to_tensor()
    before = tf.cumsum(tf.cast(is_sure, tf.int32), axis=1, exclusive=True)
    last = tf.gather(tf.pad(sure, [[0, 0], [1, 0]], constant_values=-1), before, batch_dims=1)
    return is_sure & (concepts != last)


def _says_the_same(claims: tf.Tensor, earlier: tf.Tensor) -> tf.Tensor:
    """bool `[n, a]`: which of `claims` `[n, a, length]` are those of one of `earlier`, in order."""

    def packed(stems: tf.Tensor) -> tf.Tensor:
        order = tf.argsort(tf.cast(stems == PAD, tf.int32), stable=True)
        return tf.gather(stems, order, batch_dims=2)

    same = packed(claims)[:, :, None] == packed(earlier)[:, None]
    return tf.reduce_any(tf.reduce_all(same, axis=3), axis=2)


def _among(values: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
    """bool: which of `values` `[n, a, b]` occur in their own row of `others` `[n, ...]`."""
    others = tf.reshape(others, [tf.shape(values)[0], 1, 1, tf.reduce_prod(tf.shape(others)[1:])])
    return tf.reduce_any(values[..., None] == others, axis=3)
