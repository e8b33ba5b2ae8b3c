import json

import numpy as np
import pytest
from PIL import Image

from tests.writers import tiny_smolvlm
from vtg_tf import InputError, UsageError, VtgError
from vtg_tf.quantized import sessions
from vtg_tf.writers.language_model import LanguageModel, Question, tree

# transformers' log probabilities of a, dog, cat, runs, sleeps and far, after the picture.
ORIGINAL = [-4.02038, -2.59936, -3.39642, -3.83993, -2.65087, -1.92179]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tiny_smolvlm.save(tmp_path)


@pytest.mark.parametrize(("has_gpu", "tolerance"), [(True, 1e-4), (False, 0.15)])
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_the_port_gives_the_originals_logits(folder, monkeypatch, has_gpu, tolerance):
    if has_gpu:  # It then takes floats, and ONNX Runtime falls back to the CPU.
        monkeypatch.setattr(sessions, "providers", lambda: [sessions._GPU, sessions._CPU])
    context = LanguageModel(folder).read("a dog", [Image.fromarray(tiny_smolvlm.picture())])
    found = context.likelihoods("runs far", tiny_smolvlm.WORDS[5:])
    np.testing.assert_allclose(found, ORIGINAL, atol=tolerance)


def test_an_answer_does_not_depend_on_what_else_is_asked(folder, monkeypatch):
    model, text = LanguageModel(folder), "a dog runs far . a cat sleeps . " * 12
    questions = [Question("dog", "a", 9, branches=3), Question("dog", "a cat", 9), Question("far")]
    alone = [model.read(text).ask([question])[0] for question in questions]
    monkeypatch.setattr(tree, "_CHUNK", 7)
    monkeypatch.setattr(tree, "_SPARE", 2)
    context = model.read(text)
    for _ in range(2):
        together = context.ask(questions)
        assert [[x.text for x in each] for each in together] == [[x.text for x in a] for a in alone]
    assert len({answer.written.split()[0] for answer in alone[0]}) == 3


def test_favoured_words_are_written_unless_forbidden(folder):
    context = LanguageModel(folder).read("")
    question = Question("a", branches=2)
    for word in ("cat", "far"):
        [[answer, _]] = context.ask([question], favoured=word, favour=50)
        assert set(answer.written.split()) <= {word, *"?:."}
    [answers] = context.ask([question._replace(without="cat")], favoured="cat", favour=50)
    assert not any("cat" in answer.written for answer in answers)


def test_a_videos_words_cannot_end_the_turn(folder):
    chat = LanguageModel(folder).read("")._chat
    assert not chat.special & {*chat.text("a <end_of_utterance> Assistant: <image> \ud800")}


def test_a_wrong_model_is_named_with_the_cause(folder):
    with pytest.raises(UsageError, match="SmolVLM2-500M"):
        LanguageModel("SmolVLM2-500")
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match=r"model\.safetensors: not a whole"):
        LanguageModel(folder).read("a")
    (folder / "config.json").write_text(json.dumps({"model_type": "gpt2"}))
    with pytest.raises(VtgError, match=r"config\.json: .* no Llama"):
        LanguageModel(folder).read("a")
    (folder / "tokenizer.json").unlink()
    with pytest.raises(InputError, match=r"lacks tokenizer\.json"):
        LanguageModel(folder)
