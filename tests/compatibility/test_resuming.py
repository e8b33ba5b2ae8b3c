"""A run that the first release began resumes with its own command, whatever the presets now say."""

import shutil
import tarfile
from pathlib import Path

import pytest
import yaml

from tests import toy
from vtg_tf.errors import UsageError
from vtg_tf.training import workflow
from vtg_tf.training.config import catalogue
from vtg_tf.training.config.resolve import resolve_config
from vtg_tf.training.engine import fit
from vtg_tf.training.runs.run import Run
from vtg_tf.training.runs.sources import Sources


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The stored `mft` run, stopped after its last stage, under a preset with another dropout."""
    with tarfile.open(Path(__file__).with_name("samples") / "first.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    (tmp_path / "runs/mft/outcome.json").unlink()
    configs = shutil.copytree(catalogue.ROOT, tmp_path / "configs")
    preset = configs / "presets/paragraphs/demo.yaml"
    settings = yaml.safe_load(preset.read_text())
    settings["captioner"]["dropout"] = 0.45
    preset.write_text(yaml.safe_dump(settings))
    monkeypatch.setattr(catalogue, "ROOT", configs)
    monkeypatch.setattr(fit, "_train_until", None)
    return Run(tmp_path / "runs/mft")


def original_command(run):
    given = f"--data={run.demo / 'dataset'}", f"--params_override={toy.TINY_PARAGRAPHS}"
    return "train", "--variant=mft", *given, "--preset=demo", f"--model_dir={run.path}"


def stages(run):
    return {path: path.stat().st_mtime_ns for path in run.path.glob("stages/*/*")}


@pytest.mark.parametrize("folder_only", [False, True])
def test_it_resumes_and_retrains_no_stage(run, vtg, folder_only):
    before, config = stages(run), run.config().as_dict()
    done = vtg(*(("train", f"--model_dir={run.path}") if folder_only else original_command(run)))
    assert done.code == 0, done.err
    # Its own config takes nothing from the preset, so only a command has a setting to give up.
    assert ("selector.redraw=False" in done.err) != folder_only
    assert run.is_trained()
    assert (stages(run), run.config().as_dict()) == (before, config)


@pytest.mark.parametrize(
    ("flag", "difference"),
    [
        ("--params_override=captioner.dropout=0.45", "captioner.dropout: 0.2 -> 0.45"),
        ("--params_override=selector.redraw=true", "selector.redraw: False -> True"),
        ("--preset=cpu", "preset: demo -> cpu"),
        ("--variant=mft-xe", "variant: mft -> mft-xe"),
        ("--seed=1", "seed: 0 -> 1"),
    ],
)
def test_another_value_that_is_asked_for_is_refused(run, vtg, flag, difference):
    refused = vtg(*original_command(run), flag)
    assert refused.code == 2
    assert difference in refused.err


def test_a_table_may_resume_it_but_not_with_a_config_changed_in_python(run):
    config = resolve_config("mft", preset="demo", overrides=[toy.TINY_PARAGRAPHS])
    workflow.check(config, run.path, run.dataset(), Sources())
    config.captioner.dropout = 0.1
    with pytest.raises(UsageError, match=r"captioner\.dropout: 0\.2 -> 0\.1"):
        workflow.check(config, run.path, run.dataset(), Sources())


def test_its_config_repeats_it_whatever_the_preset_has_gained(run):
    assert resolve_config("mft", preset="demo").selector.redraw
    repeated = resolve_config(config_file=run.path / "config.yaml", seed=1)
    assert repeated.as_dict() == run.config().as_dict() | {"seed": 1}
