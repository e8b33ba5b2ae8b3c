"""The one check that every network passes: it builds, steps, saves and reloads.

tests/serving/test_export.py exports them.
"""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import keras
import numpy as np
import pytest
import tensorflow as tf

import vtg_tf.models as zoo
from examples.captioner import Example
from tests import toy, toy_concepts
from vtg_tf.grounded.networks.scenes import SceneLocalizer
from vtg_tf.grounded.networks.scorer import ConceptScorer
from vtg_tf.grounded.training.concepts import concept_words
from vtg_tf.grounded.training.describer import GroundedNetworks
from vtg_tf.grounded.training.titler import grounded, hinted_captioner
from vtg_tf.text import concepts as lists
from vtg_tf.text.headlines import STATING_WORDS
from vtg_tf.text.vocabulary import Vocabulary
from vtg_tf.training.config.resolve import resolve_config
from vtg_tf.training.paragraphs.build import HIERARCHICAL_RNN
from vtg_tf.training.titles.build import build_titler

DTYPES = ["float32", "mixed_bfloat16"]
TITLERS = ["sa", "s2vt", "transformer", "hinted", "example"]
DESCRIBERS = [
    "selector",
    "grounded",
    HIERARCHICAL_RNN,
    "equal_parts",
    "candidates",
    "nms",
    "summary",
]
IN_BOTH_DTYPES = ["hinted", "selector"]  # One piece of code saves the dtype of every network.
ROWS = tf.constant([toy_concepts.frames(*[a] * 3, *[b] * 3) for a, b in (("violin", "dog"),) * 2])
NUM_ROWS = tf.constant([6, 4])
CLIPS, TOKENS = zoo.Clips(ROWS, NUM_ROWS), tf.constant([[4, 5, 2], [6, 2, 0]])
EVENTS = zoo.Events(tf.constant([[[0, 3], [3, 6]], [[0, 4], [0, 0]]]), tf.constant([2, 1]))
STORY = zoo.Story(EVENTS, tf.constant([[[4, 5, 2], [6, 2, 0]], [[7, 2, 0], [0, 0, 0]]]))


def build(name, dtype, concepts):
    words = Vocabulary.build([*concept_words(concepts), *STATING_WORDS, "the"])
    sizes, is_hinted = (
        "captioner.max_words=6,captioner.num_layers=1",
        name in ("hinted", "grounded"),
    )
    if name in DESCRIBERS:
        hints = ["captioner.hinted=true"] * is_hinted
        hints += ["stages=[find_scenes]"] * (name != "selector")  # The quicker localiser to trace.
        config = resolve_config(
            "mft", overrides=[toy.TINY_PARAGRAPHS, "captioner.max_words=6", *hints]
        )
        data = SimpleNamespace(width=toy_concepts.WIDTH, rate=1.0)
        model = GroundedNetworks(config, data, words, dtype, concepts=concepts).describer(name)
        model.vocabulary = words
    else:
        config = resolve_config(
            "hl", captioner="sa" if name == "example" else name, overrides=[toy.TINY, sizes]
        )
        options = {"vocabulary": words, "windows": zoo.Windows(1, 2), "dtype": dtype}
        options["with_detector"] = name in ("sa", "hinted")  # It is the same beside any captioner.
        if is_hinted:
            options["captioner"] = hinted_captioner(
                config, concepts, words, toy_concepts.WIDTH, dtype
            )
        if name == "example":
            options["captioner"] = Example(
                feature_width=toy_concepts.WIDTH,
                vocabulary_size=len(words),
                embedding_size=6,
                hidden_size=8,
                dtype=dtype,
            )
        model = build_titler(config, width=toy_concepts.WIDTH, **options)
        if is_hinted:
            model = grounded(model, config, {"ngrams": ". . . a"})
    if is_hinted:
        scorer = model.captioner.scorer
        scorer.embeddings.assign(toy_concepts.encode([c.sentence for c in concepts]))
        scorer.mean_frame.assign(np.eye(toy_concepts.WIDTH)[-1])
    return model


def calls(model):
    """The model and each of its parts that can be called alone, with their inputs."""
    yield "whole", model, (ROWS, NUM_ROWS)
    yield "captioner", model.captioner, (CLIPS, TOKENS)
    if detector := getattr(model, "detector", None):
        yield "detector", detector, (CLIPS,)
    if localizer := getattr(model, "localizer", None):
        yield "localizer", localizer, (ROWS, NUM_ROWS)
    if scorer := getattr(model.captioner, "scorer", None):
        yield "scorer", scorer, (ROWS[0],)


def lessons(model):
    """Each network that has a loss, with a batch for it."""
    if isinstance(model, zoo.Titler):
        both = [(model, (CLIPS, TOKENS)), (model.detector, (CLIPS, tf.eye(2, 6)))]
        return both[: 1 + bool(model.detector)]
    learners = [model, model.localizer][: 1 + isinstance(model.localizer, zoo.EventLocalizer)]
    return [(learner, (ROWS, NUM_ROWS, STORY)) for learner in learners]


def numpy(nest):
    return tf.nest.map_structure(lambda x: x.numpy(), nest)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    concepts = lists.read_folder(toy_concepts.write_lists(tmp_path_factory.mktemp("lists")))
    return {(n, dtype): build(n, dtype, concepts) for n in TITLERS + DESCRIBERS for dtype in DTYPES}


@pytest.fixture(scope="module")
def reloaded(models, tmp_path_factory):
    """By file name: what was expected of each saved model, and what a new process found."""
    folder, inputs, expected, done = tmp_path_factory.mktemp("zoo"), {}, {}, set()
    for (name, dtype), model in models.items():
        if dtype != "float32" and name not in IN_BOTH_DTYPES:
            continue
        for part, network, given in calls(model):
            if part == "whole" or (type(network), dtype) not in done:
                done.add((type(network), dtype))
                network.save(folder / (file := f"{name}-{dtype}-{part}.keras"))
                about = type(network).__name__, network.dtype_policy.name, network.get_weights()
                inputs[file], expected[file] = numpy(given), (*about, numpy(network(*given)))
    (folder / "calls").write_bytes(pickle.dumps(inputs))
    path = {"PYTHONPATH": os.pathsep.join(sys.path)}
    program = [sys.executable, Path(__file__).with_name("reload.py"), folder]
    subprocess.run(program, check=True, env=os.environ | path)
    found = pickle.loads((folder / "found").read_bytes())
    return {file: (expected[file], found[file]) for file in expected}


every_model = pytest.mark.parametrize("name", TITLERS + DESCRIBERS)


@every_model
def test_a_new_process_gets_the_same_outputs_from_the_file(reloaded, name):
    files = [file for file in reloaded if file.startswith(f"{name}-")]
    assert sum(file.endswith("whole.keras") for file in files) == 1 + (name in IN_BOTH_DTYPES)
    for file in files:
        for expected, found in zip(*map(tf.nest.flatten, reloaded[file]), strict=True):
            if np.asarray(expected).dtype.kind == "f":  # The two processes' kernels may differ.
                rounding = 1e-5 if "float32" in file else 0.03
                np.testing.assert_allclose(found, expected, rounding, rounding, err_msg=file)
            else:
                np.testing.assert_array_equal(found, expected, err_msg=file)


@every_model
@pytest.mark.parametrize("dtype", DTYPES)
def test_steps_of_fit_lower_the_loss(models, name, dtype):
    model = models[name, dtype]
    for network, batch in lessons(type(model).from_config(model.get_config())):
        before = tf.reduce_mean(network.batch_loss(batch))
        network.compile(keras.optimizers.SGD(0.02), run_eagerly=True)
        for _ in range(2):
            network.train_step(batch)
        assert tf.reduce_mean(network.batch_loss(batch)) < before


def test_the_check_leaves_out_no_network(models):
    def descendants(kind):
        return {x for child in kind.__subclasses__() for x in (child, *descendants(child))}

    ours = {kind for kind in descendants(zoo.Network) if kind.__module__.startswith("vtg_tf.")}
    checked = {type(x) for model in models.values() for x in (model, *model.layers)}
    checked |= {ConceptScorer}
    assert SceneLocalizer in checked
    assert {kind for kind in ours if not any(issubclass(x, kind) for x in checked)} == set()


def test_a_config_is_json_and_keeps_what_is_shared_and_what_was_replaced(models):
    model = models["grounded", "float32"]
    again = type(model).from_config(json.loads(json.dumps(model.get_config())))
    assert again.captioner.scorer is again.scene_scorer.finder.scorer is not model.captioner.scorer
    assert again.vocabulary.words == model.vocabulary.words
    again.decoder = zoo.Decoder(method="beam", bad_phrases=((4, 5),))
    assert type(model).from_config(again.get_config()).decoder == again.decoder


def test_a_config_from_a_later_release_is_refused(models):
    with pytest.raises(ValueError, match="needs a newer vtg-tf"):
        zoo.Titler.from_config(models["sa", "float32"].get_config() | {"format_version": 2})


def test_the_summary_names_the_parts_and_counts_each_weight_once(models):
    model, printed = models["grounded", "float32"], []
    model.summary(print_fn=printed.append)
    lines = printed[0].splitlines()
    top = [line.split() for line in lines[2:-3] if not line.startswith(" ")]
    assert [cells[0] for cells in top] == ["captioner", "selector", "support", "phrasebook"]
    total = sum(int(cells[-1].replace(",", "")) for cells in top)
    assert lines[-3] == f"Total params: {total:,}" == f"Total params: {model.count_params():,}"
    assert any("attention" in line and "query [12, 4]" in line for line in lines)
