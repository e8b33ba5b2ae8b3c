"""The manual's Python examples run. This is the promise that the names they show keep working."""

import ast
import inspect
import re

import pytest

import vtg_tf
from tests.manual import pages
from vtg_tf.speech.recognizer import Recognizer
from vtg_tf.speech.transcript import Line, Transcript
from vtg_tf.writers.choosing import WriterChoice


@pytest.fixture(autouse=True)
def _speech(monkeypatch):
    def transcribe(_, path, **options):
        line = Line(0.2, 1.8, "Today we look at fireworks.")
        return Transcript(video=str(path), duration=2.0, language="en", speech=(line,))

    monkeypatch.setattr(Recognizer, "transcribe", transcribe)


@pytest.fixture(autouse=True)
def _no_language_model(monkeypatch):
    """The network words these examples. The README's commands have the real writer."""
    monkeypatch.setattr(WriterChoice, "_embedded", None)


def check_calls(block, names):
    """For a block that needs a server: its imports run, and its calls fit their signatures."""
    tree = ast.parse(block)
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    exec(ast.unparse(imports), names)
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and re.fullmatch(r"[\w.]+", name := ast.unparse(call.func)):
            keywords = dict.fromkeys(keyword.arg for keyword in call.keywords)
            if name.partition(".")[0] in names:
                inspect.signature(eval(name, names)).bind(*call.args, **keywords)


def run(page):
    names = {"__name__": "example"}
    for block in pages.blocks(page, "python"):
        if "://" in block:
            check_calls(block, names)
        else:
            exec(compile(block, pages.ROOT / page, "exec"), names)
    return names


@pytest.mark.usefixtures("users_folder")
@pytest.mark.parametrize("page", [page for page in pages.PAGES if pages.blocks(page, "python")])
def test_a_pages_examples_run(page):
    made = run(page)
    assert not [name for name, value in made.items() if getattr(value, "failures", None)]
    if page == "docs/zoo.md":  # The model that it trains has learnt the toy titles.
        losses = made["history"].history["val_loss"]
        assert losses[-1] < losses[0] / 2
        assert all(re.fullmatch(r"the \w+ runs", title) for title in made["titles"])


def test_a_wrong_keyword_is_caught_without_a_server():
    with pytest.raises(TypeError, match="sever"):
        check_calls("vtg_tf.load(sever='grpc://host').title('a')", {"vtg_tf": vtg_tf})
