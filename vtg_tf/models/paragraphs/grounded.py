"""Move Forward and Tell, held to what the frames are seen to show."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from vtg_tf.decoding.step import Decoded
from vtg_tf.models.concepts.support import WordSupport
from vtg_tf.models.layers import LSTMState
from vtg_tf.models.paragraphs.describer import MoveForwardAndTell
from vtg_tf.models.paragraphs.events import Candidates, Events, Story
from vtg_tf.models.paragraphs.narration import Move, narrate, pad_to
from vtg_tf.models.paragraphs.own_sentences import OwnSentences, Wordings
from vtg_tf.models.paragraphs.sighting import Sighter, Sightings
from vtg_tf.models.pooling import pool_spans
from vtg_tf.text.concepts import Role
from vtg_tf.text.vocabulary import END, PAD

_BEAM = 8
_BLANK_SECONDS = 10.0  # A shorter blank is a fade, and is not told.
# A sentence's merit is the number of new things that it says, with these corrections.
_SIDE_WORD = 0.6  # What a new word counts for that the concept's own sentence lacks.
_FLUENCY = 0.15  # The weight of the caption network's log-probability.
_OWN_COST = 1.0  # What a concept's own sentence pays instead.
_RETOLD, _SILENT, _REFUSED = -10.0, -20.0, -30.0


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
        own_sentences: Words the concepts.
        least_fluency: The lowest mean probability that the network's words may have.

    See `MoveForwardAndTell` for the rest. The localiser must be a `SceneLocalizer`.
    """

    def __init__(
        self,
        *parts: Any,
        sighter: Sighter,
        support: WordSupport,
        own_sentences: OwnSentences,
        least_fluency: float,
        **options: Any,
    ) -> None:
        super().__init__(*parts, **options)
        self.sighter, self.support, self.own_sentences = sighter, support, own_sentences
        self._least_fluency = least_fluency

    def tell(self, rows: tf.Tensor, num_rows: tf.Tensor, candidates: Candidates) -> Story:
        return self.ground(rows, num_rows, candidates).story

    def ground(self, rows: tf.Tensor, num_rows: tf.Tensor, scenes: Candidates) -> GroundedStory:
        """`tell`, with the confidence in each video's subject."""
        seen, confidence = self.sighter(rows, scenes.events)
        is_blank, is_sure = map(scenes.events.padded, (seen.is_blank, seen.is_sure))
        lengths = scenes.events.spans[..., 1] - scenes.events.spans[..., 0]
        worthy = ~is_blank | (lengths >= round(_BLANK_SECONDS * self.sighter.rate))
        worthy |= ~tf.reduce_any(worthy & is_sure, axis=1, keepdims=True)
        kept = scenes.events.real(worthy)
        seen = tf.nest.map_structure(lambda x: tf.boolean_mask(x, kept), seen)
        story = self._tell_scenes(rows, num_rows, scenes.keep(worthy), seen)
        return GroundedStory(_covering(story, num_rows), confidence)

    def _tell_scenes(
        self, rows: tf.Tensor, num_rows: tf.Tensor, scenes: Candidates, seen: Sightings
    ) -> Story:
        is_turn = _turns(*map(scenes.events.padded, (seen.concept, seen.is_sure)))
        firsts = tf.cumsum(scenes.events.count, exclusive=True)

        def write(move: Move, videos: tf.Tensor, state: LSTMState, said: tf.Tensor) -> Decoded:
            is_here = scenes.events.spans[..., 0] == move.span[:, :1]
            places = tf.gather(firsts + tf.argmax(is_here, axis=1, output_type=tf.int32), videos)
            scene, turn = tf.nest.map_structure(
                lambda x: tf.gather(x, places), (seen, scenes.events.real(is_turn))
            )
            spans = tf.gather(move.span, videos)
            clips = pool_spans(rows, spans, self.captioner.subregions, videos=videos)
            hints = self.captioner.scorer.hints(scene.shares)
            return self._write(self.captioner.observe(clips, hints=hints), scene, turn, state, said)

        first, onward = self.selector.moves(rows, num_rows, scenes, needed=is_turn)
        parts = (self.captioner, self.decoder, rows)
        return narrate(*parts, first=first, move_forward=onward, write=write).story

    def _write(
        self, observed: Any, scene: Sightings, is_turn: tf.Tensor, state: LSTMState, said: tf.Tensor
    ) -> Decoded:
        """A sentence, or only `PAD`, for each of `n` scenes. `said` is `[n, sentences, length]`."""
        n, stems, length = tf.size(is_turn), self.support.stems, self.decoder.max_words
        allowed = self.support(scene.own, scene.shares, scene.is_sure & ~is_turn)
        decoder = dataclasses.replace(
            self.decoder, method="beam", beam_size=_BEAM, keep_all=True, refused=~allowed
        )
        beam = self.captioner.decode(observed, decoder, state=state, said=said)
        written = tf.reshape(pad_to(beam.tokens, decoder), [n, _BEAM, length])
        log_probability = tf.reshape(beam.log_probability, [n, _BEAM])
        own = self.own_sentences(scene.concept, scene.shares, stems)
        own = Wordings(*(tf.where(scene.is_sure[:, None], tokens, PAD) for tokens in own))
        retold = tf.where(is_turn[:, None], own.resumed, own.continued)
        offers = tf.concat([written, tf.stack([own.placed, own.plain, retold], axis=1)], axis=1)

        claims = tf.gather(stems, offers)
        same = (claims[..., None] == claims[:, :, None]) & np.tri(length, k=-1, dtype=bool)
        is_echo = (claims != PAD) & tf.reduce_any(same, axis=3)
        is_new = (claims != PAD) & ~is_echo & ~_among(claims, tf.gather(stems, said))
        is_own = _among(claims, tf.gather(stems, own.plain))
        news = tf.reduce_sum(tf.where(is_new, tf.where(is_own, 1.0, _SIDE_WORD), 0.0), axis=2)
        words = tf.math.count_nonzero(written, axis=2, dtype=tf.float32)
        is_sound = log_probability >= words * tf.math.log(self._least_fluency)
        is_sound &= tf.reduce_any(written == END, axis=2) & ~tf.reduce_any(is_echo[:, :_BEAM], 2)
        is_subject = tf.gather(self.captioner.scorer.have(Role.SUBJECT), scene.concept)
        is_sound &= tf.where(scene.is_sure, is_subject, ~scene.is_blank)[:, None]
        is_repeat = tf.reduce_any(tf.reduce_all(offers[:, :, None] == said[:, None], 3), axis=2)
        merit = tf.concat(
            [
                tf.where(is_sound, news[:, :_BEAM] + _FLUENCY * log_probability, _REFUSED),
                news[:, _BEAM:-1] - _OWN_COST,
            ],
            axis=1,
        )
        merit = tf.pad(
            tf.where(news[:, :-1] > 0, merit, _REFUSED), [[0, 0], [0, 1]], constant_values=_RETOLD
        )
        merit = tf.where(is_repeat | (offers[..., 0] == PAD), _REFUSED, merit)

        best = tf.argmax(merit, axis=1, output_type=tf.int32)
        speaks = tf.reduce_max(merit, axis=1, keepdims=True) > _SILENT
        # After a concept's own sentence, the network goes on from its likeliest one.
        hypothesis = tf.range(n) * _BEAM + tf.where(best < _BEAM, best, 0)
        moved = LSTMState(
            *(
                tf.where(speaks, tf.gather(new, hypothesis), old)
                for old, new in zip(state, beam.state, strict=True)
            )
        )
        tokens = tf.where(speaks, tf.gather(offers, best, batch_dims=1), PAD)
        return Decoded(tokens, tf.gather(beam.log_probability, hypothesis), moved)


def _turns(concepts: tf.Tensor, is_sure: tf.Tensor) -> tf.Tensor:
    """bool `[batch, scenes]`: the sure scenes whose concept is not that of the last sure one."""
    sure = tf.ragged.boolean_mask(concepts, is_sure).to_tensor()
    before = tf.cumsum(tf.cast(is_sure, tf.int32), axis=1, exclusive=True)
    last = tf.gather(tf.pad(sure, [[0, 0], [1, 0]], constant_values=-1), before, batch_dims=1)
    return is_sure & (concepts != last)


def _among(values: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
    """bool: which of `values` `[n, a, b]` occur in their own row of `others` `[n, ...]`."""
    others = tf.reshape(others, [tf.shape(values)[0], 1, 1, tf.reduce_prod(tf.shape(others)[1:])])
    return tf.reduce_any(values[..., None] == others, axis=3)


def _covering(story: Story, num_rows: tf.Tensor) -> Story:
    """Without the events of which nothing was said. Each of the rest lasts until the next."""
    told = story.events.mask() & (story.tokens[..., 0] != PAD)
    starts = tf.ragged.boolean_mask(story.events.spans[..., 0], told).to_tensor(-1)
    starts = tf.pad(starts[:, 1:], [[0, 0], [1, 0]])
    ends = tf.pad(starts[:, 1:], [[0, 0], [0, 1]], constant_values=-1)
    spans = tf.stack([starts, tf.where(ends < 0, num_rows[:, None], ends)], axis=2)
    events = Events(tf.maximum(spans, 0), tf.math.count_nonzero(told, axis=1, dtype=tf.int32))
    return Story(events, events.padded(tf.boolean_mask(story.tokens, told)))
