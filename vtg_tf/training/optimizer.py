"""Adam, as one fused kernel for each variable.

Keras 3 spells an update out as a dozen element-wise ops, which on a CPU is a large share of a
recurrent model's step. It also clips before it sums over devices, so two would not match one.
"""

from collections.abc import Sequence

import tensorflow as tf

from vtg_tf.training.config import Schedule

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-8  # TensorFlow's defaults, which the papers use.


class Adam(tf.Module):
    """Adam, with the gradient clipped by its global norm. Create it in the strategy's scope.

    Its settings are variables, so one traced step serves every stage and epoch.
    """

    def __init__(self, weights: Sequence[tf.Variable]) -> None:
        super().__init__()
        self.weights = list(weights)
        self.moments = [[tf.Variable(tf.zeros(w.shape)) for _ in range(2)] for w in self.weights]
        self.learning_rate, self.clip_norm = tf.Variable(0.0), tf.Variable(0.0)

    def reset(self) -> None:
        """Forgets every earlier gradient."""
        for moment in tf.nest.flatten(self.moments):
            moment.assign(tf.zeros(moment.shape))

    def follow(self, schedule: Schedule, epoch: int) -> None:
        """Takes the settings for `epoch`, counted from 0."""
        self.learning_rate.assign(schedule.learning_rate * schedule.learning_rate_decay**epoch)
        self.clip_norm.assign(schedule.clip_norm)

    def apply(self, gradients: Sequence[tf.Tensor], step: tf.Tensor) -> None:
        """Makes update number `step`, counted from 1. Call it on each replica."""
        gradients = [tf.convert_to_tensor(gradient) for gradient in gradients]
        gradients = tf.distribute.get_replica_context().all_reduce("SUM", gradients)
        gradients, _ = tf.clip_by_global_norm(gradients, self.clip_norm)
        step = tf.cast(step, tf.float32)
        for weight, (first, second), gradient in zip(
            self.weights, self.moments, gradients, strict=True
        ):
            tf.raw_ops.ResourceApplyAdam(
                var=weight.handle,
                m=first.handle,
                v=second.handle,
                beta1_power=_BETA_1**step,
                beta2_power=_BETA_2**step,
                lr=self.learning_rate,
                beta1=_BETA_1,
                beta2=_BETA_2,
                epsilon=_EPSILON,
                grad=gradient,
            )
