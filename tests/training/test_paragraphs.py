"""Whole paragraph runs on a toy dataset."""

import json
import shutil

import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

import vtg_tf
from tests import gpu, toy
from vtg_tf.errors import UsageError
from vtg_tf.metrics.events import temporal_iou
from vtg_tf.training import workflow
from vtg_tf.training.config.resolve import resolve_config
from vtg_tf.training.engine import fit, weights
from vtg_tf.training.paragraphs.inference import Localizing
from vtg_tf.training.paragraphs.recipe import Recipe
from vtg_tf.training.runs.job import Job
from vtg_tf.training.runs.record import ModelRecord
from vtg_tf.training.runs.run import Run
from vtg_tf.training.trained import restore

BASELINES = ["sentence-concat", "dense-caption", "dense-caption-nms", "semantic-sum"]


def configure(variant, *overrides):
    return resolve_config(variant, preset="demo", overrides=[toy.TINY_PARAGRAPHS, *overrides])


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return toy.write_dataset(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="module")
def mft(dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mft")
    return workflow.train(configure("mft"), folder, data=dataset.path, check=False)


def stored_results(run):
    lines = (run.path / "results/val/predictions.jsonl").read_text().splitlines()
    return {result["video"]: result for result in map(json.loads, lines)}


@pytest.fixture(scope="module")
def looking_ahead(mft, dataset, tmp_path_factory):
    config = configure(
        "mft", "{selector: {look_ahead: true, sequences: s1, teacher_forcing: true}}"
    )
    folder = tmp_path_factory.mktemp("ahead")
    return workflow.train(config, folder, data=dataset.path, reuse=[mft.path], check=False)


def test_looking_ahead_is_restored_with_the_limits_that_validation_chose(looking_ahead):
    selector = vtg_tf.load_keras(looking_ahead.path).selector
    chosen = json.loads((looking_ahead.path / "stages/selector-1/stage.json").read_text())["result"]
    assert float(selector.threshold) == pytest.approx(chosen["threshold"])
    assert float(selector.max_events) == chosen["max_events"]
    scores = json.loads((looking_ahead.path / "results/val/scores.json").read_text())
    assert scores["sentences"] == chosen["sentences"]


@pytest.mark.parametrize("run", ["mft", "looking_ahead"])
def test_the_exported_graph_equals_the_eager_model(run, request, dataset):
    """The SavedModel, on a batch padded with junk, against the eager model on each video alone."""
    mft = request.getfixturevalue(run)
    gpu.check(mft.path)
    videos = [record.rows.numpy().astype(np.float32) for record in dataset.split("val").stream()]
    videos = [*videos[:4], videos[4][:1]]
    batch = np.full((len(videos), max(map(len, videos)) + 2, toy.WIDTH), 7, np.float32)
    for padded, rows in zip(batch, videos, strict=True):
        padded[: len(rows)] = rows
    loaded = tf.saved_model.load(str(mft.export / "1"))
    lengths = tf.constant([len(rows) for rows in videos])
    served = loaded.signatures["serving_default"](features=batch, num_rows=lengths)
    describer, vocabulary = vtg_tf.load_keras(mft.path), mft.vocabulary()
    for number, rows in enumerate(videos):
        story = describer(rows[None], tf.constant([len(rows)]))
        count = served["num_events"][number]
        assert count == story.events.count[0] > 0
        np.testing.assert_array_equal(served["spans"][number, :count], story.events.spans[0])
        text = " ".join(map(vocabulary.sentence, story.tokens[0].numpy()))
        assert served["text"][number].numpy().decode() == text


def test_the_scores_name_their_protocol_and_the_localiser_finds_the_events(mft):
    scores = json.loads((mft.path / "results/val/scores.json").read_text())
    assert (scores["protocol"], scores["events"]) == ("paragraph", "predicted")
    assert scores["event_recall_0.7"] > 50


def test_the_scores_count_the_sentences_and_the_fallbacks(mft, dataset):
    val = dataset.split("val")
    scores = json.loads((mft.path / "results/val/scores.json").read_text())
    written = np.mean([len(result["events"]) for result in stored_results(mft).values()])
    true = np.mean([len(video.labels.paragraphs[0]) for video in val.videos])
    assert (scores["sentences"], scores["true_sentences"]) == (written, true)
    assert written == pytest.approx(true, rel=0.15)
    assert scores["fallback"] < 50
    silent = restore(ModelRecord.of(mft))
    silent.model.selector.threshold.assign(1.0)
    scores = silent.score(val, java=False).scores
    assert (scores["sentences"], scores["fallback"]) == (1, 100)


@pytest.mark.parametrize(
    ("gain", "drop", "kept"),
    [(-1, True, "captioner-1"), (1, True, "captioner-2"), (-1, False, "captioner-2")],
)
def test_scst_is_kept_only_if_validation_improves(mft, dataset, tmp_path, gain, drop, kept):
    run = Run(tmp_path)
    shutil.copytree(mft.path / "stages", tmp_path / "stages")
    start, end = (run.weights(f"captioner-{n}").with_name("stage.json") for n in (1, 2))
    record = json.loads(end.read_text())
    record["result"]["CIDEr"] = json.loads(start.read_text())["result"]["CIDEr"] + gain
    end.write_text(json.dumps(record))
    recipe = Recipe(Job(configure("gt-event", f"drop_worse_scst={drop}"), dataset, run))
    recipe.train_captioner()
    recipe.self_critical()
    weights.save(recipe._context.networks.captioner, tmp_path / weights.FILE_NAME)
    assert recipe._made["captioner"].name == kept
    stored = [toy.stored_arrays(run.weights(f"captioner-{n}")) for n in (1, 2)]
    assert stored[0] != stored[1]
    assert toy.stored_arrays(tmp_path / weights.FILE_NAME) == toy.stored_arrays(run.weights(kept))


@pytest.mark.parametrize("variant", BASELINES)
def test_a_baseline_reuses_mfts_networks(mft, dataset, tmp_path, monkeypatch, variant):
    monkeypatch.setattr(fit, "_train_until", None)
    options = {"data": dataset.path, "reuse": [mft.path], "export": False}
    check_paragraphs(workflow.train(configure(variant), tmp_path, **options), dataset)


def test_hierarchical_rnn_learns_with_every_decoding_option(dataset, tmp_path):
    options = "decoding.method=beam,decoding.block_ngrams=2,decoding.block_bad_endings=true"
    config = configure("hierarchical-rnn", options)
    check_paragraphs(workflow.train(config, tmp_path, data=dataset.path, export=False), dataset)
    gpu.check(tmp_path)


def check_paragraphs(run, dataset):
    """Every video gets words of the training set. tests/serving/test_export.py has the exports."""
    results = stored_results(run)
    assert results.keys() == {video.id for video in dataset.split("val").videos}
    assert all(result["paragraph"].startswith("The") for result in results.values())


def test_gt_event_tells_the_true_events_and_has_no_export(mft, dataset, tmp_path):
    run = workflow.train(configure("gt-event"), tmp_path, data=dataset.path, reuse=[mft.path])
    for video in dataset.split("val").videos:
        told = stored_results(run)[video.id]["events"]
        assert [(e["start"], e["end"]) for e in told] == [e[:2] for e in video.labels.paragraphs[0]]
    with pytest.raises(vtg_tf.InputError, match="has no export"):
        vtg_tf.load(run.path)


def test_gt_selection_tells_the_candidate_nearest_to_each_true_event(
    mft, dataset, tmp_path, monkeypatch
):
    monkeypatch.setattr(fit, "_train_until", None)
    run = workflow.train(configure("gt-selection"), tmp_path, data=dataset.path, reuse=[mft.path])
    val, results = dataset.split("val"), stored_results(run)
    localize = Localizing(vtg_tf.load_keras(mft.path).localizer, width=toy.WIDTH)
    for index, proposal in localize(val).items():
        video = val.videos[index]
        candidates = [val.to_seconds(span, video) for span in proposal.spans]
        told = [(event["start"], event["end"]) for event in results[video.id]["events"]]
        true = [event[:2] for event in video.labels.paragraphs[0]]
        assert set(told) <= set(candidates)
        assert len(told) <= len(true)
        nearest = temporal_iou(candidates, true).max(axis=0)
        np.testing.assert_allclose(temporal_iou(told, true).max(axis=0), nearest)
    assert json.loads((run.path / "results/val/scores.json").read_text())["events"] == "true"
    with pytest.raises(vtg_tf.InputError, match="has no export"):
        vtg_tf.load(run.path)


def test_a_run_stopped_in_scst_equals_an_unbroken_one(mft, dataset, tmp_path, monkeypatch):
    train_until = fit._train_until

    def stop(trainer, last_step, board, label, between_loops):
        if label == "captioner-2, epoch 2":
            raise KeyboardInterrupt
        return train_until(trainer, last_step, board, label, between_loops)

    shutil.copytree(mft.path / "stages/captioner-1", tmp_path / "stages/captioner-1")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fit, "_train_until", stop)
        workflow.train(configure("gt-event"), tmp_path, data=dataset.path)
    run = workflow.train(configure("gt-event"), tmp_path)
    resumed, unbroken = (toy.stored_arrays(one.weights("captioner-2")) for one in (run, mft))
    assert resumed == unbroken


def test_tensorboard_has_rewards_recall_paragraphs_and_timelines(mft):
    def tags(name):
        return set(EventAccumulator(str(mft.tensorboard / name)).Reload().Tags()["tensors"])

    scst = ("sentence_reward", "paragraph_reward", "baseline", "advantage", "sentence_length")
    assert {f"train/{name}" for name in (*scst, "bad_endings")} <= tags("captioner-2")
    assert {f"val/event_recall_{t}" for t in (0.3, 0.5, 0.7, 0.9)} <= tags("localizer-1")
    assert {"val/paragraphs", "val/timelines"} <= tags("describer-1")
    assert (mft.tensorboard / "captioner-2" / "projector_config.pbtxt").is_file()


def test_only_scsts_reward_needs_the_host_and_it_is_asked_once(mft):
    steps = gpu.training_steps(mft.path)
    calls = {name: [x.op for x, _ in gpu.walk(steps[name])].count(gpu.REWARD) for name in steps}
    assert calls == {"localizer-1": 0, "captioner-1": 0, "captioner-2": 1, "selector-1": 0}


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("scst.baseline=mean", "2 or more"),
        ("selector.inputs=[visual,rang]", "Did you mean 'range'"),
        ("stages=[train_captioner,train_selector]", "make the localizer"),
    ],
)
def test_settings_that_cannot_work_are_refused(dataset, tmp_path, override, message):
    with pytest.raises(UsageError, match=message):
        workflow.train(configure("mft", override), tmp_path, data=dataset.path)
