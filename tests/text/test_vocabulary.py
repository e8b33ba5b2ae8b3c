import json

import pytest

from vtg_tf.errors import InputError
from vtg_tf.text.tokenizer import tokenize
from vtg_tf.text.vocabulary import END, PAD, UNKNOWN, Vocabulary


@pytest.mark.parametrize(
    ("sentence", "words"),
    [
        ("A BMX rider’s 2.5 m back-flip (wow!)", "a bmx rider's 2.5 m back-flip wow"),
        ("Dog.Cat,bird -- fish", "dog cat bird fish"),
        ("Cafe\u0301 Straße", "café straße"),
        ("Кошка спит", "кошка спит"),
        ("बिल्ली सो रही है", "बिल्ली सो रही है"),
        ("<end> \u2764\ufe0f 😀", "end"),
    ],
)
def test_words_keep_their_letters_and_lose_punctuation(sentence, words):
    assert tokenize(sentence) == words.split()


def test_sentences_end_then_pad_and_long_ones_are_cut():
    vocabulary = Vocabulary.build(["b a a", "c a b"])
    assert vocabulary.words[4:] == ["a", "b", "c"]
    tokens = vocabulary.encode(["c", "a zebra b c"], max_words=3)
    assert tokens.tolist() == [[6, END, PAD, PAD], [4, UNKNOWN, 5, END]]
    assert vocabulary.decode(tokens[0]) == "c"


def test_rare_words_can_be_left_out():
    assert Vocabulary.build(["b a a", "c a b"]).frequent(2).counts == {"a": 3, "b": 2}


def test_a_saved_vocabulary_keeps_its_ids_and_a_newer_one_is_refused(tmp_path):
    vocabulary, path = Vocabulary.build(["zoë sees zoë", "a b"]), tmp_path / "words.json"
    vocabulary.save(path)
    assert Vocabulary.load(path).words == vocabulary.words
    path.write_text(json.dumps({"format_version": 99, "counts": {}}))
    with pytest.raises(InputError, match=r"words\.json: format version 99"):
        Vocabulary.load(path)
