"""The selector's training: its sequences, its loss, its threshold, and that it learns."""

import itertools

import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.special import expit

from tests import toy
from vtg_tf.decoding.decoder import Decoder
from vtg_tf.models.paragraphs.att2in import Att2in
from vtg_tf.models.paragraphs.baselines import DenseCaptionNMS
from vtg_tf.models.paragraphs.describer import MoveForwardAndTell
from vtg_tf.models.paragraphs.events import Candidates, Events
from vtg_tf.models.paragraphs.selector import INPUTS, EventSelector
from vtg_tf.training.config.resolve import resolve_config
from vtg_tf.training.paragraphs.config import SelectorConfig, looks_ahead
from vtg_tf.training.paragraphs.data import Truth
from vtg_tf.training.paragraphs.sequences import sequence_examples
from vtg_tf.training.paragraphs.threshold import match_sentences

IDLE, THROW, CATCH, RALLY = KINDS = range(4)
SCENES = 5
SPANS = [[4 * scene + edge, 4 * scene + 4 - edge] for scene in range(SCENES) for edge in (0, 1)]


def games(count, seed):
    """`(rows, num_rows, candidates), labels`. Each scene is a candidate, and so is its middle.

    A rally is told, and so is the point nested in it. A throw is told, and a catch only if it
    follows from one. The localiser's confidence knows action from idleness, and no more.
    """
    random = np.random.default_rng(seed)
    kinds = random.choice(KINDS, (count, SCENES))
    kinds[:, 0] = random.choice([THROW, RALLY], count)
    rows = np.eye(4)[kinds].repeat(4, axis=1) + random.normal(0, 0.1, (count, 4 * SCENES, 4))
    caught = (kinds == CATCH) & (np.roll(kinds, 1, axis=1) == THROW)
    labels = np.stack([np.isin(kinds, [THROW, RALLY]) | caught, kinds == RALLY], axis=2)
    confidence = np.where(kinds == IDLE, 0.05, 1)[..., None] * [1, 0.7]
    confidence *= random.uniform(0.6, 1, labels.shape)
    rows, confidence, labels = (
        tf.constant(x, tf.float32)
        for x in (rows, confidence.reshape(count, -1), labels.reshape(count, -1))
    )
    events = Events(tf.constant([SPANS] * count), tf.fill([count], len(SPANS)))
    return (rows, tf.fill([count], 4 * SCENES), Candidates(events, confidence)), labels


def describer(**options):
    keras.utils.set_random_seed(0)
    sizes = {"embedding_size": 4, "hidden_size": 4, "attention_size": 2, "subregions": 2}
    captioner = Att2in(feature_width=4, vocabulary_size=8, **sizes)
    selector = EventSelector(
        feature_width=4,
        caption_size=4,
        hidden_size=16,
        inputs=INPUTS,
        use_overlaps=True,
        range_size=4 * SCENES,
        **options,
    )
    return MoveForwardAndTell(captioner, Decoder(max_words=2), selector=selector)


def f1(story, labels):
    told = np.zeros(labels.shape, bool)
    for video, (spans, count) in enumerate(zip(*map(np.array, story.events), strict=True)):
        told[video, [SPANS.index(span) for span in spans[:count].tolist()]] = True
    return 2 * np.sum(told * labels.numpy()) / (told.sum() + labels.numpy().sum())


def test_the_selector_beats_suppression_on_events_that_nest_and_follow_from_one_another():
    model, settings = describer(look_ahead=True), resolve_config("mft", preset="cpu").selector
    options = {"balance": settings.balance, "teacher_forcing": settings.teacher_forcing}
    optimizer, trained = keras.optimizers.Adam(0.02), model.selector.trainable_weights
    optimizer.build(trained)

    @tf.function
    def step(videos, labels):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(model.selection_cross_entropy(*videos, labels, **options))
        optimizer.apply(tape.gradient(loss, trained), trained)

    videos, labels = games(100, seed=0)
    select = tf.function(model.tell)
    untrained = f1(select(*videos), labels)
    for seed in range(1, 150):
        step(*games(32, seed))
    learnt = f1(select(*videos), labels)
    model.selector.look_ahead = False  # Equation 2, with the same weights.
    by_threshold = f1(model.tell(*videos), labels)

    nms = DenseCaptionNMS(model.captioner, model.decoder)
    tell, suppressed = tf.function(nms.tell), []
    for max_iou, floor in itertools.product((0.0, 0.6), np.arange(0, 1, 0.1)):
        nms.max_iou.assign(max_iou)  # These spans' overlaps are 0 and 0.5.
        nms.floor.assign(floor)
        suppressed.append(f1(tell(*videos), labels))
    assert untrained < max(suppressed) < 0.85
    assert (
        min(learnt, by_threshold) > 0.98
    )  # Without the rule for catches, it would stop near 0.96.


def test_a_balanced_loss_weighs_the_positives_as_much_as_the_negatives():
    model, (videos, labels) = describer(), games(3, seed=0)
    model.selector.classifier.kernel.assign(tf.zeros([16, 1]))
    model.selector.classifier.bias.assign([-2.0])
    missed, false = -np.log(expit(-2.0)), -np.log(expit(2.0))
    share = labels.numpy().mean(axis=1)
    plain = model.selection_cross_entropy(*videos, labels)
    np.testing.assert_allclose(plain, share * missed + (1 - share) * false, rtol=1e-5)
    balanced = model.selection_cross_entropy(*videos, labels, balance=True)
    np.testing.assert_allclose(balanced, (missed + false) / 2, rtol=1e-5)


def test_teacher_forcing_equals_a_selector_that_chose_the_labels_itself():
    model, (videos, _) = describer(), games(3, seed=0)
    for threshold in np.arange(0.6, 0.3, -0.02):  # The highest at which each video tells something.
        model.selector.threshold.assign(threshold)
        if not model.selector.falls_back(*videos).numpy().any():
            break
    spans, counts = map(np.array, model.tell(*videos).events)
    own = [[s in told[:n].tolist() for s in SPANS] for told, n in zip(spans, counts, strict=True)]
    labels = tf.constant(own, tf.float32)
    free = model.selection_cross_entropy(*videos, labels)
    model.selector.threshold.assign(0.0)
    forced = model.selection_cross_entropy(*videos, labels, teacher_forcing=True)
    np.testing.assert_allclose(forced, free, rtol=1e-6)
    assert not np.allclose(model.selection_cross_entropy(*videos, labels), free, rtol=1e-6)


def test_only_a_selector_that_learns_true_probabilities_looks_ahead():
    def used(variant, *overrides, preset="cpu"):
        return looks_ahead(resolve_config(variant, preset=preset, overrides=overrides).selector)

    assert used("mft") and not used("mft", preset="paper")
    assert not any(map(used, ["mft-s1", "mft-s2", "mft-s3"]))
    assert not used("mft", "selector.balance=true")


@pytest.mark.parametrize("scale", [1e-5, 0.01, 0.9])
def test_the_threshold_finds_the_references_count_however_low_the_scores_are(scale):
    scores = scale * expit(np.random.default_rng(0).normal(0, 2, (50, 20)))
    threshold = keras.Variable(0.3)

    def validate():
        passed = (scores > float(threshold)).sum(axis=1)
        return {"sentences": np.maximum(passed, 1).mean(), "true_sentences": 3.0}

    found = match_sentences(threshold, validate, start=0.3)
    assert found["sentences"] == validate()["sentences"] == pytest.approx(3, rel=0.05)
    assert found["threshold"] == pytest.approx(float(threshold))


@pytest.mark.parametrize("scheme", ["s2", "s3"])
def test_each_pass_of_an_epoch_draws_its_own_sequences(scheme, tmp_path):
    dataset = toy.write_dataset(tmp_path)
    truth = Truth(dataset.split("train"), dataset.vocabulary(), max_words=5)
    spans = [[start, end] for start in range(6) for end in range(start + 1, 8)]
    indices, path = np.arange(len(truth.counts)).repeat(len(spans)), tmp_path / "candidates.npz"
    spans = np.array(spans * len(truth.counts), np.int32)
    np.savez(path, places=indices, spans=spans, confidence=np.arange(len(spans), dtype=np.float32))

    def epoch(redraw):
        examples = sequence_examples(truth, path, SelectorConfig(sequences=scheme, redraw=redraw))
        drawn = {}
        for videos, found, _ in examples.batches(8, 0, 4).as_numpy_iterator():
            for place, ids, n in zip(videos.indices, found.confidence, found[0].count, strict=True):
                assert set(indices[ids[:n].astype(int)]) == {place}
                drawn.setdefault(place, set()).add(tuple(ids[:n]))
        return drawn

    assert {len(own) for own in epoch(redraw=False).values()} == {1}
    assert np.mean([len(own) for own in epoch(redraw=True).values()]) > 3
    assert epoch(redraw=True) == epoch(redraw=True)
