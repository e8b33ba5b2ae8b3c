import keras
import numpy as np
import pytest
import tensorflow as tf

from tests import toy
from vtg_tf.decoding.decoder import Decoder
from vtg_tf.models.paragraphs.att2in import Att2in
from vtg_tf.models.paragraphs.narration import tell
from vtg_tf.text.vocabulary import END, PAD, START, UNKNOWN
from vtg_tf.training.config.base import Schedule
from vtg_tf.training.config.resolve import resolve_config
from vtg_tf.training.engine.trainer import Trainer
from vtg_tf.training.paragraphs.data import Truth
from vtg_tf.training.paragraphs.scst import REPORTED, Rewards, SelfCritical
from vtg_tf.training.paragraphs.sequences import draw_sequence, label_candidates

BASELINES = ["scst.baseline=greedy", "scst.baseline=mean,scst.samples=4"]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return toy.write_dataset(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="module")
def truth(dataset):
    return Truth(dataset.split("train"), dataset.vocabulary(), max_words=5)


def objective_for(dataset, truth, settings):
    keras.utils.set_random_seed(0)
    sizes = {"embedding_size": 12, "hidden_size": 12, "attention_size": 4}
    model = Att2in(feature_width=toy.WIDTH, vocabulary_size=len(dataset.vocabulary()), **sizes)
    config = resolve_config("mft", overrides=[settings, "captioner.max_words=4"])
    return model, SelfCritical(model, truth, dataset.vocabulary(), config)


@pytest.mark.parametrize("baseline", BASELINES)
def test_zero_advantage_gives_zero_gradient(dataset, truth, baseline):
    model, objective = objective_for(dataset, truth, baseline)
    batch = next(iter(truth.examples().batches(8, 0, 1)))

    def gradient_norm():
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(objective(batch)["loss"])
        return tf.linalg.global_norm(
            tape.gradient(loss, [w.value for w in model.trainable_weights])
        )

    assert gradient_norm() > 0.1
    objective._rewards = lambda indices, tokens: (
        np.full(tokens.shape[:2], 0.5, np.float32),
        indices.astype(np.float32),  # Rewards differ between videos, but not between samples.
    )
    assert gradient_norm() == 0


@pytest.mark.parametrize("baseline", BASELINES)
def test_the_reward_rises_with_no_other_teaching(dataset, truth, baseline):
    model, objective = objective_for(dataset, truth, baseline)
    strategy = tf.distribute.OneDeviceStrategy("CPU:0")
    trainer = Trainer(model, objective, strategy, reported=REPORTED)
    trainer.optimizer.follow(Schedule(learning_rate=0.02), epoch=0)
    trainer.feed(truth.examples().batches(20, 0, 40))
    first, _, last = (trainer.train(tf.constant(steps)) for steps in (5, 60, 10))
    for name in ("train/sentence_reward", "train/paragraph_reward"):
        assert last[name] > 1.5 * first[name]


def test_the_shared_batch_gives_each_sample_its_own_videos_greedy_reward(dataset, truth):
    model, objective = objective_for(dataset, truth, "scst.baseline=greedy,scst.samples=2")
    batch = next(iter(truth.examples().batches(4, 0, 1)))
    alone = tell(model, Decoder(max_words=4), batch.videos.rows, batch.story.events)
    by_sentence, by_paragraph = Rewards(truth)(batch.videos.indices.numpy(), alone.tokens.numpy())
    expected = (by_sentence + by_paragraph[:, None]).repeat(2, axis=0)
    real = batch.story.events.mask().numpy().repeat(2, axis=0)
    assert len(set(expected[real])) > 2
    np.testing.assert_allclose(objective(batch)["baseline"], 100 * expected[real], rtol=1e-5)


def test_tokens_that_are_never_sampled_get_no_gradient(dataset, truth):
    model, objective = objective_for(dataset, truth, BASELINES[0])
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(objective(next(iter(truth.examples().batches(8, 0, 1))))["loss"])
    gradient = tape.gradient(loss, model.classifier.bias.value).numpy()
    assert np.flatnonzero(gradient == 0).tolist() == [PAD, START, UNKNOWN]


def test_a_cut_off_sentence_earns_less_than_the_whole_one(truth):
    indices = np.arange(len(truth.counts), dtype=np.int32)
    story, rewards = truth.story(indices), Rewards(truth)
    whole, real = story.tokens.numpy(), story.events.mask().numpy()
    early_end, no_end = whole.copy(), np.where(whole == END, PAD, whole)
    early_end[real, 2:] = [END, PAD]
    best = rewards(indices, whole)
    assert not best[0][~real].any()
    for cut in (early_end, no_end):
        by_sentence, by_paragraph = rewards(indices, cut)
        assert (by_sentence[real] < best[0][real]).all()
        assert (by_paragraph < best[1]).all()


def test_each_true_event_labels_the_candidate_that_overlaps_it_most():
    candidates = np.array([[0, 2], [0, 5], [1, 5], [6, 9]])
    labels = label_candidates(candidates, np.array([[1, 4], [7, 8], [20, 30]]))
    assert labels.tolist() == [False, False, True, True]


def test_the_three_kinds_of_training_sequence():
    labels, random = np.isin(np.arange(20), [3, 11, 12]), np.random.default_rng(0)

    def draws(scheme, length=64):
        return [draw_sequence(scheme, labels, random, length=length) for _ in range(30)]

    assert all(s.tolist() == list(range(20)) for s in draws("s1"))
    assert {(len(s), s[-1] - s[0]) for s in draws("s1", length=8)} == {(8, 7)}
    assert {tuple(set(np.diff(s))) for s in draws("s2")} == {(2,), (3,), (4,)}
    assert {(len(s), labels[s].sum(), (np.diff(s) > 0).all()) for s in draws("s3")} == {
        (6, 3, True)
    }
    assert len({tuple(s) for s in draws("s3")}) > 20
