"""The models that ship in saved_models/."""

import dataclasses
import json

import numpy as np
import pytest

import vtg_tf
from tests import gpu
from vtg_tf.export import checks, signatures
from vtg_tf.export.card import ModelCard
from vtg_tf.export.publish import WARM_UP
from vtg_tf.export.ready_made import BUNDLE
from vtg_tf.inference import session
from vtg_tf.training.config.overrides import flatten
from vtg_tf.training.config.resolve import resolve_config
from vtg_tf.training.runs.record import ModelRecord
from vtg_tf.training.trained import restore, write_export
from vtg_tf.video.backbones import DEFAULT_BACKBONE

# The presets have changed these since, and none of the recipes' stages reads them.
OF_NO_STAGE = ("runtime.", "highlight.keep_", "captioner.finetune.", "detector.finetune.")
CLIP = BUNDLE.parent / "examples" / "fireworks.mp4"


@pytest.fixture(scope="module")
def model():
    return vtg_tf.load(feature_rate=0.5)


def is_sentence(text):
    return text[0].isupper() and text.endswith(".") and "<" not in text and " " in text


def test_they_are_the_default_and_write_sentences(vtg, tmp_path):
    rows = np.random.default_rng(0).normal(size=(6, 768)).repeat(8, axis=0)
    np.save(tmp_path / "clip.npy", rows / np.linalg.norm(rows, axis=1, keepdims=True))
    title, story = (
        json.loads(vtg(command, tmp_path / "clip.npy", "--format=json", "--feature_rate=0.5").out)
        for command in ("title", "describe")
    )
    sentences = [event["sentence"] for event in story["events"]]
    assert all(map(is_sentence, [title["caption"], *sentences]))
    assert 0 < len(sentences) == len(set(sentences))


def test_they_are_small_and_hold_no_path():
    assert 10e6 < sum(path.stat().st_size for path in BUNDLE.rglob("*") if path.is_file()) < 64e6
    for task in ("titles", "paragraphs"):
        record = ModelRecord.find("ready-made", task)
        assert not record.data.path and not record.config.concepts.folder


@pytest.mark.parametrize("task", ["titles", "paragraphs"])
def test_they_can_be_fine_tuned(task):
    assert (
        1e-4
        < ModelRecord.find("ready-made", task).settings()["captioner.train.learning_rate"]
        < 1e-3
    )


def test_evaluate_takes_their_name_in_place_of_a_run(vtg, model, tmp_path):
    rows = np.random.default_rng(0).normal(size=(2, 6, 768))
    rows /= np.linalg.norm(rows, axis=-1, keepdims=True)
    (features := tmp_path / "features").mkdir()
    (features / "features.json").write_text(json.dumps({"backbone": DEFAULT_BACKBONE, "rate": 0.5}))
    entries = {}
    for name, own in zip("ab", rows, strict=True):
        np.save(features / f"{name}.npy", own)
        caption = model.title(features / f"{name}.npy").caption
        entries[name] = {"split": "val", "duration": 12, "titles": [caption]}
    (labels := tmp_path / "labels.json").write_text(json.dumps(entries))
    vtg("prepare", f"--annotations={labels}", f"--features={features}", f"--out={tmp_path}/data")

    flags = f"--data={tmp_path}/data", "--split=val", "--format=json", "--nojava"
    scored = vtg("evaluate", "--model_dir=ready-made", *flags)
    assert json.loads(scored.out)["ROUGE_L"] == pytest.approx(100)


def made_up_videos(scorer):
    """Rows near concepts drawn at random, which the models take for pictures; and a bad video."""
    random, table, videos = np.random.default_rng(0), scorer.table().numpy(), []
    for scenes in (1, 2, 3, 5):
        shown = (table - table.mean(axis=0))[random.integers(len(scorer.concepts), size=scenes)]
        rows = (0.5 * shown + scorer.mean_frame.numpy()).repeat(6, axis=0)
        videos.append(rows + random.normal(0, 0.005, rows.shape))
    return [*videos, np.full((2, 768), np.nan)]


@pytest.mark.parametrize("task", ["titles", "paragraphs"])
def test_they_are_what_this_code_exports(tmp_path, task):
    """If this fails after a change that was meant, export them again: see their cards."""
    record = ModelRecord.find("ready-made", task)
    trained = restore(record)
    versions = record.path, write_export(record, trained.graph(), tmp_path, check=False)
    for file in ("assets.extra/model_card.json", "batching_params.pbtxt", WARM_UP):
        assert all((version / file).is_file() for version in versions)
    assert len({ModelCard.load(version).as_json() for version in versions}) == 1
    assert checks.operations(versions[0]) == checks.operations(versions[1])
    gpu.check(record.path)

    shipped, fresh = map(session.Session, versions)
    assert shipped.signatures.keys() == fresh.signatures.keys()
    videos = made_up_videos(trained.model.captioner.scorer)
    batch = signatures.batched([signatures.feature_inputs(signatures.DEFAULT, x) for x in videos])
    for name in sorted(shipped.signatures.keys() & {signatures.CANDIDATES, signatures.DEFAULT}):
        found, expected = shipped.run(name, batch), fresh.run(name, batch)
        assert found.keys() == expected.keys() and signatures.difference(expected, found) is None
    assert len(set(found["text"])) == len(videos)
    assert [bool(error) for error in found["error"]] == [False] * 4 + [True]


@pytest.mark.parametrize(
    ("task", "runs"),
    [("titles", ["soft_attention", "detector", "titler"]), ("paragraphs", ["describer"])],
)
def test_their_recipes_give_the_settings_that_they_were_trained_with(task, runs):
    record, inherited = ModelRecord.find("ready-made", task), None
    for name in runs:
        config = resolve_config(config_file=BUNDLE / f"recipes/{name}.yaml", inherited=inherited)
        inherited = dataclasses.replace(record, config=config).settings()
    found, stored = (dict(flatten(x.as_dict())) for x in (config, record.config))
    differing = {key for key in stored if found[key] != stored[key]}
    assert not {key for key in differing if not key.startswith(OF_NO_STAGE)}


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

    monkeypatch.setattr("vtg_tf.video.fast_path.Sampler", refuse)
    assert f"sampled with {expected}" in vtg(command, CLIP, "--nocache", *flags).err
