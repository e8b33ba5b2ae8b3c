"""The describer that is grounded in concepts, from training to the export."""

import json

import numpy as np
import pytest

import vtg_tf
from tests import gpu, toy, toy_concepts
from vtg_tf.data.prepare import prepare_features
from vtg_tf.data.readers import read_annotations
from vtg_tf.errors import UsageError
from vtg_tf.export import signatures
from vtg_tf.grounded.training import concepts as stage
from vtg_tf.training import workflow
from vtg_tf.training.config.resolve import resolve_config
from vtg_tf.training.runs.record import ModelRecord
from vtg_tf.training.runs.sources import Sources
from vtg_tf.video.backbones import DEFAULT_BACKBONE

SETTINGS = (
    "stages=[find_scenes,train_captioner,train_selector,ground],captioner.hinted=true,"
    "captioner.max_words=12,captioner.embedding_size=24,captioner.hidden_size=24,"
    "captioner.train.min_epoch_steps=60,captioner.train.max_epochs=1,selector.tune_threshold=false,"
    "selector.train.max_epochs=1,selector.threshold=0.001,scenes.min_seconds=2,"
    "scenes.min_change=0.01,scenes.density=2,concepts.measure_priors=true,"
    "concepts.prior_weight=0.01,wording.low_confidence=0.2"
)
SAID = {
    "violin": "a {} is playing the violin with a bow",
    "discus": "a {} is hurling the discus",
    "dog": "a dog is running around",
}


def configure(*overrides):
    return resolve_config("mft", preset="demo", overrides=[toy.TINY_PARAGRAPHS, *overrides])


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("grounded"), np.random.default_rng(0)
    entries, features = {}, {}
    for number in range(60):
        subjects, who = random.permutation([*SAID])[:2], ("man", "woman")[number % 2]
        features[f"v{number}"] = toy_concepts.frames(
            *np.repeat(subjects, 3).astype("O") + f" {who}"
        )
        entries[f"v{number}"] = {
            "split": "train" if number < 54 else "val",
            "duration": 6,
            "timestamps": [[0, 3], [3, 6]],
            "sentences": [SAID[subject].format(who) for subject in subjects],
        }
    (folder / "annotations.json").write_text(json.dumps(entries))
    (folder / "features.json").write_text(json.dumps({"backbone": DEFAULT_BACKBONE, "rate": 1.0}))
    np.savez(folder / "features.npz", **features)
    labels = read_annotations([folder / "annotations.json"])
    return prepare_features(labels, folder / "features.npz", folder / "dataset").dataset


@pytest.fixture(scope="module")
def run(dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    lists = f"concepts.folder={toy_concepts.write_lists(folder / 'lists')}"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stage, "SentenceEncoder", lambda _: toy_concepts.encode)
        return workflow.train(
            configure(SETTINGS, lists), folder / "run", data=dataset.path, check=False
        )


@pytest.fixture(scope="module")
def model(run):
    return vtg_tf.load(run.path, feature_rate=1)


def rows_of(*scenes):
    return toy_concepts.frames(*np.repeat(scenes, 4))


@pytest.fixture
def describe(model, tmp_path):
    def describe(*scenes):
        np.save(tmp_path / "video.npy", rows_of(*scenes))
        return model.describe(tmp_path / "video.npy")

    return describe


def test_each_scene_is_told_in_turn(describe):
    story = describe("card", "violin woman", "zither park")
    assert [tuple(event) for event in story.events] == [
        (0, 4, "A title card is shown."),
        (4, 8, "A woman is playing the violin with a bow."),  # The network's, with a typical word.
        (8, 12, "The woman is plucking the zither in the park."),  # Training had no zither.
    ]


def test_it_says_less_when_unsure(describe):
    assert describe("discus man woman").paragraph == "A person is hurling the discus."
    assert describe("shot discus throwing").paragraph == "A person is throwing something far."


def test_no_sentence_is_said_twice_and_the_events_still_cover_the_video(describe):
    events = describe(*np.repeat(["zither", "card"] * 3, 3)[:-3]).events
    assert [tuple(event) for event in events] == [
        (0, 12, "A person is plucking the zither."),
        (12, 60, "A title card is shown."),
    ]


def test_who_is_seen_does_not_change(describe):
    assert "man" not in describe("violin man", "zither woman").paragraph


def test_noise_gets_a_warning_but_a_fade_is_passed_over(describe):
    noise = describe("static")
    assert (noise.paragraph, noise.confidence) == ("The video shows a screen full of static.", 0)
    assert "noise" in noise.warning
    faded = describe("static", "dog")
    assert ([tuple(x) for x in faded.events], faded.warning) == (
        [(0, 8, "A dog is running around.")],
        None,
    )


def test_a_padded_batch_gives_each_video_its_own_paragraph(model):
    [predictor] = model.source.predictors("paragraph")
    videos = [rows_of("dog", "card", "violin man"), rows_of("static"), rows_of("zither", "dog")]
    requests = [signatures.feature_inputs(signatures.DEFAULT, rows) for rows in videos]
    outputs = predictor.run(signatures.DEFAULT, signatures.batched(requests))
    for index, rows in enumerate(videos):
        alone = predictor.predict(rows)
        assert signatures.difference(alone, signatures.one_video(outputs, index)) is None


def test_a_word_is_allowed_only_where_its_concept_is_seen(run):
    describer, words = vtg_tf.load_keras(run.path), np.array(run.vocabulary().words)
    own = describer.captioner.scorer(toy_concepts.frames("violin man", "dog beach woman"))
    shares = describer.captioner.scorer.with_descendants(own)
    allowed = describer.support(own, shares).numpy()
    violin, dog = (set(words[row]) for row in allowed)
    assert violin - dog == {"playing", "violin", "bow", "man"}
    assert {"dog", "beach"} <= dog - violin and "woman" not in dog


def test_another_variant_can_start_from_it(run, dataset, tmp_path):
    inherited = ModelRecord.find(run.path, "paragraphs").settings()
    short = "captioner.train.min_epoch_steps=1,stages=[train_captioner,use_true_events]"
    config = resolve_config("mft", preset="demo", inherited=inherited, overrides=[short])
    config.runtime.java = False
    sources = Sources(init_from=run.path)
    tuned = workflow.train(config, tmp_path, data=dataset.path, sources=sources, export=False)
    assert tuned.outcome()["concepts"] == run.outcome()["concepts"]
    stored = json.loads((tuned.path / "stages/captioner-1/stage.json").read_text())
    assert stored["result"]["ROUGE_L"] > 80


@pytest.mark.parametrize(
    "settings",
    [
        "stages=[find_scenes,train_captioner,train_selector,ground]",
        "stages=[train_localizer,train_captioner,train_selector,ground],captioner.hinted=true",
        "stages=[find_scenes,train_localizer,train_captioner,train_selector]",
    ],
)
def test_stages_that_cannot_ground_are_refused(dataset, tmp_path, settings):
    with pytest.raises(UsageError, match="find_scenes"):
        workflow.train(configure(settings), tmp_path, data=dataset.path)


def test_every_op_of_the_steps_and_the_export_has_a_gpu_kernel(run):
    gpu.check(run.path)
