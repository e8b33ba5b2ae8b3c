"""Tiny, generated models in the formats of the ready-made ones, as earlier code wrote them.

version_1.tar.xz has exports in the format of version 1, and what their runs wrote for `toy`'s test
videos. grounded.tar.xz has release 0.1's grounded runs, and their `.keras` files.
"""

import json
import tarfile
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import vtg_tf.models
from tests import toy
from vtg_tf.errors import InputError
from vtg_tf.export import ready_made
from vtg_tf.training import workflow
from vtg_tf.training.engine import fit
from vtg_tf.training.runs import resuming
from vtg_tf.training.runs.run import Run
from vtg_tf.training.runs.sources import Sources


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    for name in ("version_1", "grounded"):
        with tarfile.open(Path(__file__).with_name("samples") / f"{name}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
    return folder


def stored(path):
    return {result["video"]: result for result in map(json.loads, path.read_text().splitlines())}


@pytest.mark.parametrize("task", ["title", "paragraph"])
def test_version_1_writes_what_it_wrote_and_gives_its_networks(samples, tmp_path, task):
    model, expected = vtg_tf.load(samples / task / "1"), stored(samples / f"{task}.jsonl")
    results = getattr(model, f"{task}s")([toy.write_files(tmp_path)[1]])
    found = {result.video: getattr(result, task) for result in results}
    for video, result in expected.items():
        assert found[video].lower().rstrip(".") == result[task].lower().rstrip(".")
    assert "runs" in vtg_tf.load_keras(samples / task / "1").vocabulary.words


@pytest.mark.parametrize("name", ["titler", "describer"])
def test_a_grounded_keras_file_writes_what_its_run_wrote(samples, name):
    model, val = (
        keras.saving.load_model(samples / f"{name}.keras"),
        Run(samples / name).dataset().split("val"),
    )
    expected = stored(samples / name / "results/val/predictions.jsonl")
    rows = np.float32([record.rows for record in val.stream().as_numpy_iterator()])
    tokens = model(tf.constant(rows), tf.fill([len(rows)], rows.shape[1])).tokens.numpy()
    for video, own in zip(val.videos, tokens, strict=True):
        if name == "titler":
            assert model.vocabulary.decode(own) == expected[video.id]["title"]
        else:
            told = [model.vocabulary.sentence(sentence) for sentence in own if sentence.any()]
            found, before = " ".join(told), expected[video.id]["paragraph"]
            assert found.replace("The ", "A ") == before.replace("The ", "A ")  # Who is the same.


@pytest.mark.parametrize("name", ["titler", "describer"])
def test_a_stopped_grounded_run_keeps_its_finished_stages(samples, name, monkeypatch):
    def stages():
        return {path: path.stat().st_mtime_ns for path in run.path.glob("stages/*/*")}

    run = Run(samples / name)
    before, outcome = stages(), run.outcome()
    (run.path / "outcome.json").unlink()
    monkeypatch.chdir(samples)  # Its lists of concepts are there.
    monkeypatch.setattr(fit, "_train_until", None)
    assert workflow.train(run.config(), run.path, export=False).outcome() == outcome
    assert stages() == before


def began_from(folder, version):
    record = {"format_version": 1, "sources": {"init_from": str(version)}}
    (folder / "run.json").write_text(json.dumps(record))
    return Run(folder)


@pytest.mark.parametrize("task", ["title", "paragraph"])
@pytest.mark.parametrize("version", ["2", "3"])
def test_a_run_that_began_from_the_same_weights_resumes(tmp_path, task, version):
    gone = tmp_path / "saved_models" / task / version
    for name in ("ready-made", str(gone)):
        start = resuming.starting_point(name, began_from(tmp_path, gone))
        assert start == ready_made.BUNDLE / task / "4"
    recorded = {"title": "04fef6fa9fd8b5f7+c6eebe01db67d6c5"}.get(
        task, "3a0db3fee3f6d159+5fdac292b8e77555"
    )
    assert Sources(init_from=start).digests == {"init_from": recorded}


def test_a_run_that_began_from_version_1_resumes_only_from_a_copy(tmp_path):
    run = began_from(tmp_path, first := tmp_path / "saved_models/title/1")
    with pytest.raises(InputError, match="pass a copy of that version as --init_from"):
        resuming.starting_point("ready-made", run)
    assert resuming.starting_point("copy/1", run) == "copy/1"
    first.mkdir(parents=True)
    assert resuming.starting_point("ready-made", run) == first
