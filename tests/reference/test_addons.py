"""With the same weights, our att2in and decoders agree with `tfa.seq2seq`."""

import functools
import os
import platform
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf

from benchmarks.sides.protocol import BEAM_SIZE
from benchmarks.sides.workload import named_weights
from vtg_tf.decoding.beam import beam_search
from vtg_tf.decoding.sampling import greedy
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.models.paragraphs.att2in import Att2in
from vtg_tf.text.vocabulary import END, PAD, START

BATCH, CLIPS, WIDTH, SIZE, VOCABULARY, MAX_WORDS = 48, 6, 10, 16, 14, 12


@pytest.fixture(scope="module")
def addons_python():
    if "VTG_ADDONS_PYTHON" in os.environ:
        return os.environ["VTG_ADDONS_PYTHON"]
    if "TEST_SRCDIR" not in os.environ:
        pytest.skip("needs Bazel, or a Python with TensorFlow Addons in VTG_ADDONS_PYTHON")
    if (platform.machine(), sys.version_info[:2]) != ("x86_64", (3, 11)):
        pytest.skip("TensorFlow Addons is locked for Python 3.11 on x86-64 only")
    location = Path(os.environ["TEST_SRCDIR"], "addons", "location.txt").read_text()
    return Path(location, "venv", "bin", "python")


@pytest.fixture(scope="module")
def case(addons_python, tmp_path_factory):
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("addons")
    sizes = dict.fromkeys(["embedding_size", "hidden_size", "attention_size"], SIZE)
    model = Att2in(feature_width=WIDTH, vocabulary_size=VOCABULARY, **sizes)
    weights = {
        name: random.normal(0, 0.6, weight.shape).astype(np.float32)
        for name, weight in named_weights(model).items()
    }
    weights["classifier_bias"][[PAD, START, END]] = -1e4, -1e4, 2
    weights["classifier"] *= 3
    for name, weight in named_weights(model).items():
        weight.assign(weights[name])

    lengths, places = random.integers(1, MAX_WORDS, (BATCH, 1)), np.arange(MAX_WORDS)
    tokens = random.integers(END + 1, VOCABULARY, (BATCH, MAX_WORDS))
    tokens = np.select([places < lengths, places == lengths], [tokens, END], PAD)
    given = {
        "features": random.normal(size=(BATCH, CLIPS, WIDTH)).astype(np.float32),
        "count": random.integers(1, CLIPS + 1, BATCH, np.int32),
        "queries": random.normal(size=(BATCH, SIZE)).astype(np.float32),
        "tokens": tokens[:, : lengths.max() + 1].astype(np.int32),
    }
    np.savez(folder / "given.npz", max_words=MAX_WORDS, **given, **weights)
    program = Path(__file__).with_name("program.py")
    done = subprocess.run(
        [addons_python, "-P", program, folder / "given.npz", folder / "results.npz"],
        env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    clips = Clips(tf.constant(given["features"]), tf.constant(given["count"]))
    return SimpleNamespace(
        model=model, clips=clips, theirs=np.load(folder / "results.npz"), **given
    )


def words(tokens):
    return [row[row > END].tolist() for row in np.asarray(tokens)]


def test_attention(case):
    memory = case.model.attention.remember(case.model.projection(case.clips))
    context, attention = case.model.attention.bind()(tf.constant(case.queries), memory)
    np.testing.assert_allclose(attention, case.theirs["attention"], atol=1e-5)
    np.testing.assert_allclose(context, case.theirs["context"], atol=1e-4)


def test_sequence_loss(case):
    ours = case.model(case.clips, tf.constant(case.tokens))
    np.testing.assert_allclose(ours, case.theirs["loss"], rtol=1e-4)


@pytest.mark.parametrize(
    ("name", "search"),
    [("greedy", greedy), ("beam", functools.partial(beam_search, beam_size=BEAM_SIZE))],
)
def test_decoding(case, name, search):
    def without_rules(step, state, *_, **options):
        return search(step, state, max_tokens=MAX_WORDS, **options)

    theirs = words(case.theirs[name])
    assert words(case.model.generate(case.clips, without_rules).tokens) == theirs
    assert len(set(map(len, theirs))) > 3
    assert words(case.theirs["beam"]) != words(case.theirs["greedy"])
