"""A whole captioner in one file: a GRU that starts from the mean of the video's clips.

vtg train --variant=hl --captioner=examples/captioner.py:Example
"""

from typing import Any

import keras
import tensorflow as tf

from vtg_tf.models import Clips, StepCaptioner

State = dict[str, tf.Tensor]


class Example(StepCaptioner):
    """Reads the mean clip again beside every word."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.start = keras.layers.Dense(self.hidden_size, activation="tanh")
        self.cell = keras.layers.GRUCell(self.hidden_size)

    def first_state(self, clips: Clips) -> State:
        total = tf.reduce_sum(clips.values, axis=1)  # The padding is zeros.
        video = total / tf.cast(clips.count, total.dtype)[:, None]
        return {"video": video, "memory": self.start(video)}

    def step(self, words: tf.Tensor, state: State, training: bool) -> tuple[tf.Tensor, State]:
        inputs = tf.concat([words, state["video"]], axis=1)
        output, [memory] = self.cell(inputs, [state["memory"]], training=training)
        return output, {**state, "memory": memory}
