"""The models that ship in saved_models/."""

import json

import numpy as np
import pytest

import vtg_tf
from vtg_tf.export.ready_made import BUNDLE
from vtg_tf.training.runs.origin import Origin


@pytest.fixture(scope="module")
def model():
    return vtg_tf.load()


def is_sentence(text):
    return text[0].isupper() and text.endswith(".") and "<" not in text and " " in text


def test_they_are_the_default_and_write_sentences(vtg, tmp_path):
    rows = np.random.default_rng(0).normal(size=(6, 768)).repeat(8, axis=0)
    np.save(tmp_path / "clip.npy", rows / np.linalg.norm(rows, axis=1, keepdims=True))
    title, story = (
        json.loads(vtg(command, tmp_path / "clip.npy", "--format=json").out)
        for command in ("title", "describe")
    )
    sentences = [event["sentence"] for event in story["events"]]
    assert all(map(is_sentence, [title["caption"], *sentences]))
    assert 0 < len(sentences) == len(set(sentences))


def test_they_are_small():
    assert 10e6 < sum(path.stat().st_size for path in BUNDLE.rglob("*") if path.is_file()) < 90e6


@pytest.mark.parametrize("task", ["titles", "paragraphs"])
def test_they_can_be_fine_tuned(task):
    assert 1e-4 < Origin.find("ready-made", task).settings()["captioner.train.learning_rate"] < 1e-3


@pytest.mark.parametrize("command", ["title", "describe"])
@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], "--crop_bars --tone_map"),
        (["--nocrop_bars"], "--nocrop_bars --tone_map"),
        (["--notone_map"], "--crop_bars --notone_map"),
    ],
)
def test_they_crop_and_tone_map_unless_told_not_to(vtg, monkeypatch, command, flags, expected):
    def refuse(*_, preprocessing):
        raise vtg_tf.InputError(f"sampled with {preprocessing}")

    monkeypatch.setattr("vtg_tf.video.extract.Sampler", refuse)
    assert f"sampled with {expected}" in vtg(command, "clip.mp4", *flags).err
