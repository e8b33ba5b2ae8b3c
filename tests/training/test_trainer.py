import keras
import numpy as np
import pytest
import tensorflow as tf

from vtg_tf.models.layers.pooling import Clips
from vtg_tf.models.titles.s2vt import S2VT
from vtg_tf.training.config.base import Schedule
from vtg_tf.training.engine.board import Board
from vtg_tf.training.engine.optimizer import Adam, Momentum
from vtg_tf.training.engine.trainer import Trainer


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


def test_s2vt_learns_two_kernels_at_their_own_pace():
    keras.utils.set_random_seed(0)
    model = S2VT(feature_width=4, vocabulary_size=9, embedding_size=4, hidden_size=3)
    trainer = Trainer(model, lambda batch: {"loss": model(*batch)}, tf.distribute.get_strategy())
    trainer.optimizer.follow(Schedule(learning_rate=0.01), epoch=0)
    clips = Clips(tf.random.stateless_normal([2, 5, 4], [0, 0]), tf.constant([5, 3]))
    trainer.feed(tf.data.Dataset.from_tensors((clips, tf.constant([[7, 8, 2], [4, 2, 0]]))))
    kernels = model.clip_projection.kernel, model.lower.kernel, model.upper.kernel
    before = [kernel.numpy() for kernel in kernels]
    trainer.train(tf.constant(1))
    # Adam's first update is as large as the learning rate, whatever the gradient.
    clip, lower, upper = (abs(a.numpy() - b) for a, b in zip(kernels, before, strict=True))
    found = [np.median(moved) for moved in (clip, lower, upper[:3], upper[3:])]
    assert found == pytest.approx([0.002, 0.01, 0.01, 0.05], rel=0.02)


def test_the_histograms_hold_an_even_sample_of_each_weight_and_its_gradient():
    model = keras.Sequential([keras.Input([300]), keras.layers.Dense(64)])
    model.head = model.layers[0]
    model.head.kernel.assign(np.tile(np.arange(64.0), [300, 1]))

    def objective(batch):
        return {"loss": tf.reduce_sum(model(batch), axis=1)}

    trainer = Trainer(model, objective, tf.distribute.get_strategy())
    trainer.optimizer.follow(Schedule(learning_rate=0.0), epoch=0)
    trainer.feed(tf.data.Dataset.from_tensors(tf.fill([2, 300], 3.0)))
    norm = trainer.train(tf.constant(1))["train/gradient_norm"]
    assert norm.numpy() == pytest.approx(np.sqrt(300 * 64 * 9 + 64))  # Before it is clipped.
    samples = trainer.histograms.samples()
    assert len(samples["weights/head/kernel"]) <= 4096
    assert set(samples["weights/head/kernel"]) == set(range(64))
    assert set(samples["gradients/head/kernel"]) == {3}
    assert samples["gradients/head/bias"].tolist() == [1] * 64
    assert trainer.is_finite()
    model.head.bias.assign(np.r_[np.zeros(63), np.inf])
    assert not trainer.is_finite()


def test_a_weight_with_no_gradient_is_named_once_and_left_alone(caplog):
    model = keras.Sequential([keras.Input([3]), keras.layers.Dense(1)])
    model.spare = {"scale": keras.Variable(2.0)}
    before = model.layers[0].kernel.numpy()
    trainer = Trainer(model, lambda x: {"loss": model(x)[:, 0]}, tf.distribute.get_strategy())
    trainer.optimizer.follow(Schedule(learning_rate=0.1), epoch=0)
    trainer.feed(tf.data.Dataset.from_tensors(tf.ones([2, 3])).repeat())
    trainer.train(tf.constant(2))
    assert model.spare["scale"].numpy() == 2
    np.testing.assert_allclose(model.layers[0].kernel, before - 0.2, atol=1e-4)
    assert caplog.text.count("no gradient reaches these weights: spare/scale.") == 1


def test_users_text_stays_text_in_tensorboard(tmp_path):
    from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
    from tensorboard.plugin_util import markdown_to_safe_html

    Board(tmp_path).table("t", [("a", "b"), ("<b>x</b> | *y*\n![z](http://h/i.png)", "c")], 0)
    [event] = EventAccumulator(str(tmp_path)).Reload().Tensors("t")
    page = markdown_to_safe_html(event.tensor_proto.string_val[0])
    assert page.count("<td>") == 2
    assert not any(tag in page for tag in ("<b>", "<em>", "<img"))
