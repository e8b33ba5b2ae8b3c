import hypothesis
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import strategies as st

from vtg_tf.decoding.decoder import Decoder
from vtg_tf.decoding.rules import no_phrases, no_repeated_ngrams
from vtg_tf.text.vocabulary import END

SIZE = 8
WORDS = st.lists(st.integers(4, 6), max_size=5)


@hypothesis.given(n=st.integers(1, 3), earlier=st.lists(WORDS, max_size=3), now=WORDS)
def test_a_word_is_blocked_exactly_when_it_would_repeat_an_ngram(n, earlier, now):
    seen = {tuple(s[i : i + n]) for s in [*earlier, now] for i in range(len(s) - n + 1)}
    expected = [len(now) >= n - 1 and tuple([*now, word][-n:]) in seen for word in range(SIZE)]
    said = np.zeros((2, len(earlier), 5), np.int32)  # The second video has said nothing.
    for row, sentence in zip(said[0], earlier, strict=True):
        row[:] = [*sentence, END, 0, 0, 0, 0][:5]
    hypotheses = tf.constant(np.array([now] * 4, np.int32))  # Two for each video.
    found = no_repeated_ngrams(n, SIZE, tf.constant(said))(hypotheses).numpy().tolist()
    assert found[:2] == [expected] * 2
    assert found[2] == no_repeated_ngrams(n, SIZE)(hypotheses).numpy()[0].tolist()


@pytest.mark.parametrize("method", ["greedy", "sample", "beam"])
@pytest.mark.parametrize("end_logit", [9.0, -9.0])
def test_no_sentence_ends_on_a_bad_word_by_choice_or_at_the_limit(method, end_logit):
    def last_words(**options):
        def step(previous, state):
            return tf.tile([[0, 0, end_logit, 0, 6, 0, 0, 0.0]], [tf.size(previous), 1]), state

        decoded = Decoder(method=method, max_words=4, **options)(step, tf.zeros([20]), SIZE)
        return {int(row[row > END][-1]) for row in decoded.tokens.numpy()}

    assert 4 in last_words()
    assert 4 not in last_words(bad_endings=(4,))


@pytest.mark.parametrize("method", ["greedy", "beam"])
def test_a_sentence_shorter_than_the_blocked_ngrams_is_not_said_twice(method):
    def step(previous, state):
        return tf.tile([[0, 0, 39, 0, 36, 0, 0, 0.0]], [tf.size(previous), 1]), state

    said = tf.constant([[[4, END, 0, 0], [4, 4, END, 0]], [[4, 5, END, 0], [0, 0, 0, 0]]])
    decoded = Decoder(method=method, max_words=4, block_ngrams=4)(step, tf.zeros([2]), SIZE, said)
    assert decoded.tokens.numpy().tolist() == [[4, 4, 4, END], [4, END, 0, 0]]


@hypothesis.given(phrases=st.lists(WORDS.filter(bool), min_size=1, max_size=3), now=WORDS)
def test_a_word_is_blocked_exactly_when_it_would_complete_a_phrase(phrases, now):
    expected = [any([*now, word][-len(p) :] == p for p in phrases) for word in range(SIZE)]
    found = no_phrases(phrases, SIZE)(tf.constant(np.array([now], np.int32)))
    assert found.numpy().tolist() == [expected]


def test_stutter_is_blocked_within_a_sentence_but_not_across_them():
    def step(previous, state):
        return tf.tile([[0, 0, 3, 0, 9, 6, 0, 0.0]], [tf.size(previous), 1]), state

    said = tf.constant([[[4, 5, END, 0]]])
    decoded = Decoder(max_words=4, block_stutter=1)(step, tf.zeros([1]), SIZE, said)
    assert decoded.tokens.numpy().tolist() == [[4, 5, END]]
