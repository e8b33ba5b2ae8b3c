import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu

from vtg_tf.metrics.repetition import repetition_statistics

sentence = st.lists(st.sampled_from("ab"), min_size=1, max_size=9).map(" ".join)


def scores(*paragraphs):
    return {name: s.score() for name, s in repetition_statistics(paragraphs).items()}


def test_a_sentence_said_three_times():
    expected = {"RE": 200 / 3, "Self_BLEU": 100, "Div_1": 500 / 15, "Div_2": 400 / 15}
    assert scores(["a b c d e"] * 3) == pytest.approx(expected)


def test_ngrams_stay_inside_sentences_and_videos():
    assert scores(["a b c", "a b c", "a b c"])["RE"] == 0
    assert scores(["a b c d"], ["a b c d"]) == {"RE": 0, "Self_BLEU": 0, "Div_1": 100, "Div_2": 75}


def test_a_paragraph_with_no_words_is_left_out():
    repeated = ["a b c d"] * 2
    assert scores([], repeated, [""]) == scores(repeated)


@given(st.lists(st.lists(sentence, min_size=2, max_size=5), min_size=1, max_size=4))
def test_self_bleu_is_each_sentence_against_the_rest(paragraphs):
    def self_bleu(paragraph):
        rest = {i: paragraph[:i] + paragraph[i + 1 :] for i in range(len(paragraph))}
        _, each = Bleu(4).compute_score(rest, {i: [paragraph[i]] for i in rest}, verbose=0)
        return 100 * np.mean(each[3])

    ours = repetition_statistics(paragraphs)["Self_BLEU"].per_video()
    np.testing.assert_allclose(ours, [self_bleu(paragraph) for paragraph in paragraphs], atol=1e-8)
