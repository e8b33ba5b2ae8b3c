"""A full disk, and Ctrl-C."""

import contextlib
import errno
import functools
import os
import resource
import signal

import pytest

from tests import toy
from vtg_tf.training import workflow
from vtg_tf.training.engine import fit
from vtg_tf.training.runs.run import Run

LONG_EPOCHS = "--params_override=captioner.train.min_epoch_steps=60,captioner.train.max_epochs=2"


@pytest.fixture(scope="module")
def toy_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    return *toy.write_files(folder), toy.write_dataset(folder).path


@contextlib.contextmanager
def no_file_larger_than(size):
    """Writing more then fails as it does on a full disk, but for the error's number."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_dataset_outlives_a_prepare_that_fills_the_disk(vtg, toy_files, tmp_path):
    command = "prepare", f"--annotations={toy_files[0]}", f"--features={toy_files[1]}"
    assert vtg(*command, f"--out={tmp_path}").code == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with no_file_larger_than(2000):
        failed = vtg(*command, f"--out={tmp_path}")
    assert failed.code == 1 and f"{tmp_path}: {os.strerror(errno.EFBIG)}" in failed.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_run_outlives_a_full_disk_and_ctrl_c(vtg, toy_files, tmp_path, monkeypatch):
    monkeypatch.setattr(workflow, "train", functools.partial(workflow.train, export=False))

    def train(name):
        settings = "--preset=demo", f"--params_override={toy.TINY}", LONG_EPOCHS
        return vtg(
            "train",
            "--variant=vanilla",
            f"--data={toy_files[2]}",
            *settings,
            f"--model_dir={tmp_path / name}",
        )

    with no_file_larger_than(20_000):
        full = train("unlucky")
    assert full.code == 1 and f"model.weights.h5: {os.strerror(errno.EFBIG)}" in full.err

    with monkeypatch.context() as patch:  # Pressed during the first 25 steps.
        is_finite = fit.Trainer.is_finite
        patch.setattr(
            fit.Trainer, "is_finite", lambda t: signal.raise_signal(signal.SIGINT) or is_finite(t)
        )
        stopped = train("unlucky")
    assert stopped.code == 130 and "The same command resumes it" in stopped.err

    resumed = train("unlucky")
    assert resumed.code == 0 and "resuming at step 25" in resumed.err
    assert train("lucky").code == 0
    weights = (Run(tmp_path / name).weights("captioner-1") for name in ("unlucky", "lucky"))
    assert toy.stored_arrays(next(weights)) == toy.stored_arrays(next(weights))
