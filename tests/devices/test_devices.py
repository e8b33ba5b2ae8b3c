"""Two devices, and two workers on loopback, against one device on the same global batches.

By default both are tried on titles. VTG_ALL_DEVICES=1 adds the paragraphs' trainers.
"""

import functools
import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests import toy

STAGES = {
    "hl": ["captioner-1", "captioner-2", "captioner-3", "detector-1", "detector-2"],
    "mft": ["captioner-1", "captioner-2", "localizer-1", "selector-1"],
    "hierarchical-rnn": ["hierarchy-1"],
}

slow = pytest.mark.skipif("VTG_ALL_DEVICES" not in os.environ, reason="needs VTG_ALL_DEVICES=1")


def start(*arguments, **environment):
    return subprocess.Popen(
        [sys.executable, "-P", Path(__file__).with_name("program.py"), *arguments],
        env={
            **os.environ,
            "PYTHONPATH": str(Path(__file__).parents[2]),
            "CUDA_VISIBLE_DEVICES": "",
            **environment,
        },
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def start_workers(variant, dataset, folder, *fatal_epoch):
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        cluster = {"worker": [f"127.0.0.1:{free.getsockname()[1]}" for free in (a, b)]}
    return [
        start(
            *(variant, "multi_worker", dataset, folder / f"worker-{index}", *fatal_epoch * index),
            TF_CONFIG=json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}}),
        )
        for index in range(2)
    ]


def finish(process, code=0):
    """Its standard output and error."""
    try:
        out, err = process.communicate(timeout=900)
    finally:
        process.kill()
    assert process.returncode == code, err[-3000:]
    return out, err


def losses(output, replicas):
    rows = [line.split("\t") for line in output.splitlines()]
    assert {int(row[1]) for row in rows} == {replicas}
    return {label: float(loss) for label, _, loss in rows}


def weights(run):
    return {
        path.parent.name: np.frombuffer(b"".join(toy.stored_arrays(path).values()), np.float32)
        for path in run.glob("stages/*/*.h5")
    }


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return toy.write_dataset(tmp_path_factory.mktemp("toy")).path


@pytest.fixture(scope="module")
def check(dataset, tmp_path_factory):
    @functools.cache
    def on_one_device(variant):
        run = tmp_path_factory.mktemp(variant)
        return losses(finish(start(variant, "one_device", dataset, run))[0], 1), weights(run)

    def check(variant, run, output):
        expected_losses, expected = on_one_device(variant)
        assert losses(output, 2) == pytest.approx(expected_losses, abs=1e-3)
        found = weights(run)
        assert found.keys() >= set(STAGES[variant])
        for stage in expected:
            # Adam magnifies rounding in the few weights whose true gradient is zero.
            assert np.quantile(abs(found[stage] - expected[stage]), 0.98) < 1e-4, stage

    return check


@pytest.mark.parametrize(
    "variant", ["hl", *(pytest.param(name, marks=slow) for name in ("mft", "hierarchical-rnn"))]
)
def test_two_devices_match_one(variant, dataset, tmp_path, check):
    check(variant, tmp_path, finish(start(variant, "mirrored", dataset, tmp_path))[0])


@slow
@pytest.mark.parametrize("variant", ["mft", "hierarchical-rnn"])
def test_two_workers_match_one_device(variant, dataset, tmp_path, check):
    (output, _), _ = map(finish, start_workers(variant, dataset, tmp_path))
    check(variant, tmp_path / "worker-0", output)


def test_workers_resume_after_a_kill_and_only_the_chief_writes(dataset, tmp_path, check):
    chief, other = start_workers("hl", dataset, tmp_path, "captioner-1, epoch 2")
    finish(other, -signal.SIGKILL)
    before, message = finish(chief, 1)
    assert "Start every worker again" in message
    assert "Traceback" not in message
    (after, _), _ = map(finish, start_workers("hl", dataset, tmp_path))
    assert after.startswith("captioner-1, epoch 2")
    check("hl", tmp_path / "worker-0", before + after)
    assert [path.name for path in tmp_path.iterdir()] == ["worker-0"]


def test_multi_worker_explains_a_missing_cluster(vtg, dataset, tmp_path, monkeypatch):
    monkeypatch.delenv("TF_CONFIG", raising=False)
    flags = f"--data={dataset}", f"--model_dir={tmp_path / 'run'}", "--distribution=multi_worker"
    done = vtg("train", "--variant=hl", *flags)
    assert done.code == 2
    assert "TF_CONFIG" in done.err
    assert not (tmp_path / "run").exists()
