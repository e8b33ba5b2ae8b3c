"""What the rounds of section 4.2 keep, and what the ceiling is shown."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from benchmarks.titles import few, hits, unseen
from tests import toy
from tests.training import planted
from vtg_tf.errors import InputError
from vtg_tf.training import workflow
from vtg_tf.training.config.base import Schedule
from vtg_tf.training.config.resolve import resolve_config
from vtg_tf.training.engine.board import Board
from vtg_tf.training.engine.fit import Examples, fit
from vtg_tf.training.engine.trainer import Trainer
from vtg_tf.training.runs.job import Job
from vtg_tf.training.runs.run import Run
from vtg_tf.training.runs.stages import Stage
from vtg_tf.training.titles import captioner, detector, labels
from vtg_tf.training.titles.recipe import Recipe
from vtg_tf.training.titles.windows import load_spans


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return planted.write_dataset(tmp_path_factory.mktemp("planted"))


@pytest.fixture
def recipe_for(dataset, tmp_path_factory):
    def make(variant, *overrides):
        config = resolve_config(variant, preset="demo", overrides=[toy.TINY, *overrides])
        return Recipe(Job(config, dataset, Run(tmp_path_factory.mktemp("run"))))

    return make


@pytest.mark.parametrize(
    ("setting", "kept"),
    [("keep_labels=true", planted.LABELLED), ("keep_labels=false", 0), ("use_labels=false", 0)],
)
def test_labels_outrank_picked_windows(recipe_for, dataset, tmp_path, monkeypatch, setting, kept):
    def stop(_, targets, **__):
        raise StopIteration(targets)

    monkeypatch.setattr(detector, "detector_examples", stop)
    starts = planted.true_spans(dataset.split("train"))[:, :1]
    np.save(tmp_path / "spans.npy", (starts + 2) % planted.ROWS + [0, 2])
    recipe = recipe_for("hl", f"highlight.{setting}")
    recipe.windows = Stage("windows-1", "wrong", 0, tmp_path)
    with pytest.raises(StopIteration) as stopped:
        recipe.detect_windows()
    [targets] = stopped.value.args
    assert len(targets) > 0.8 * planted.SIZES["train"]
    assert sum(clips[starts[index, 0]] for index, clips in targets.items()) == kept


@pytest.mark.parametrize(
    ("setting", "new_map", "kept"),
    [
        ("keep_better_detector=true", 61, "new"),
        ("keep_better_detector=true", 60, "old"),
        ("keep_better_detector=false", 61, "old"),
        ("use_labels=false", 61, "old"),
    ],
)
def test_a_rejected_round_leaves_its_detector_only_if_that_is_better(
    recipe_for, tmp_path, monkeypatch, setting, new_map, kept
):
    def stage(name, **result):
        return Stage(name, name, 0, tmp_path, result)

    def rescore(captioner, *, detector):
        return stage(f"{captioner.name} beside {detector.name}", CIDEr=29, ROUGE_L=0)

    recipe = recipe_for("hl", f"highlight.{setting}")
    recipe.captioner = stage("old", CIDEr=30, ROUGE_L=0)
    recipe.detector = stage("old", highlight_mAP=60)
    worse, refined = stage("new", CIDEr=29, ROUGE_L=0), stage("new", highlight_mAP=new_map)
    monkeypatch.setattr(recipe, "pick_by_captioner", lambda: None)
    monkeypatch.setattr(recipe._detecting, "run", lambda **_: refined)
    monkeypatch.setattr(recipe._captioning, "run", lambda **_: worse)
    monkeypatch.setattr(recipe._captioning, "rescore", rescore)
    recipe.refine()
    assert recipe.detector.name == kept
    assert recipe.captioner.name == ("old beside new" if kept == "new" else "old")


@pytest.mark.parametrize(("score_start", "epoch"), [(True, 0), (False, 1)])
def test_a_stage_that_only_harms_keeps_its_start(tmp_path, score_start, epoch):
    model = keras.Sequential([keras.Input([1]), keras.layers.Dense(1, use_bias=False)])
    [weight] = model.weights
    weight.assign([[1.0]])
    trainer = Trainer(model, lambda x: {"loss": model(x)[:, 0]}, tf.distribute.get_strategy())
    result = fit(
        trainer,
        Examples(2, lambda size, *_: tf.data.Dataset.from_tensors(tf.ones([size, 1]))),
        Schedule(learning_rate=0.25, batch_size=2, patience=2, score_start=score_start),
        validate=lambda: {"score": weight.numpy().item()},
        stage=Stage("model-1", "key", 0, tmp_path),
        board=Board(tmp_path),
    )
    assert result == {"epoch": epoch, "score": pytest.approx(1 - 0.25 * epoch, abs=1e-3)}


def test_a_fitted_window_is_a_multiple_of_the_median_highlight(dataset):
    def clips(*overrides):
        config = resolve_config("hl", preset="demo", overrides=overrides)
        return labels.fit_windows(config.highlight, dataset.split("train")).num_clips

    assert (clips(), clips("highlight.window_scale=3")) == (2, 6)
    assert clips("highlight.window_scale=3,highlight.fit_window=false") == 3


def test_the_ceiling_learns_and_is_validated_on_the_labels(recipe_for, dataset, monkeypatch):
    def stop(*_, validate, **__):
        validate()

    def caption(_, spans, __):
        raise StopIteration(spans)

    recipe = recipe_for("hl-ceiling")
    monkeypatch.setattr(captioner, "fit", stop)
    monkeypatch.setattr(recipe._captioning._inference, "caption", caption)
    recipe.pick_by_labels()
    shown, true = load_spans(recipe.windows), planted.true_spans(dataset.split("train"))
    is_true, is_whole = (shown == true).all(axis=1), (shown == [0, planted.ROWS]).all(axis=1)
    assert is_true.sum() == planted.LABELLED and (is_true | is_whole).all()
    assert recipe.windows.result["labelled_share"] == is_true.mean()
    with pytest.raises(StopIteration) as stopped:
        recipe.train_captioner()
    np.testing.assert_array_equal(stopped.value.args[0], planted.true_spans(dataset.split("val")))


def test_the_ceiling_needs_labels(tmp_path):
    bare = toy.write_dataset(tmp_path, edit=lambda e, _: [v.pop("highlights") for v in e.values()])
    with pytest.raises(InputError, match="hl-ceiling learns from labelled highlights"):
        workflow.train(resolve_config("hl-ceiling"), tmp_path / "run", data=bare.path)


def test_the_benchmark_counts_hits():
    spans = np.array([[0, 4], [3, 7], [0, 20], [4, 8]])
    assert hits(spans, np.array([[2, 6], [0, 4], [5, 9], [0, 4]])).tolist() == [1, 0, 1, 0]


def test_the_benchmark_keeps_one_training_video_for_each_highlight():
    entries = {"a-0": "train", "a-1": "train", "b-10": "train", "c-1": "val"}
    assert list(few({name: {"split": split} for name, split in entries.items()})) == ["a-0", "c-1"]


def test_the_benchmark_counts_distinct_unseen_words(tmp_path):
    def retitle(entries, _):
        for entry in entries.values():
            entry["titles"] = ["the the dog yawns" if entry["split"] == "test" else "the dog runs"]

    assert unseen(toy.write_dataset(tmp_path, edit=retitle)) == pytest.approx(1 / 3)
