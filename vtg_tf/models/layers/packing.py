"""Recurrence over sequences of unequal length, with no work on padding.

A packed tensor holds only the real positions of a batch, `[positions, ...]`: every sequence's
first, then every second, and so on, the longest sequence first. Whatever does not depend on the
recurrent state is one large matrix product on that tensor, outside the loop. Inside the loop the
batch shrinks as sequences end, unless the loop is padded for a GPU: see `decoding.layout`.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from vtg_tf.decoding import layout
from vtg_tf.decoding.step import State, any_batch

Recurrence = Callable[[Any, State, Any], tuple[State, Any]]
"""`(inputs, state, memory) -> (next state, outputs)`. Memory is read, never changed."""


class Packing:
    """The order in which a batch's positions are packed.

    >>> packing = Packing(tf.constant([1, 3]))
    >>> packing.pack(tf.constant([[7, 0, 0], [1, 2, 3]])).numpy().tolist()
    [1, 7, 2, 3]

    Args:
        lengths: int32 `[batch]`, each at least 1.
        backwards: Whether each sequence runs from its own end to its start.
    """

    def __init__(self, lengths: tf.Tensor, *, backwards: bool = False) -> None:
        self.batch = tf.size(lengths)
        self.lengths = lengths
        self._order = tf.argsort(lengths, direction="DESCENDING", stable=True)
        alive = tf.transpose(tf.sequence_mask(tf.gather(lengths, self._order)))  # [time, batch]
        self._batch_sizes = tf.reduce_sum(tf.cast(alive, tf.int32), axis=1)
        times, ranks = tf.unstack(tf.cast(tf.where(alive), tf.int32), num=2, axis=1)
        self._rows = tf.gather(self._order, ranks)
        self._steps = tf.stack([times, self._rows], axis=1)
        if backwards:
            times = tf.gather(lengths, self._rows) - 1 - times
        self._positions = tf.stack([self._rows, times], axis=1)

    def pack(self, padded: tf.Tensor) -> tf.Tensor:
        """`[batch, time, ...]` to `[positions, ...]`."""
        return tf.gather_nd(padded, self._positions)

    def unpack(self, packed: tf.Tensor, time: tf.Tensor | int) -> tf.Tensor:
        """`[positions, ...]` to `[batch, time, ...]`, padded with zeros."""
        shape = tf.concat([[self.batch, time], tf.shape(packed)[1:]], axis=0)
        padded = tf.scatter_nd(self._positions, packed, shape)
        return tf.ensure_shape(padded, [None, None, *packed.shape[1:]])

    def total(self, packed: tf.Tensor) -> tf.Tensor:
        """Each sequence's sum: `[positions, ...]` to `[batch, ...]`."""
        return tf.math.unsorted_segment_sum(packed, self._rows, self.batch)

    def last(self, packed: Any) -> Any:
        """Each sequence's last step: a nest of `[positions, ...]` to one of `[batch, ...]`."""
        index = self._index(self.lengths - 1)
        return tf.nest.map_structure(lambda x: tf.gather(x, index), packed)

    def to_steps(self, packed: tf.Tensor) -> tf.Tensor:
        """`[positions, ...]` to `[steps, batch, ...]`. An ended sequence repeats its last step."""
        steps = tf.range(tf.size(self._batch_sizes))[:, None]
        return tf.gather(packed, self._index(tf.minimum(steps, self.lengths - 1)))

    def from_steps(self, steps: tf.Tensor) -> tf.Tensor:
        """The inverse of `to_steps`."""
        return tf.gather_nd(steps, self._steps)

    def scan(self, advance: Recurrence, inputs: Any, state: State, memory: Any = ()) -> Any:
        """Runs `advance` along every sequence.

        Args:
            advance: One step.
            inputs: A nest of `[positions, ...]`.
            state: The first state, a nest of `[batch, ...]`.
            memory: A nest of `[batch, ...]` that every step may read.

        Returns:
            The outputs of `advance`, each `[positions, ...]`.
        """
        if layout.is_padded():
            return self._scan_padded(advance, inputs, state, memory)
        time = tf.size(self._batch_sizes)
        steps = [_step_list(x, time).split(x, self._batch_sizes) for x in tf.nest.flatten(inputs)]

        def inputs_at(t: tf.Tensor | int) -> Any:
            return tf.nest.pack_sequence_as(inputs, [array.read(t) for array in steps])

        # This slice keeps every row, but hides their number from Grappler. Given a static batch,
        # it would take that for the size of every step, and break the gradient.
        order = self._order[: tf.shape(steps[0].read(0))[0]]
        carried = tf.nest.map_structure(lambda x: tf.gather(x, order), (state, memory))

        # The first step runs ahead of the loop, which must be told what its outputs look like.
        state, first = advance(inputs_at(0), *carried)
        written = [_step_list(x, time).write(0, x) for x in tf.nest.flatten(first)]

        def body(t: tf.Tensor, carried: Any, written: list[tf.TensorArray]) -> tuple:
            alive = self._batch_sizes[t]
            state, memory = tf.nest.map_structure(lambda x: _first_rows(x, alive), carried)
            state, outputs = advance(inputs_at(t), state, memory)
            pairs = zip(written, tf.nest.flatten(outputs), strict=True)
            return t + 1, (state, memory), [array.write(t, x) for array, x in pairs]

        carried = (state, carried[1])
        _, _, written = tf.while_loop(
            lambda t, *_: t < time,
            body,
            (tf.constant(1), carried, written),
            shape_invariants=(
                tf.TensorShape([]),
                any_batch(carried),
                [tf.TensorShape(None)] * len(written),
            ),
        )
        return tf.nest.pack_sequence_as(first, [array.concat() for array in written])

    def _scan_padded(self, advance: Recurrence, inputs: Any, state: State, memory: Any) -> Any:
        """Every step has every row. What a sequence computes after its end is never read."""
        time, padded = tf.size(self._batch_sizes), map(self.to_steps, tf.nest.flatten(inputs))
        steps = [_step_list(x[0], time).unstack(x) for x in padded]

        def step(t: tf.Tensor | int, state: State) -> tuple[State, Any]:
            return advance(
                tf.nest.pack_sequence_as(inputs, [x.read(t) for x in steps]), state, memory
            )

        def body(t: tf.Tensor, state: State, written: list[tf.TensorArray]) -> tuple:
            state, outputs = step(t, state)
            pairs = zip(written, tf.nest.flatten(outputs), strict=True)
            return t + 1, state, [array.write(t, x) for array, x in pairs]

        state, first = step(0, state)
        written = [_step_list(x, time).write(0, x) for x in tf.nest.flatten(first)]
        _, _, written = tf.while_loop(
            lambda t, *_: t < time,
            body,
            (tf.constant(1), state, written),
            shape_invariants=(
                tf.TensorShape([]),
                any_batch(state),
                [tf.TensorShape(None)] * len(written),
            ),
        )
        return tf.nest.pack_sequence_as(first, [self.from_steps(x.stack()) for x in written])

    def _index(self, steps: tf.Tensor) -> tf.Tensor:
        """Where in a packed tensor each sequence's `steps` `[..., batch]` are."""
        offsets = tf.cumsum(self._batch_sizes, exclusive=True)
        return tf.gather(offsets, steps) + tf.math.invert_permutation(self._order)


def _first_rows(x: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    """`x[:count]`. The gradient of a split is a plain copy, many times quicker than a slice's."""
    if x.dtype == tf.bool:  # It has no gradient, and a GPU cannot split it.
        return x[:count]
    return tf.ensure_shape(tf.split(x, [count, -1])[0], [None, *x.shape[1:]])


def _step_list(like: tf.Tensor, size: tf.Tensor) -> tf.TensorArray:
    shape = [None, *like.shape[1:]]
    return tf.TensorArray(
        like.dtype, size, element_shape=shape, infer_shape=False, clear_after_read=False
    )
