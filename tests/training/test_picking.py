"""How a title picks its window: by equation 4, by its embedding, or by both."""

import numpy as np
import pytest

from tests import toy
from tests.training import planted
from vtg_tf.errors import InputError, UsageError
from vtg_tf.models.titles.windows import Windows
from vtg_tf.training import workflow
from vtg_tf.training.config.resolve import resolve_config
from vtg_tf.training.runs.job import Job
from vtg_tf.training.runs.run import Run
from vtg_tf.training.titles import matching, windows
from vtg_tf.training.titles.inference import TitlerInference
from vtg_tf.training.titles.matching import window_cosines
from vtg_tf.training.titles.recipe import STAGES, Recipe
from vtg_tf.video.backbones.catalog import DEFAULT_BACKBONE

AUTO = "highlight.pick_by=auto"


def embed(titles):
    """A text tower for the planted videos: a title lies where its animal's rows do."""
    return np.eye(8)[[toy.ANIMALS.index(title.split()[1]) for title in titles]]


@pytest.fixture(autouse=True)
def text_tower(monkeypatch):
    monkeypatch.setattr(windows, "SentenceEncoder", lambda _: embed)
    monkeypatch.setattr(matching, "WIDTH", 8)


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    return {
        backbone: planted.write_dataset(tmp_path_factory.mktemp("planted"), backbone=backbone)
        for backbone in (DEFAULT_BACKBONE, "toy")
    }


def configure(variant, *overrides):
    return resolve_config(variant, preset="demo", overrides=[toy.TINY, *overrides])


def test_a_window_scores_the_mean_cosine_of_its_rows_and_titles(tmp_path):
    def edit(entries, features):
        entries["train0"]["titles"] = ["a dog", "a cat", "a cat", "one too many"]
        entries["train1"]["titles"] = []
        features["train0"] *= np.arange(1, 9)[:, None]
        entries["train2"] |= {"duration": 3, "highlights": []}
        features["train2"] = features["train2"][:3]

    train = planted.write_dataset(tmp_path, edit=edit).split("train")
    found = window_cosines(train, Windows(rows_per_clip=3, num_clips=2), embed)
    for index, rows in train.stream().as_numpy_iterator():
        titles, rows = train.videos[index].labels.titles[:3], rows.astype(float)
        if zeros := {"train1": [0, 0], "train2": [0]}.get(train.videos[index].id):
            assert found[index].tolist() == zeros
            continue
        cosines = rows / np.linalg.norm(rows, axis=1, keepdims=True) @ embed(titles).T
        expected = [cosines[:6].mean(), cosines[3:].mean()]
        np.testing.assert_allclose(found[index], expected, atol=1e-5)


def test_embeddings_teach_the_detector_the_highlights_that_the_labels_lack(datasets, tmp_path):
    dataset = datasets[DEFAULT_BACKBONE]
    run = Run(tmp_path)
    run.begin(config := configure("hl", AUTO), dataset)
    recipe = Recipe(Job(config, dataset, run))
    recipe.run()
    stages = sorted(path.name for path in tmp_path.glob("stages/*"))
    assert stages == ["captioner-1", "detector-1", "windows-1"]
    picked = windows.load_spans(recipe.windows)
    np.testing.assert_array_equal(picked, planted.true_spans(dataset.split("train")))
    learnt = recipe.detector.result["highlight_mAP"]
    recipe.detect_labels()
    assert recipe.detector.result["highlight_mAP"] < 90 < learnt


@pytest.mark.parametrize(("pick_by", "window"), [("loss", 0), ("embedding", 2), ("both", 1)])
def test_the_join_takes_the_window_that_both_find_good(
    datasets, tmp_path, monkeypatch, pick_by, window
):
    def each(*scores):
        return lambda *_: [np.array(scores)] * planted.SIZES["train"]

    monkeypatch.setattr(TitlerInference, "window_losses", each(20.0, 25, 90, 90))
    monkeypatch.setattr(windows, "window_cosines", each(0.0, 0.08, 0.09, 0))
    monkeypatch.setattr(windows.weights, "load", lambda *_: None)
    config = configure("hl", f"highlight.pick_by={pick_by}")
    recipe = Recipe(Job(config, datasets[DEFAULT_BACKBONE], Run(tmp_path)))
    recipe.pick_by_labels()
    recipe.captioner = recipe.windows  # Any stage will do, since its weights are not read.
    recipe.pick_by_captioner()
    assert set(windows.load_spans(recipe.windows)[:, 0]) == {window}


@pytest.mark.parametrize(
    ("variant", "setting", "backbone", "is_direct"),
    [
        ("hl-0", AUTO, DEFAULT_BACKBONE, True),
        ("hl-web-aug", f"{AUTO},augmentation.source=none", DEFAULT_BACKBONE, True),
        ("hl", AUTO, "toy", False),
        ("hl", "highlight.pick_by=both", DEFAULT_BACKBONE, False),
        ("hl-1", AUTO, DEFAULT_BACKBONE, False),
        ("hl", f"{AUTO},stages=[train_captioner,refine]", DEFAULT_BACKBONE, False),
    ],
)
def test_only_embeddings_alone_do_without_the_turns(
    datasets, tmp_path, monkeypatch, variant, setting, backbone, is_direct
):
    config, ran = configure(variant, setting), []
    recipe = Recipe(Job(config, datasets[backbone], Run(tmp_path)))
    for name in (*STAGES, "finish"):
        monkeypatch.setattr(recipe, name, lambda name=name: ran.append(name))
    recipe.run()
    direct = ["pick_by_embedding", "detect_windows", "train_captioner"]
    assert ran == [*(direct if is_direct else config.stages), "finish"]


def test_the_paper_preset_keeps_equation_4():
    assert resolve_config("hl", preset="paper").highlight.pick_by == "loss"
    assert resolve_config("hl", preset="cpu").highlight.pick_by == "auto"


@pytest.mark.parametrize(
    "setting",
    [
        "highlight.pick_by=embedding",
        "highlight.pick_by=both",
        "stages=[pick_by_embedding,train_captioner]",
    ],
)
def test_embeddings_need_a_text_tower(datasets, tmp_path, setting):
    with pytest.raises(UsageError, match="come from toy"):
        workflow.train(configure("hl", setting), tmp_path / "run", data=datasets["toy"].path)
    assert not (tmp_path / "run").exists()


def test_projected_rows_are_not_compared_with_titles(datasets, tmp_path, monkeypatch):
    monkeypatch.setattr(matching, "WIDTH", 9)
    dataset = datasets[DEFAULT_BACKBONE]
    with pytest.raises(InputError, match="its rows are 8 wide"):
        workflow.train(configure("hl", "highlight.pick_by=both"), tmp_path / "a", data=dataset.path)
    assert Recipe(Job(configure("hl", AUTO), dataset, Run(tmp_path)))._picking.method == "loss"


def test_videos_of_one_window_have_nothing_to_embed(datasets):
    def refuse(titles):
        assert not titles
        return np.array([])

    found = window_cosines(datasets["toy"].split("train"), Windows(1, planted.ROWS), refuse)
    assert {tuple(each) for each in found} == {(0,)}
