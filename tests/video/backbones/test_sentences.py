"""The text tower against NumPy, and the cache in front of it."""

import numpy as np
import pytest
from scipy.special import softmax

from tests import toy_siglip
from vtg_tf.errors import InputError
from vtg_tf.video.backbones.sentences import SentenceEncoder
from vtg_tf.video.backbones.siglip_tokenizer import LENGTH, SiglipTokenizer

SENTENCES = ["The dog runs!", "a cat", "owl " * 100, "The dog runs!"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return toy_siglip.write_text_tower(tmp_path_factory.mktemp("siglip"))


def plainly(ids, weights):
    def linear(name, x):
        return x @ weights[f"text_model.{name}.weight"].T + weights[f"text_model.{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
        return x * weights[f"text_model.{name}.weight"] + weights[f"text_model.{name}.bias"]

    x = weights["text_model.embeddings.token_embedding.weight"][ids]
    x = x + weights["text_model.embeddings.position_embedding.weight"]
    for at in ("encoder.layers.0", "encoder.layers.1"):
        q, k, v = (linear(f"{at}.self_attn.{n}_proj", norm(f"{at}.layer_norm1", x)) for n in "qkv")
        x = x + linear(f"{at}.self_attn.out_proj", softmax(q @ k.T / 8, axis=1) @ v)
        h = linear(f"{at}.mlp.fc1", norm(f"{at}.layer_norm2", x))
        gelu = h * (1 + np.tanh(np.sqrt(2 / np.pi) * (h + 0.044715 * h**3))) / 2
        x = x + linear(f"{at}.mlp.fc2", gelu)
    pooled = linear("head", norm("final_layer_norm", x[-1]))
    return pooled / np.linalg.norm(pooled)


def test_floats_embed_as_the_transformer_written_plainly(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("vtg_tf.io.runtime.prefers_8_bits", lambda: False)
    ids = SiglipTokenizer(folder / "spiece.model")(SENTENCES)
    expected = [plainly(row, toy_siglip.text_weights()) for row in ids]
    found = SentenceEncoder([str(folder)], cache=tmp_path)(SENTENCES)
    assert (found * expected).sum(axis=1).min() > 0.999
    assert found[0] @ found[1] < 0.99


def test_8_bits_embed_to_nearly_the_same(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("vtg_tf.io.runtime.prefers_8_bits", lambda: True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    encoder = SentenceEncoder([str(folder)])
    monkeypatch.setattr("vtg_tf.video.backbones.siglip_text.SiglipText", None)
    each = zip(SENTENCES, encoder._tokenize(SENTENCES), encoder(SENTENCES), strict=True)
    for text, ids, kept in each:
        assert kept @ plainly(ids, toy_siglip.text_weights()) > 0.995
        np.testing.assert_allclose(encoder.once(text), kept, atol=1e-3)


def test_case_and_punctuation_are_dropped_and_a_long_sentence_still_ends(folder):
    tokenize = SiglipTokenizer(folder / "spiece.model")
    loud, plain, long, empty = tokenize(["The DOG, runs!", "the dog runs", "owl " * 100, ""])
    assert loud.tolist() == plain.tolist() != empty.tolist()
    assert (long == empty).nonzero()[0].tolist() == [LENGTH - 1]


def test_a_sentence_is_embedded_once(folder, tmp_path):
    first = SentenceEncoder([str(folder)], cache=tmp_path)(SENTENCES)
    again, asked = SentenceEncoder([str(folder)], cache=tmp_path), []
    again._embed = lambda batch: asked.extend(batch) or np.ones((len(batch), first.shape[1]))
    assert (again(["a fox", *SENTENCES])[1:] == first).all()
    assert asked == ["a fox"]


def test_a_damaged_cache_is_done_without(folder, tmp_path):
    expected = SentenceEncoder([str(folder)], cache=tmp_path)(SENTENCES)
    next(tmp_path.glob("*.sqlite")).write_bytes(b"junk" * 1000)
    assert (SentenceEncoder([str(folder)], cache=tmp_path)(SENTENCES) == expected).all()


def test_a_folder_without_the_tokenizer_says_so(folder, tmp_path):
    (tmp_path / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes())
    with pytest.raises(InputError, match=r"spiece\.model: missing"):
        SentenceEncoder([str(tmp_path)], cache=tmp_path)(SENTENCES)
