"""The titler that ships in saved_models/title/."""

import json

import numpy as np
import pytest

import vtg_tf
from vtg_tf.evaluation.protocols import score_captions
from vtg_tf.export import signatures
from vtg_tf.export.ready_made import BUNDLE
from vtg_tf.metrics.highlights import clip_labels, mean_average_precision

PLAIN_WORDS = {  # For ActivityNet's classes.
    "Playing blackjack": "card",
    "Playing congas": "drum",
    "Playing flauta": "flute",
    "Playing ten pins": "bowling",
    "Powerbocking": "stilts",
    "Removing ice from car": " car",
    "Skateboarding": "skateboard",
    "Slacklining": "slackline",
    "Snatch": "weight",
    "Tumbling": "gymnast",
}


@pytest.fixture(scope="module")
def model():
    return vtg_tf.load(BUNDLE / "title", feature_rate=0.5)


@pytest.fixture
def noise(tmp_path):
    rows = np.random.default_rng(0).normal(size=(24, 768))
    np.save(tmp_path / "noise.npy", rows / np.linalg.norm(rows, axis=1, keepdims=True))
    return tmp_path / "noise.npy"


def test_noise_gets_a_warning_and_no_story(model, noise):
    found = model.title(noise)
    assert found.confidence == 0 and "noise" in found.warning and "person" not in found.caption


def test_real_videos_get_headlines_and_highlights_of_their_action(model, shared_data):
    actions = json.loads((shared_data / "activitynet" / "actions.json").read_text())
    titles = list(model.titles(shared_data / "activitynet" / "real" / "features.npz"))
    labels, named, inside = [], [], []
    for title in titles:
        segments = actions[title.video]["annotations"]
        spans, action = [segment["segment"] for segment in segments], segments[0]["label"]
        labels.append(clip_labels(spans, len(title.curve), title.clip_seconds))
        named.append(PLAIN_WORDS.get(action, action.lower()) in title.title.lower())
        inside += [any(a <= time <= b for a, b in spans) for time in np.linspace(*title.highlight)]
    assert sum(named) >= 14 and all(3 <= len(title.title.split()) <= 10 for title in titles)
    assert mean_average_precision([title.curve for title in titles], labels) >= 0.84
    assert np.mean(inside) >= 0.75


def test_its_captions_score_what_its_card_says(model, shared_data):
    clips = json.loads((shared_data / "clips" / "annotations.json").read_text())
    wanted = {k: v["titles"] for k, v in clips.items() if v["split"] == "test" and not v["sparse"]}
    [titler] = model.source.predictors("title")
    with np.load(shared_data / "clips" / "features.npz") as features:
        requests = [signatures.feature_inputs(signatures.DEFAULT, features[x]) for x in wanted]
    written = titler.run(signatures.DEFAULT, signatures.batched(requests))["caption"]
    captions = dict(zip(wanted, map(bytes.decode, written), strict=True))
    found = score_captions(captions, wanted, java=False).scores["CIDEr"]
    assert found == pytest.approx(titler.card.scores["test"]["CIDEr"], abs=0.5)
    assert not any("talking about" in caption for caption in captions.values())
