import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocoevalcap.cider.cider import Cider

from vtg_tf.errors import InputError
from vtg_tf.metrics.reward import CiderReward, DocumentFrequencies

END = 1
REFERENCES = [[[5, 6, 7]], [[5, 8], [9, 8]], [[4, 4, 9]]]
words = st.lists(st.sampled_from([2, 3, 4, 70_000]), max_size=7)


@given(st.lists(st.tuples(words, st.lists(words, min_size=1, max_size=3)), min_size=1, max_size=6))
def test_the_reward_is_cider_with_the_end_token_as_a_word(corpus):
    def text(ids):
        return " ".join(map(str, [*ids, END]))

    _, expected = Cider().compute_score(
        {i: [text(ids) for ids in wanted] for i, (_, wanted) in enumerate(corpus)},
        {i: [text(ids)] for i, (ids, _) in enumerate(corpus)},
    )
    padded = np.array([[*ids, END, 2, END, *[3] * 7][:10] for ids, _ in corpus])
    items = np.tile(np.arange(len(corpus))[::-1], 2)
    reward = CiderReward([wanted for _, wanted in corpus], end_id=END)
    np.testing.assert_allclose(reward(padded[items], items), expected[items], atol=1e-5)


def test_a_sentence_that_never_ends_earns_less():
    ended, endless = CiderReward(REFERENCES, end_id=END)([[5, 6, 7, END], [5, 6, 7, 7]], [0, 0])
    assert ended == pytest.approx(10)
    assert endless < 6


def test_lengths_let_a_paragraph_hold_several_end_tokens():
    reward = CiderReward([[[5, 6, END, 7, 8, END]], [[9]]], end_id=END)
    ids = [[5, 6, END, 7, 8, END, 0]]
    assert reward(ids, [0], lengths=[6]) == pytest.approx([10])
    assert reward(ids, [0])[0] < 6


def test_stored_frequencies_give_the_same_reward_to_a_subset(tmp_path):
    whole = CiderReward(REFERENCES, end_id=END)
    whole.frequencies.save(tmp_path / "table.npz")
    table = DocumentFrequencies.load(tmp_path / "table.npz")
    part = CiderReward(REFERENCES[1:2], end_id=END, frequencies=table)
    assert part([[5, 8, 3, END]], [0]) == whole([[5, 8, 3, END]], [1]) > 0


def test_the_hashes_in_stored_tables_do_not_change():
    assert CiderReward([[[]]], end_id=END).frequencies.keys.tolist() == [4354685565462078397]


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.write_bytes(b""), "not a table"),
        (lambda path: path.write_bytes(b"PK\x03\x04 cut short"), "not a table"),
        (lambda path: np.savez(path, format_version=2), "newer"),
        (lambda path: np.savez(path, format_version=1, keys=np.array([{}])), "not a table"),
    ],
)
def test_an_unusable_table_is_refused(tmp_path, write, message):
    write(tmp_path / "table.npz")
    with pytest.raises(InputError, match=message):
        DocumentFrequencies.load(tmp_path / "table.npz")


@pytest.mark.parametrize("item", [-1, 3])
def test_an_unknown_item_is_refused(item):
    with pytest.raises(ValueError, match=f"No item {item}"):
        CiderReward(REFERENCES, end_id=END)([[5, END]], [item])
