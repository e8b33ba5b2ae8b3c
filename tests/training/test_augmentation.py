"""Sentences that have no video, and SCST for titles, on the toy dataset."""

import json

import numpy as np
import pytest
import tensorflow as tf

from tests import gpu, toy, toy_siglip
from vtg_tf.data.augmentation import bridge
from vtg_tf.errors import InputError, UsageError
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.training import workflow
from vtg_tf.training.config.resolve import resolve_config
from vtg_tf.training.engine import weights
from vtg_tf.training.runs.job import Job
from vtg_tf.training.runs.run import Run
from vtg_tf.training.runs.sources import Sources
from vtg_tf.training.titles import captioner as captioning
from vtg_tf.training.titles import scst
from vtg_tf.training.titles.recipe import Recipe
from vtg_tf.video.backbones import DEFAULT_BACKBONE
from vtg_tf.video.backbones.sentences import SentenceEncoder

NEAR, FAR = ["a dog sprints", "one cat runs home", "that owl runs"], ["taxes rise"]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return toy.write_dataset(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    (folder / "sentences.txt").write_text("\n".join(NEAR + FAR))
    vectors = dict.fromkeys([*toy.ANIMALS, "runs"], "1 0") | {"taxes": "0 1"}
    (folder / "vectors.txt").write_text("".join(f"{w} {v}\n" for w, v in vectors.items()))
    return Sources(sentences=[folder / "sentences.txt"], word_vectors=folder / "vectors.txt")


def configure(variant, *overrides, **options):
    return resolve_config(variant, preset="demo", overrides=[toy.TINY, *overrides], **options)


@pytest.fixture
def first_epoch(tmp_path_factory, monkeypatch):
    """Runs a variant up to its first step: its model, its words and `(sentence, clips)` pairs."""

    def look(config, dataset, sources=None):
        def stop(trainer, examples, *_, **__):
            raise StopIteration(trainer.model, examples)

        monkeypatch.setattr(captioning, "fit", stop)
        recipe = Recipe(Job(config, dataset, Run(tmp_path_factory.mktemp("run")), sources=sources))
        with pytest.raises(StopIteration) as stopped:
            recipe.train_captioner()
        model, examples = stopped.value.args
        pairs = [
            (recipe._vocabulary.decode(ids), values[:count])
            for clips, tokens in examples.batches(8, 0, 1).as_numpy_iterator()
            for values, count, ids in zip(*clips, tokens, strict=True)
        ]
        assert len(pairs) == examples.count
        return model, recipe._vocabulary.words, pairs

    return look


def projected(model, rows):
    return model.projection(Clips(tf.constant(rows[None]), tf.constant([len(rows)]))).values[0]


@pytest.mark.parametrize(("captioner", "first_entry"), [("sa", 1), ("s2vt", 0)])
def test_each_dummy_observation_is_the_papers(
    first_epoch, dataset, sources, captioner, first_entry
):
    model, words, pairs = first_epoch(configure("web-aug", captioner=captioner), dataset, sources)
    assert model.dummy_observation().tolist() == [first_entry] + [0] * (toy.WIDTH - 1)
    assert sorted(text for text, _ in pairs if not text.startswith("the")) == sorted(NEAR)
    assert {"sprints", "home"} <= set(words) and "taxes" not in words
    # What the network is given is A v + b, at every time: a column of A, or nothing.
    linear = model.projection.linear
    expected = first_entry * linear.kernel.numpy()[0] + linear.bias.numpy()
    for text, clips in pairs:
        assert np.allclose(projected(model, clips), expected, atol=1e-6) == (text in NEAR)


def test_the_zero_observation_is_zero_before_standardising(first_epoch, dataset, sources):
    pairs = first_epoch(configure("web-aug", "augmentation.observation=zero"), dataset, sources)[2]
    assert sorted(text for text, clips in pairs if not clips.any()) == sorted(NEAR)


def test_a_marker_is_learnt_from_sentences_alone_and_is_not_stored(
    first_epoch, dataset, sources, tmp_path
):
    config = configure("web-aug", "augmentation.observation=marker", captioner="s2vt")
    marked, _, pairs = first_epoch(config, dataset, sources)
    plain = marked.captioner

    def learns(text):
        rows = dict(pairs)[text]
        with tf.GradientTape() as tape:
            loss = marked(
                Clips(tf.constant([rows]), tf.constant([len(rows)])), tf.constant([[4, 2]])
            )
        gradients = tape.gradient(loss, [marked.marker, plain.projection.linear.bias])
        return [bool(np.any(gradient)) for gradient in gradients]

    assert learns(NEAR[0]) == [True, False]
    assert learns("the dog runs") == [False, True]
    assert len(marked.trainable_weights) == len(plain.trainable_weights) + 1
    assert len(marked.rate_multipliers()) == len(plain.rate_multipliers())
    weights.save(marked, tmp_path / "marked.weights.h5")
    weights.save(plain, tmp_path / "plain.weights.h5")
    weights.load(marked, tmp_path / "plain.weights.h5")
    stored, own = map(toy.stored_arrays, tmp_path.glob("*.h5"))
    assert stored == own


def test_held_out_labels_change_neither_examples_nor_words(first_epoch, dataset, sources, tmp_path):
    def rewrite(entries, _):
        for entry in entries.values():
            if entry["split"] != "train":
                entry.update(titles=["taxes rise"], descriptions=["zebra"], highlights=[[0, 1]])

    other, trained_vectors = (
        toy.write_dataset(tmp_path, edit=rewrite),
        Sources(sentences=sources.sentences),
    )
    for variant, given in (("web-aug", sources), ("web-aug", trained_vectors), ("desc-aug", None)):
        results = [first_epoch(configure(variant), data, given)[1:] for data in (dataset, other)]
        np.testing.assert_equal(*results)


def test_descriptions_come_with_their_video_or_with_the_dummy(first_epoch, dataset):
    def described(variant, *overrides):
        pairs = first_epoch(configure(variant, *overrides), dataset)[2]
        return [(text, clips) for text, clips in pairs if text.endswith("wakes")]

    own, dummy = described("vanilla-desc"), described("desc-aug")
    assert len(own) == len(dummy) == 40
    assert all(toy.ANIMALS[clips[0, :4].argmax()] == text.split()[1] for text, clips in own)
    assert len({clips.tobytes() for _, clips in dummy}) == 1
    assert len(described("desc-aug", "augmentation.max_ratio=0.25")) == 10


@pytest.mark.parametrize("share", [0, 0.6])
def test_an_embedded_sentence_is_its_own_observation(
    first_epoch, sources, tmp_path, monkeypatch, share
):
    def standardised(rows):
        return (rows - rows.mean(0)) / np.sqrt(rows.var(0) + 0.1 * rows.var(0).mean() + 1e-12)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    weights = [str(toy_siglip.write_text_tower(tmp_path / "siglip"))]
    dataset = toy.write_dataset(tmp_path, backbone=DEFAULT_BACKBONE)
    given = Sources(**sources.paths(), backbone_weights=weights)
    settings = f"{{augmentation: {{observation: embedding, noise: 0, frame_share: {share}}}}}"
    model, _, pairs = first_epoch(configure("web-aug", settings), dataset, given)
    shown = np.array([dict(pairs)[text][0] for text in NEAR]) - model.projection.mean.numpy()

    embedded = SentenceEncoder(weights)(NEAR)
    frames = bridge.as_frames(embedded, bridge.sample_frames(dataset.split("train")))
    assert not np.allclose(standardised(frames), standardised(embedded), atol=0.1)
    expected = (1 - share) * standardised(embedded) + share * standardised(frames)
    np.testing.assert_allclose(shown * model.projection.scale.numpy(), expected, atol=1e-3)


def test_what_cannot_work_is_refused_before_anything_is_written(dataset, sources, tmp_path):
    bare = toy.write_dataset(
        tmp_path, edit=lambda e, _: [v.pop("descriptions") for v in e.values()]
    )
    for config, given, message in [
        (configure("web-aug"), None, "needs --sentences"),
        (configure("web-aug"), Sources(sentences=["absent.txt"]), "absent.txt"),
        (configure("web-aug", "augmentation.observation=embedding"), sources, "come from toy"),
        (
            configure("web-aug", "augmentation.observation=zero", captioner="hinted"),
            sources,
            "no concept",
        ),
        (configure("desc-aug"), None, "no training video has one"),
    ]:
        with pytest.raises((InputError, UsageError), match=message):
            workflow.train(config, tmp_path / "run", data=bare.path, sources=given)
    assert not (tmp_path / "run").exists()


def test_a_threshold_that_keeps_all_or_none_is_reported(dataset, sources, tmp_path, vtg):
    def train(name, lines):
        (tmp_path / name).write_text("\n".join(lines))
        return vtg(
            *(
                "train",
                "--variant=web-aug",
                f"--data={dataset.path}",
                f"--params_override={toy.TINY}",
            ),
            *(f"--sentences={tmp_path / name}", f"--word_vectors={sources.word_vectors}"),
            *(
                f"--model_dir={tmp_path / name}.run",
                "--params_override=captioner.min_word_count=999",
            ),
        )

    assert "3 of 3 sentences pass the threshold of 0.75: nearly all" in train("all", NEAR).err
    assert "nearly none" in train("few", NEAR + FAR * 4000).err
    assert "none: 0 of 1 sentences pass" in train("none", FAR).err


def test_a_table_shares_stages_resumes_and_notices_a_new_corpus(dataset, sources, tmp_path, vtg):
    corpus = tmp_path / "corpus.txt"
    corpus.write_text("\n".join(NEAR + FAR))
    command = [
        *("table", "web-aug", "hl-web-aug", f"--data={dataset.path}", f"--out={tmp_path}"),
        *("--captioner=s2vt", "--preset=demo", f"--params_override={toy.TINY}", "--format=csv"),
        *(f"--sentences={corpus}", f"--word_vectors={sources.word_vectors}"),
        "--params_override=highlight.max_rounds=0,scst.enabled=true,scst.train.max_epochs=1",
    ]
    first, again = vtg(*command), vtg(*command)
    assert (first.code, again.code) == (0, 0)
    assert "captioner-1: taken from" in first.err and "epoch" not in again.err
    assert first.out == again.out and "hl-web-aug" in first.out
    stages = tmp_path / "hl-web-aug-s2vt" / "stages"
    result = json.loads((stages / "sentences-1/stage.json").read_text())["result"]
    assert (result["read"], result["passed"], result["added"]) == (4, 3, 3)
    assert len(list(stages.glob("captioner-*"))) == 3  # web-aug's, the fine-tuned one, and SCST's.

    corpus.write_text("\n".join(NEAR))
    changed = vtg("train", f"--model_dir={stages.parent}")
    assert changed.code == 2 and "  sentences: " in changed.err


@pytest.mark.parametrize("baseline", ["greedy", "mean"])
def test_scst_alone_raises_a_titlers_reward(dataset, tmp_path, baseline):
    config = configure("vanilla", f"scst.baseline={baseline},scst.samples=4")
    recipe = Recipe(Job(config, dataset, Run(tmp_path)))
    model, titles, train = (
        recipe._captioning._model,
        recipe._captioning._titles,
        dataset.split("train"),
    )
    objective = scst.SelfCritical(model, titles, recipe._vocabulary, config)
    trainer = captioning.Trainer(model, objective, recipe._job.strategy, reported=scst.REPORTED)
    trainer.optimizer.follow(config.captioner.train, 0)
    examples = scst.video_examples(train, titles, train.whole_spans, max_clips=5)
    trainer.feed(examples.batches(20, 0, 100))
    early, _, late = (trainer.train(tf.constant(steps))["train/reward"] for steps in (5, 100, 20))
    assert late > 2 * early
    assert gpu.lacking(trainer.graph.as_graph_def()) == (set(), {gpu.REWARD})


def test_scst_can_be_averaged_with_its_start(dataset, tmp_path):
    config = configure("vanilla", "scst.start_share=0.25,scst.train.max_epochs=1")
    recipe = Recipe(Job(config, dataset, Run(tmp_path)))
    recipe.train_captioner()
    recipe.self_critical()

    def embeddings(stage):
        weights.load(recipe._titler.captioner, Run(tmp_path).weights(stage))
        return recipe._titler.captioner.embeddings.numpy()

    start, tuned, mixed = (embeddings(f"captioner-{number}") for number in (1, 2, 3))
    assert (start != tuned).any()
    np.testing.assert_allclose(mixed, 0.25 * start + 0.75 * tuned, atol=1e-7)
