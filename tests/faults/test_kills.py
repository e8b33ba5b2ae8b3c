"""`kill -9` at seeded moments, then the same command again.

By default each command is killed once. VTG_KILLS=20 is the long form, which spreads that many
kills over prepare, every stage of both papers, and export.
"""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import vtg_tf
from tests import toy
from vtg_tf.data.dataset import Dataset
from vtg_tf.errors import InputError
from vtg_tf.export.card import versions

KILLS = int(os.environ.get("VTG_KILLS", 0))
FEW, MANY = max(1, KILLS // 10), max(1, KILLS * 4 // 10)


def run(folder, command, *, kill_at=0, delay=0.0):
    """Returns the exit code, and the paths that the command changed."""
    script = Path(__file__).with_name("kill.py")
    words = [sys.executable, "-P", script, folder, kill_at, delay, *command(folder)]
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=900)
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    lines = done.stdout.splitlines()
    return done.returncode, [line.split(" ", 1)[1] for line in lines if line.startswith("changed")]


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def outcome(folder):
    """All that a run holds, but for timings, logs and the names inside weights files."""
    held = {str(p.relative_to(folder)): toy.stored_arrays(p) for p in folder.glob("stages/*/*.h5")}
    for name, content in contents(folder).items():
        if name.endswith("stage.json"):
            held[name] = {**json.loads(content), "seconds": 0}
        elif name not in held and not name.startswith(("tensorboard", "export")):
            held[name] = content if not name.endswith(".npz") else dict(np.load(folder / name))
    return held


def answers(model, toy_files):
    loaded = vtg_tf.load(model)
    results = loaded.titles if loaded.card.task == "title" else loaded.paragraphs
    return list(results([toy_files[1]]))


@pytest.fixture(scope="module")
def toy_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    return *toy.write_files(folder), toy.write_dataset(folder).path


def test_prepare(toy_files, tmp_path):
    def command(out):
        return (
            "prepare",
            f"--annotations={toy_files[0]}",
            f"--features={toy_files[1]}",
            f"--out={out}",
        )

    changes = len(run(tmp_path / "whole", command)[1])
    for moment in np.random.default_rng(1).integers(2, changes, FEW):
        out = tmp_path / f"killed-{moment}"
        assert run(out, command, kill_at=moment)[0] == -signal.SIGKILL
        with pytest.raises(InputError, match="not a dataset"):
            Dataset(out)
        assert run(out, command)[0] == 0
        assert contents(out) == contents(tmp_path / "whole")


@pytest.mark.parametrize(
    ("variant", "settings"),
    [("hl", toy.TINY), ("mft", toy.TINY_PARAGRAPHS)] if KILLS else [("hl-1", toy.TINY)],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_train_and_export(toy_files, tmp_path, variant, settings):
    whole, killed, random = tmp_path / "whole", tmp_path / "killed", np.random.default_rng(2)

    def train(out):
        given = f"--variant={variant}", f"--data={toy_files[2]}", f"--params_override={settings}"
        return "train", *given, "--preset=demo", f"--model_dir={out}"

    # One run is killed again and again, each time a random way further on.
    stride = len(run(whole, train)[1]) / (MANY + 1)
    for _ in range(MANY):
        moment, delay = int(stride * random.uniform(0.7, 1.3)) + 4, random.uniform(0, 0.02)
        code, changed = run(killed, train, kill_at=moment, delay=delay)
        print("killed at", changed[-1])
        assert code == -signal.SIGKILL
    assert run(killed, train)[0] == 0
    np.testing.assert_equal(outcome(killed), outcome(whole))
    expected = answers(whole, toy_files)
    assert answers(killed, toy_files) == expected

    def export(out):
        return "export", f"--model_dir={killed}", f"--out={out}"

    out = tmp_path / "served"
    assert run(out, export, kill_at=random.integers(3, 7))[0] == -signal.SIGKILL
    assert versions(out) == []
    assert run(out, export)[0] == 0
    assert [path.name for path in out.iterdir()] == ["1"]
    assert answers(out, toy_files) == expected
