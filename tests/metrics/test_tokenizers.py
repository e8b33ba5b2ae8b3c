import json
import shutil

import pytest

from vtg_tf.metrics import tokenizers

needs_java = pytest.mark.skipif(not shutil.which("java"), reason="needs Java")

TOKENS = {
    "The man's dog can't jump, and won't!": "the man 's dog ca n't jump and wo n't",
    'He said "hi" (twice)...': "he said hi -lrb- twice -rrb-",
    "Mr. Li is gonna pay $1,000.50 in the U.S. at 10:30": (
        "mr. li is gon na pay $ 1,000.50 in the u.s. at 10:30"
    ),
    "A t-shirt and/or a café — don’t 😀": "a t-shirt and/or a café do n't",
    "The dogs' bowls &amp; a <unk>": "the dogs bowls & a <unk>",
    "": "",
    "one\rtwo\nthree\u2028four\x0bfive\x85six\x00seven\ud83d": "one two three four five six seven",
    "a ||| b": "a | | | b",
    "?": "",
}


@needs_java
def test_ptb_keeps_every_sentence_on_its_own_line_in_any_locale(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Duser.language=tr -Dfile.encoding=US-ASCII")
    sentences = ['see <a href="x', 'y">', "It Is", *TOKENS, ""]
    assert tokenizers.ptb(sentences)[2:] == ["it is", *TOKENS.values(), ""]


@pytest.mark.parametrize(("sentence", "tokens"), TOKENS.items(), ids=range(len(TOKENS)))
def test_python_ptb(sentence, tokens):
    assert tokenizers.python_ptb(sentence) == tokens


@needs_java
def test_python_ptb_agrees_with_ptb_on_real_captions(shared_data):
    videos = json.loads((shared_data / "activitynet" / "val_1.json").read_text())
    sentences = [sentence for video in videos.values() for sentence in video["sentences"]]
    pairs = zip(tokenizers.ptb(sentences), map(tokenizers.python_ptb, sentences), strict=True)
    assert sum(java == python for java, python in pairs) > 0.998 * len(sentences)


def test_letters():
    assert tokenizers.letters("The man's 2 T-shirts.Café") == "the man s t shirts caf"
