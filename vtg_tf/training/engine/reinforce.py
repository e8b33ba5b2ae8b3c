"""What self-critical training (Rennie et al. 2017) is, for titles and for paragraphs alike."""

import dataclasses
from collections.abc import Callable

import numpy as np
import tensorflow as tf

from vtg_tf.decoding.decoder import Decoder
from vtg_tf.errors import UsageError
from vtg_tf.text.endings import BAD_ENDINGS
from vtg_tf.text.vocabulary import END, Vocabulary
from vtg_tf.training.config.base import SamplingConfig


def check_sampling(config: SamplingConfig) -> None:
    """Refuses a baseline that has nothing to be computed from."""
    if config.baseline == "mean" and config.samples < 2:
        raise UsageError("scst.baseline=mean needs scst.samples to be 2 or more.")


def sampler(
    config: SamplingConfig, seeds: tf.Tensor, indices: tf.Tensor, max_words: int
) -> Decoder:
    """Draws `config.samples` sentences for each of `indices`, from its entry in `seeds`."""
    first = tf.broadcast_to(seeds, tf.shape(indices))[:, None] * config.samples
    own = tf.reshape(first + tf.range(config.samples), [-1])
    return Decoder(method="sample", max_words=max_words, temperature=config.temperature, seed=own)


def shared_batch(
    config: SamplingConfig, seeds: tf.Tensor, indices: tf.Tensor, max_words: int
) -> tuple[Decoder, tf.Tensor]:
    """One batch for a step's samples and then, if they are the baseline, its greedy sentences.

    Each word then costs one pass over the weights, and not two.

    Returns:
        The decoder, and for each of its rows, int32, the sample whose video it describes.
    """
    decoder = dataclasses.replace(sampler(config, seeds, indices, max_words), scored=False)
    samples = tf.range(tf.size(decoder.seed))
    if config.baseline != "greedy":
        return decoder, samples
    rows = tf.concat([samples, samples[:: config.samples]], axis=0)
    is_greedy = tf.range(tf.size(rows)) >= tf.size(samples)
    seed = tf.gather(decoder.seed, rows)
    return dataclasses.replace(decoder, seed=seed, greedy_rows=is_greedy), rows


def baseline(
    config: SamplingConfig, reward: tf.Tensor, greedy_reward: Callable[[], tf.Tensor]
) -> tf.Tensor:
    """What each sample must beat: its video's greedy reward, or its fellow samples' mean.

    Args:
        config: Says which, and how many samples a video has.
        reward: `[batch * samples, ...]`, each video's samples together.
        greedy_reward: Gives `[batch, ...]`.
    """
    samples = config.samples
    if config.baseline == "greedy":
        return tf.repeat(greedy_reward(), samples, axis=0)
    by_video = tf.reshape(reward, tf.concat([[-1, samples], tf.shape(reward)[1:]], axis=0))
    return (tf.repeat(tf.reduce_sum(by_video, axis=1), samples, axis=0) - reward) / (samples - 1)


def sentence_figures(tokens: tf.Tensor, vocabulary: Vocabulary) -> dict[str, tf.Tensor]:
    """The "sentence_length" and the "bad_endings" of sampled `tokens` `[sentences, length]`."""
    lengths = tf.math.count_nonzero(tokens > END, axis=1)
    is_bad = np.array([word in BAD_ENDINGS for word in vocabulary.words], np.float32)
    return {
        "sentence_length": tf.cast(lengths, tf.float32),
        "bad_endings": 100 * tf.gather(is_bad, tf.gather(tokens, lengths - 1, batch_dims=1)),
    }
