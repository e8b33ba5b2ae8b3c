"""The decoders, against a toy model whose every sentence can be listed."""

import itertools

import numpy as np
import pytest
import tensorflow as tf
from scipy.special import log_softmax

from vtg_tf.decoding.beam import beam_search
from vtg_tf.decoding.decoder import Decoder
from vtg_tf.decoding.draws import quantile, uniform
from vtg_tf.decoding.rules import words_only
from vtg_tf.decoding.sampling import greedy, sample
from vtg_tf.text.vocabulary import END, PAD, START, UNKNOWN

SIZE, STATES, BATCH, MAX_TOKENS = 7, 101, 12, 4
WORDS = range(UNKNOWN + 1, SIZE)
LOGITS = np.random.default_rng(0).normal(0, 1.5, (STATES, SIZE)).astype(np.float32)
RULE = words_only(SIZE)
FIRST = tf.range(BATCH)


def step(previous, state):
    """The state is a hash of the whole history, so no two prefixes look alike."""
    state = (state * 7 + previous) % STATES
    return tf.gather(LOGITS, state), state


def replay(state, tokens):
    total = 0.0
    for previous, token in zip([START, *tokens], tokens, strict=False):
        state = (state * 7 + previous) % STATES
        total += log_softmax(LOGITS[state])[token]
    return total, state


def every_sentence():
    for length in range(1, MAX_TOKENS + 1):
        for words in itertools.product(WORDS, repeat=length):
            yield [*words, END][:MAX_TOKENS]


def sentences(decoded):
    return [[token for token in row if token != PAD] for row in decoded.tokens.numpy().tolist()]


def test_a_beam_of_one_is_greedy():
    best = greedy(step, FIRST, max_tokens=9, rule=RULE)
    beam = beam_search(step, FIRST, max_tokens=9, beam_size=1, rule=RULE)
    assert len({len(sentence) for sentence in sentences(best)}) > 2
    assert sentences(beam) == sentences(best)
    np.testing.assert_allclose(beam.log_probability, best.log_probability, rtol=1e-6)


@pytest.mark.parametrize("penalty", [0.0, 3.0])
def test_a_wide_beam_is_exhaustive_search(penalty):
    def rank(first, tokens):
        words = sum(token != END for token in tokens)
        return replay(first, tokens)[0] / ((5 + words) / 6) ** penalty

    expected = [max(every_sentence(), key=lambda s: rank(first, s)) for first in range(BATCH)]
    found = beam_search(
        step, FIRST, max_tokens=MAX_TOKENS, beam_size=128, length_penalty=penalty, rule=RULE
    )
    assert sentences(found) == expected
    assert expected != sentences(greedy(step, FIRST, max_tokens=MAX_TOKENS, rule=RULE))


@pytest.mark.parametrize("method", ["greedy", "sample", "beam"])
def test_the_probability_and_the_state_belong_to_the_sentence(method):
    decoder = Decoder(method=method, max_words=6, beam_size=3)
    decoded = tf.function(lambda first: decoder(step, first, SIZE))(FIRST)
    totals, states = zip(*map(replay, range(BATCH), sentences(decoded)), strict=True)
    np.testing.assert_allclose(decoded.log_probability, totals, rtol=1e-5)
    assert decoded.state.numpy().tolist() == list(states)
    for sentence in sentences(decoded):
        assert sentence[0] in WORDS
        assert all(token in WORDS for token in sentence[:-1])


@pytest.mark.parametrize("temperature", [1.0, 0.5])
def test_samples_follow_the_model_and_the_seed(temperature):
    def draw(seed):
        first = tf.zeros([20_000], tf.int32)
        options = {"seed": tf.constant([seed, 0]), "temperature": temperature}
        return sample(step, first, max_tokens=1, **options).tokens.numpy()[:, 0]

    expected = np.exp(log_softmax(LOGITS[START] / temperature))
    np.testing.assert_allclose(np.bincount(draw(1), minlength=SIZE) / 20_000, expected, atol=0.012)
    assert (draw(1) == draw(1)).all()
    assert (draw(1) != draw(2)).any()


@pytest.mark.parametrize("width", [2, 3, 4])
def test_the_draws_are_those_of_tensorflows_fingerprint(width):
    keys = np.random.default_rng(0).integers(-(2**31), 2**31, (500, width), dtype=np.int32)
    bits = tf.bitcast(tf.fingerprint(keys), tf.int64).numpy() % 2**24
    np.testing.assert_array_equal(uniform(tf.constant(keys)), (bits + 1) / 2**24)


@pytest.mark.parametrize("size", [1, 128, 129, 700])
def test_a_quantile_by_blocks_is_that_of_the_running_sum(size):
    random = np.random.default_rng(size)
    weights = random.integers(3, size=(300, size)).astype(np.float32)  # Their sums are exact.
    weights[:, size // 2] = 1
    shares = np.r_[1, 2**-24, random.integers(1, 256, 298) / 256].astype(np.float32)
    sums = weights.cumsum(axis=1)
    expected = (sums < shares[:, None] * sums[:, -1:]).sum(axis=1)
    np.testing.assert_array_equal(quantile(tf.constant(weights), tf.constant(shares)), expected)


def test_a_diverged_model_can_still_be_drawn_from():
    assert quantile(tf.fill([2, 300], np.nan), tf.constant([0.5, 1])).numpy().tolist() == [0, 0]


@pytest.mark.parametrize("scored", [True, False])
def test_sampled_and_greedy_rows_share_a_batch_and_change_nothing(scored):
    options = {"max_tokens": 9, "rule": RULE, "drop_finished": True}
    seed, is_greedy = tf.stack([FIRST, FIRST], axis=1), FIRST % 3 == 0
    apart = sample(step, FIRST, seed=seed, **options), greedy(step, FIRST, **options)
    shared = sample(step, FIRST, seed=seed, greedy_rows=is_greedy, scored=scored, **options)
    expected = [sentences(apart[int(own)])[row] for row, own in enumerate(is_greedy.numpy())]
    assert sentences(shared) == expected not in map(sentences, apart)
    assert np.isnan(shared.log_probability).all() != scored
