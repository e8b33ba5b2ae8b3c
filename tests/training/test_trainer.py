import os
import subprocess
import sys

import keras
import numpy as np
import tensorflow as tf

from vtg_tf.training.board import Board
from vtg_tf.training.config import Schedule
from vtg_tf.training.optimizer import Adam, Momentum

TWO_DEVICES = """
import sys
import numpy as np, tensorflow as tf
[cpu] = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
from tests.training.test_titles import configure, train_only, load_titler, toy, Job
from pathlib import Path

folder = Path(sys.argv[1])
dataset, weights = toy.write_dataset(folder), []
for replicas, distribution in enumerate(["one_device", "mirrored"], start=1):
    config = configure(
        "vanilla",
        "captioner.dropout=0,captioner.feature_dropout=0,captioner.train.max_epochs=1",
        f"captioner.train.clip_norm=1,runtime.distribution={distribution},runtime.precision=float32",
    )
    run = train_only(config, folder / distribution, dataset)
    assert Job(config, dataset, run).strategy.num_replicas_in_sync == replicas
    weights.append(load_titler(run).get_weights())
for one, two in zip(*weights):
    np.testing.assert_allclose(one, two, atol=2e-3)
"""


def test_adam_equals_keras_own():
    start, *gradients = np.random.default_rng(0).normal(0, 2, (6, 3, 2)).astype(np.float32)
    ours, theirs = tf.Variable(start), keras.Variable(start)
    adam = Adam([ours])
    adam.follow(Schedule(learning_rate=0.4, learning_rate_decay=0.5, clip_norm=4.0), epoch=2)
    reference = keras.optimizers.Adam(0.1, epsilon=1e-8, global_clipnorm=4.0)
    for step, gradient in enumerate(gradients, start=1):
        adam.apply([gradient], step)
        reference.apply([tf.constant(gradient)], [theirs])
    np.testing.assert_allclose(ours.numpy(), theirs.numpy(), rtol=1e-4)


def test_momentum_equals_keras_sgd_with_an_l2_penalty():
    start, *gradients = np.random.default_rng(0).normal(size=(4, 3)).astype(np.float32)
    ours, theirs = tf.Variable(start), keras.Variable(start)
    momentum, reference = Momentum([ours]), keras.optimizers.SGD(0.1, momentum=0.9)
    momentum.follow(Schedule(learning_rate=0.1), epoch=0)
    for step, gradient in enumerate(gradients, start=1):
        momentum.apply([gradient], step)
        reference.apply([gradient + 0.0005 * theirs.value], [theirs])
    np.testing.assert_allclose(ours.numpy(), theirs.numpy(), rtol=1e-5)


def test_two_devices_match_one_on_the_same_batches(tmp_path):
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(sys.path),
        "CUDA_VISIBLE_DEVICES": "",
    }
    done = subprocess.run(
        [sys.executable, "-c", TWO_DEVICES, tmp_path],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert (tmp_path / "mirrored" / "outcome.json").exists()


def test_users_text_stays_text_in_tensorboard(tmp_path):
    from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
    from tensorboard.plugin_util import markdown_to_safe_html

    Board(tmp_path).table("t", [("a", "b"), ("<b>x</b> | *y*\n![z](http://h/i.png)", "c")], 0)
    [event] = EventAccumulator(str(tmp_path)).Reload().Tensors("t")
    page = markdown_to_safe_html(event.tensor_proto.string_val[0])
    assert page.count("<td>") == 2
    assert not any(tag in page for tag in ("<b>", "<em>", "<img"))
