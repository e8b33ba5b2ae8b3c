"""The work that is timed: ActivityNet's sentences, and att2in at the paper's size.

An untrained network never ends a sentence, so this one is trained until it writes real lengths. Its
features are made up: a random vector for each of the sentence's words, averaged, with noise.

Its samples then have real lengths, but its likeliest sentences are still short. So the beam is
timed on a copy that has gone on to learn the timed events' own sentences.
"""

import itertools
import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import tensorflow as tf

from benchmarks.sides.protocol import DROPOUT, EVENTS, MAX_WORDS
from vtg_tf.metrics.tokenizers import python_ptb
from vtg_tf.models.paragraphs.att2in import Att2in
from vtg_tf.models.paragraphs.events import Events, Story
from vtg_tf.text.vocabulary import END, PAD, UNKNOWN, Vocabulary
from vtg_tf.training.config.base import Schedule
from vtg_tf.training.engine.trainer import Trainer

WIDTH, SUBREGIONS = 2048, 10
BATCHES = 3
_TRAINING_STEPS, _FITTING_STEPS = 120, 120


def named_weights(model: Att2in) -> dict[str, tf.Variable]:
    """The trainable weights, by the names that the peers know."""
    attention = model.attention
    layers = {"projection": model.projection.linear, "key": attention.key_projection}
    layers |= {"recurrent": model.recurrent, "classifier": model.classifier}
    return {
        **{name: layer.kernel for name, layer in layers.items()},
        **{f"{name}_bias": layer.bias for name, layer in layers.items()},
        "embeddings": model.embeddings,
        "word": model.word_projection.kernel,
        "context": model.context_projection.kernel,
        "query": attention.query_kernel,
        "energy": attention.energy_kernel,
    }


def one_event_each(tokens: tf.Tensor) -> Story:
    """Videos of one event, so that no side carries a state from sentence to sentence."""
    count = tf.ones_like(tokens[:, 0])
    return Story(Events(count[:, None, None] * [0, SUBREGIONS], count), tokens[:, None])


def cross_entropy_trainer(model: Att2in, batches: tf.data.Dataset, learning_rate: float) -> Trainer:
    """The product's trainer and objective, on `(features, tokens)`."""

    def objective(batch: tuple[tf.Tensor, tf.Tensor]) -> dict[str, tf.Tensor]:
        losses = model.story_cross_entropy(batch[0], one_event_each(batch[1]), training=True)
        return {"loss": losses[:, 0]}

    trainer = Trainer(model, objective, tf.distribute.OneDeviceStrategy("/cpu:0"))
    trainer.optimizer.follow(Schedule(learning_rate=learning_rate), 0)
    trainer.feed(batches)
    return trainer


def write(data: Path, folder: Path, dtype: str) -> None:
    """Fills `folder` from the research `data`. `dtype` is the policy to train in."""
    videos = json.loads((data / "activitynet" / "train.json").read_text())
    sentences = [text for video in videos.values() for text in video["sentences"]]
    random = np.random.default_rng(0)
    vocabulary = Vocabulary.build(sentences)
    tokens = random.permutation(vocabulary.encode(sentences, max_words=MAX_WORDS))
    vectors = random.standard_normal((len(vocabulary), WIDTH), np.float32)

    def batches() -> Iterable[tuple[np.ndarray, np.ndarray]]:
        for ids in np.split(tokens[: len(tokens) // EVENTS * EVENTS], len(tokens) // EVENTS):
            real = (ids != PAD)[..., None]
            meaning = (vectors[ids] * real).sum(axis=1) / np.sqrt(real.sum(axis=1), dtype="f4")
            noise = random.standard_normal((EVENTS, SUBREGIONS, WIDTH), np.float32)
            yield 0.3 * (meaning[:, None] + noise), ids

    timed = list(itertools.islice(batches(), BATCHES))
    model = Att2in(
        feature_width=WIDTH, vocabulary_size=len(vocabulary), dropout=DROPOUT, dtype=dtype
    )
    specs = tf.TensorSpec([None, SUBREGIONS, WIDTH]), tf.TensorSpec([None, None], tf.int32)
    stream = tf.data.Dataset.from_generator(batches, output_signature=specs).skip(BATCHES)
    again = tf.data.Dataset.from_generator(lambda: timed, output_signature=specs).repeat()
    trainer = cross_entropy_trainer(model, stream.take(_TRAINING_STEPS).concatenate(again), 2e-3)

    def weights_after(steps: int) -> dict[str, np.ndarray]:
        trainer.train(tf.constant(steps))
        weights = {name: weight.numpy() for name, weight in named_weights(model).items()}
        weights["classifier_bias"][[i for i in range(UNKNOWN + 1) if i != END]] = -1e4
        return weights

    features, timed_tokens = map(np.concatenate, zip(*timed, strict=True))
    inputs = {"features": features, "tokens": timed_tokens, "corpus": tokens}
    np.savez(folder / "arrays.npz", **inputs, **weights_after(_TRAINING_STEPS))
    np.savez(folder / "fitted.npz", **weights_after(_FITTING_STEPS))
    clips = json.loads((data / "clips" / "annotations.json").read_text())
    texts = {
        "videos": [str((data / "videos" / "women_long_jump.mp4").resolve())],
        "references": [list(map(python_ptb, c["titles"])) for c in list(clips.values())[:3000]],
    }
    (folder / "texts.json").write_text(json.dumps(texts))
