"""The contract for a captioner of your own: a first state, and a step."""

import functools
import inspect
from typing import Any

import keras
import tensorflow as tf

from vtg_tf.decoding.step import State
from vtg_tf.models.captioner import Captioner
from vtg_tf.models.layers.packing import Recurrence
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.models.layers.projection import FeatureProjection


class StepCaptioner(Captioner):
    """Subclass it with `first_state` and `step`. Everything else is done around those two.

    The base class standardises the clips and projects them, embeds the words, and predicts the
    next word from what `step` returns. Equation 4, SCST, every decoder and the export follow.

    A subclass makes its Keras layers in its constructor. They take this model's dtype policy, and
    are built by a trial of both methods, which also checks the contract.

    Args:
        embedding_size: The width of projected clips and of word embeddings.
        hidden_size: The width of what `step` returns. See `Captioner` for the rest.
    """

    def __init__(
        self, *, embedding_size: int = 512, hidden_size: int = 512, **options: Any
    ) -> None:
        super().__init__(
            embedding_size=embedding_size, hidden_size=hidden_size, num_gates=0, **options
        )
        self.embedding_size, self.hidden_size = embedding_size, hidden_size

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        construct = cls.__init__

        @functools.wraps(construct)
        def construct_and_try(self: StepCaptioner, *values: Any, **named: Any) -> None:
            before = keras.config.dtype_policy()
            keras.config.set_dtype_policy(named.get("dtype") or before)
            try:
                construct(self, *values, **named)
            finally:
                keras.config.set_dtype_policy(before)
            if type(self) is cls:
                with keras.name_scope("captioner"):  # No exported name may begin with "_".
                    self._try_out()

        vars(construct_and_try)["__signature__"] = inspect.signature(construct)  # Keras reads it.
        cls.__init__ = construct_and_try  # type: ignore[method-assign]

    def first_state(self, clips: Clips) -> State:
        """The state before the first word. Put in it all that later steps need of the video.

        Args:
            clips: `values` is `[n, clips, embedding_size]`, with zeros after each `count`.

        Returns:
            A tensor, or any nest of tuples and dicts of them. Each has `n` on its first axis.
        """
        raise NotImplementedError(f"{type(self).__name__} must define first_state.")

    def step(self, words: tf.Tensor, state: State, training: bool) -> tuple[tf.Tensor, State]:
        """Reads one word of each sentence. Rows come and go between steps, so keep them apart.

        Args:
            words: `[n, embedding_size]`: the previous words, or the start token.
            state: From `first_state`, or from the step before.
            training: Whether dropout should be on.

        Returns:
            `[n, hidden_size]`, from which the next word is predicted, and the next state. That
            has the structure and the shapes of `state`.
        """
        raise NotImplementedError(f"{type(self).__name__} must define step.")

    def encode(self, projected: Clips) -> tuple[State, tuple[()]]:
        return self.first_state(projected), ()

    def recurrence(self, training: bool = False) -> Recurrence:
        def advance(words: tf.Tensor, state: State, _: Any) -> tuple[State, tf.Tensor]:
            output, after = self.step(words, state, training)
            after = [
                tf.ensure_shape(tf.cast(new, old.dtype), [None, *old.shape[1:]])
                for old, new in zip(*map(tf.nest.flatten, (state, after)), strict=True)
            ]
            output = tf.ensure_shape(output, [None, self.hidden_size])
            return tf.nest.pack_sequence_as(state, after), tf.cast(output, self.compute_dtype)

        return advance

    def read_out(self, words: tf.Tensor, outputs: tf.Tensor) -> tf.Tensor:
        return outputs

    def _recurrence_for(self, training: bool) -> Recurrence:
        return self.recurrence(training)

    def _try_out(self) -> None:
        """Raises a `ValueError` that says how the contract is broken, if it is."""
        has_its_own = isinstance(self.projection, FeatureProjection) and self.classifier.built
        if not (has_its_own and isinstance(self.embeddings, keras.Variable)):
            raise ValueError("projection, embeddings and classifier are taken. Use other names.")
        batch, clips = 3, 5
        values = tf.zeros([batch, clips, self.embedding_size], self.compute_dtype)
        state = self.first_state(Clips(values, tf.constant([clips, 1, 2])))
        before = _shapes(state)
        if not before or any(shape[:1] != [batch] for shape in before):
            raise ValueError(
                f"first_state must return tensors that each have a row for every video. For "
                f"{batch} videos, their shapes are {before}."
            )
        returned = self.step(values[:, 0], state, False)
        if not isinstance(returned, tuple | list) or len(returned) != 2:
            raise ValueError("step must return two things: its output, and the next state.")
        if (shapes := _shapes(returned[0])) != [[batch, self.hidden_size]]:
            raise ValueError(
                f"step's output must have the shape {[batch, self.hidden_size]} for {batch} "
                f"videos, since hidden_size is {self.hidden_size}. It has {shapes}."
            )
        if (after := _shapes(returned[1])) != before:
            raise ValueError(f"step must keep the state's shapes, {before}. It returned {after}.")


def _shapes(nest: Any) -> list[list[int]]:
    return [list(getattr(leaf, "shape", ())) for leaf in tf.nest.flatten(nest)]
