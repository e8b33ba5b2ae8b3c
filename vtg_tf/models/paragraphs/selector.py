"""The event selection network (Xiong et al., equations 1 and 2)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from vtg_tf.decoding.step import any_batch, hold_finished
from vtg_tf.models.layers.cells import LSTMCell, LSTMState
from vtg_tf.models.layers.core import dense, setting
from vtg_tf.models.layers.packing import Packing
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.models.layers.projection import FeatureProjection
from vtg_tf.models.network import Network
from vtg_tf.models.paragraphs.events import Candidates, Events
from vtg_tf.models.paragraphs.look_ahead import next_event
from vtg_tf.models.paragraphs.narration import Move, MoveForward, Narration

INPUTS = ("visual", "range", "caption", "confidence")


class _Search(NamedTuple):
    """Videos on their way to their next selected candidate."""

    position: tf.Tensor  # int32 [batch]: the next candidate to look at
    state: LSTMState
    found: tf.Tensor  # bool [batch]
    best: tf.Tensor  # int32 [batch]: the likeliest candidate that this search has seen
    best_probability: tf.Tensor  # [batch]


class EventSelector(Network):
    """An LSTM over the candidates, in time order, that says which ones to tell.

    Args:
        feature_width: The width of the backbone's features.
        caption_size: The width of the caption network's state.
        hidden_size: The width of its own state, and of the projected visual feature.
        inputs: Some of `INPUTS`. The last, the localiser's confidence, is not in the paper.
        use_overlaps: Whether it is also told how far a candidate overlaps the last event told, and
            how likely it is beside those that it overlaps. Neither is in the paper.
        look_ahead: Whether it weighs all the candidates ahead before each move, as in `next_event`,
            in place of equation 2.
        range_size: The length of the range mask: the paper's L.
        feature_dropout: On the backbone's features.

    Attributes:
        threshold: The paper's delta. With `look_ahead`, what the probability that an event is left
            untold must pass. It is saved with the weights.
        max_events: With `look_ahead`, the most events that it tells, if not 0. It is saved too.
    """

    def __init__(
        self,
        *,
        feature_width: int,
        caption_size: int,
        hidden_size: int = 512,
        inputs: Sequence[str] = INPUTS[:3],
        use_overlaps: bool = False,
        look_ahead: bool = False,
        range_size: int = 100,
        feature_dropout: float = 0.0,
        **options: Any,
    ) -> None:
        super().__init__(autocast=False, **options)
        policy = self.dtype_policy
        self._used = tuple(float(name in inputs) for name in INPUTS)
        self.range_size, self.caption_size = range_size, caption_size
        self.projection = FeatureProjection(
            feature_width, hidden_size, dropout=feature_dropout, dtype=policy
        )
        gates = {"outputs": 4 * hidden_size, "use_bias": False, "dtype": policy}
        self.candidate_projection = dense(hidden_size + range_size, **gates)
        self.confidence_projection = dense(2, **gates, kernel_initializer="lecun_normal")
        self.caption_projection = dense(caption_size, **gates)
        self.use_overlaps, self.look_ahead = use_overlaps, look_ahead
        if use_overlaps:
            self.rival_projection = dense(3, **gates, kernel_initializer="lecun_normal")
            self.retold_projection = dense(2, **gates, kernel_initializer="lecun_normal")
        self.lstm = LSTMCell(hidden_size, dtype=policy)
        self.classifier = dense(hidden_size, 1, dtype=policy)
        self.threshold = setting(self, "threshold", 0.3)
        if look_ahead:
            self.max_events = setting(self, "max_events", 0.0)
        self.built = True

    def call(
        self,
        rows: tf.Tensor,
        num_rows: tf.Tensor,
        candidates: Candidates,
        narration: Narration,
        training: bool = False,
    ) -> tf.Tensor:
        """float32 logits `[batch, candidates]`, each given what `narration` had said by then."""
        events = candidates.events
        time = tf.shape(events.spans)[1]
        told = narration.story.events.mask()[:, None]
        before = told & (narration.positions[:, None] <= tf.range(time)[:, None])
        captions = tf.pad(narration.captions, [[0, 0], [1, 0], [0, 0]])
        last_told = tf.math.count_nonzero(before, axis=2, dtype=tf.int32)
        gates = self._gates(rows, num_rows, candidates, training)
        gates += tf.gather(self._caption_gates(captions), last_told, batch_dims=1)
        ends = tf.pad(narration.story.events.spans[..., 1], [[0, 0], [1, 0]])
        gates = self._add_retold(gates, events.spans, tf.gather(ends, last_told, batch_dims=1))

        packing = Packing(events.count)
        return packing.unpack(self._logit(self.lstm.run(packing, packing.pack(gates))), time)

    def moves(
        self,
        rows: tf.Tensor,
        num_rows: tf.Tensor,
        candidates: Candidates,
        needed: tf.Tensor | None = None,
    ) -> tuple[Move, MoveForward]:
        """The first move, and the way to each next one, for `narrate`.

        A video in which nothing passes the threshold is given its best candidate.
        Candidates that are `needed`, bool `[batch, candidates]`, are always selected.
        """
        first, move_forward = self._search(rows, num_rows, candidates, needed)
        return first._replace(found=tf.ones_like(first.found)), move_forward

    def falls_back(self, rows: tf.Tensor, num_rows: tf.Tensor, candidates: Candidates) -> tf.Tensor:
        """bool `[batch]`: the videos in which nothing passes the threshold."""
        return ~self._search(rows, num_rows, candidates)[0].found

    def _search(
        self,
        rows: tf.Tensor,
        num_rows: tf.Tensor,
        candidates: Candidates,
        needed: tf.Tensor | None = None,
    ) -> tuple[Move, MoveForward]:
        rule = self._best_ahead if self.look_ahead else self._first_to_pass
        gates = self._gates(rows, num_rows, candidates, training=False)
        move_forward = rule(gates, candidates.events, needed)
        batch = tf.size(candidates.events.count)
        nothing_said = tf.zeros([batch, self.caption_size], self.compute_dtype)
        everyone, nowhere = tf.ones([batch], tf.bool), tf.zeros([batch, 2], tf.int32)
        state = self.lstm.initial_state(batch)
        outset = Move(everyone, nowhere, nowhere[:, 0], (state, tf.zeros([batch])))
        return move_forward(outset, nothing_said), move_forward

    def _best_ahead(
        self, gates: tf.Tensor, events: Events, needed: tf.Tensor | None
    ) -> MoveForward:
        lstm, limit = self.lstm.bind(), self.max_events.value if needed is None else 0.0

        def advance(state: LSTMState, step: tuple[tf.Tensor, tf.Tensor]) -> LSTMState:
            inputs, is_ahead = step
            return hold_finished(~is_ahead, state, lstm(state, inputs))

        def move_from(last: Move, caption: tf.Tensor) -> Move:
            state, told = last.state
            ahead = events.mask() & (tf.range(tf.shape(gates)[1]) >= last.position[:, None])
            inputs = gates + self._caption_gates(caption)[:, None]
            inputs = self._add_retold(inputs, events.spans, last.span[:, 1:])
            states = tf.scan(advance, (_swap(inputs), tf.transpose(ahead)), state)
            states = tf.nest.map_structure(_swap, states)
            probabilities = tf.sigmoid(self._logit(states.output))
            if needed is not None:
                probabilities = tf.where(needed, 1.0, probabilities)
            probabilities = tf.where(ahead, probabilities, 0.0)
            untold, best = next_event(
                probabilities, events.spans, is_last=tf.equal(told + 1, limit)
            )
            span, state = tf.nest.map_structure(
                lambda x: tf.gather(x, best, batch_dims=1), (events.spans, states)
            )
            may_go_on = last.found & (tf.equal(limit, 0) | (told < limit))
            return Move(may_go_on & (untold > self.threshold), span, best + 1, (state, told + 1))

        return move_from

    def _first_to_pass(
        self, gates: tf.Tensor, events: Events, needed: tf.Tensor | None
    ) -> MoveForward:
        lstm = self.lstm.bind()

        def idle(search: _Search) -> tf.Tensor:
            return search.found | (search.position >= events.count)

        def search_from(last: Move, caption: tf.Tensor) -> Move:
            caption_gates = self._caption_gates(caption)

            def look(search: _Search) -> list[_Search]:
                here = tf.minimum(search.position, events.count - 1)
                known, span = (tf.gather(x, here, batch_dims=1) for x in (gates, events.spans))
                inputs = self._add_retold(known + caption_gates, span, last.span[:, 1])
                state = lstm(search.state, inputs)
                probability = tf.sigmoid(self._logit(state.output))  # Equation 2.
                if needed is not None:
                    probability = tf.where(tf.gather(needed, here, batch_dims=1), 1.0, probability)
                moved = _Search(
                    search.position + 1,
                    state,
                    probability > self.threshold,
                    tf.where(probability > search.best_probability, here, search.best),
                    tf.maximum(probability, search.best_probability),
                )
                return [hold_finished(idle(search), search, moved)]

            zeros = tf.zeros_like(last.position)
            state, told = last.state
            start = _Search(last.position, state, zeros > 0, zeros, tf.cast(zeros, tf.float32))
            [search] = tf.while_loop(
                lambda search: ~tf.reduce_all(idle(search)),
                look,
                [start],
                shape_invariants=[any_batch(start)],
            )
            span = tf.gather(events.spans, search.best, batch_dims=1)
            return Move(search.found, span, search.position, (search.state, told + 1))

        return search_from

    def _gates(
        self, rows: tf.Tensor, num_rows: tf.Tensor, candidates: Candidates, training: bool
    ) -> tf.Tensor:
        """`[batch, candidates, 4 * hidden_size]`: the inputs that are known beforehand."""
        events = candidates.events
        use_visual, use_range, _, use_confidence = self._used
        projected = self.projection(Clips(rows, num_rows), training=training).values
        visual = events.pool(projected, 1).values[:, 0]
        lengths = tf.gather(num_rows, events.videos())
        mask = tf.cast(
            range_mask(events.real(events.spans), lengths, self.range_size), visual.dtype
        )
        confidence = events.real(candidates.confidence)
        confidence = tf.stack([confidence, tf.math.log(confidence + 1e-4) / 4 + 1], axis=1)
        gates = self.candidate_projection(tf.concat([use_visual * visual, use_range * mask], 1))
        gates += self.confidence_projection(use_confidence * confidence)
        if self.use_overlaps:
            gates += self.rival_projection(events.real(standing(candidates)))
        return events.padded(gates)

    def _add_retold(self, gates: tf.Tensor, spans: tf.Tensor, told_until: tf.Tensor) -> tf.Tensor:
        """Adds whether, and by what share, `spans` `[..., 2]` start before `told_until`."""
        if not self.use_overlaps:
            return gates
        start, end = spans[..., 0], spans[..., 1]
        retold = tf.cast(tf.maximum(tf.minimum(told_until, end) - start, 0), tf.float32)
        share = retold / tf.cast(tf.maximum(end - start, 1), tf.float32)
        return gates + self.retold_projection(tf.stack([tf.sign(share), share], axis=-1))

    def _caption_gates(self, captions: tf.Tensor) -> tf.Tensor:
        return self.caption_projection(self._used[INPUTS.index("caption")] * captions)

    def _logit(self, outputs: tf.Tensor) -> tf.Tensor:
        return tf.cast(self.classifier(outputs)[..., 0], tf.float32)


def _swap(steps: tf.Tensor) -> tf.Tensor:
    """From batch-major to time-major, or back."""
    return tf.transpose(steps, [1, 0, 2])


def standing(candidates: Candidates) -> tf.Tensor:
    """`[batch, candidates, 3]`: how each one's confidence compares with the others'.

    That is its share of the highest among those that it overlaps, whether it is that highest, and
    its share of the video's highest.
    """
    events = candidates.events
    start, end = events.spans[..., 0], events.spans[..., 1]
    confidence = tf.where(events.mask(), candidates.confidence + 1e-9, 1e-9)
    overlaps = (start[:, :, None] < end[:, None]) & (start[:, None] < end[:, :, None])
    rival = tf.reduce_max(tf.where(overlaps, confidence[:, None], 1e-9), axis=2)
    best = tf.reduce_max(confidence, axis=1, keepdims=True)
    leads = tf.cast(confidence >= rival, tf.float32)
    return tf.stack([confidence / rival, leads, confidence / best], axis=2)


def range_mask(spans: tf.Tensor, num_rows: tf.Tensor, size: int) -> tf.Tensor:
    """bool `[n, size]`: which of a video's `size` equal parts each of `spans` `[n, 2]` touches."""
    edges = tf.range(size + 1) * num_rows[:, None]
    return (edges[:, 1:] > spans[:, :1] * size) & (edges[:, :-1] < spans[:, 1:] * size)
