"""The describer that ships in saved_models/paragraph/."""

import json

import numpy as np
import pytest

import vtg_tf
from tests.serving.model_server import Loaded, ModelServer
from vtg_tf.analysis.subject.tree import read_tree
from vtg_tf.data.annotation import Event
from vtg_tf.evaluation.protocols import score_paragraphs
from vtg_tf.export import signatures
from vtg_tf.grounded.training.concepts import LISTS
from vtg_tf.render import subtitles
from vtg_tf.text import concepts, headlines

BOWLING, FLUTE, PAINTBALL = "v_DLJqhYP-C0k", "v_o1WPnnvs00I", "v_9DVsv84awMg"
PAINTING, THROWS = "v_qF3EbR8y8go", "v_9-yueOtwiL8"


@pytest.fixture(scope="module")
def model():
    return vtg_tf.load(feature_rate=0.5)


@pytest.fixture(scope="module")
def describe(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("rows") / "video.npy"

    def describe(rows):
        np.save(path, rows)
        return model.describe(path)

    return describe


@pytest.fixture(scope="module")
def real(shared_data):
    return dict(np.load(shared_data / "activitynet" / "real" / "features.npz"))


@pytest.fixture(scope="module")
def stories(describe, real):
    return {name: describe(rows) for name, rows in real.items()}


def test_noise_gets_a_warning_and_no_story(describe):
    story = describe(np.random.default_rng(0).normal(size=(6, 768)).repeat(8, axis=0))
    assert (story.confidence, len(story.events)) == (0, 1) and "noise" in story.warning


def test_a_black_video_gets_a_warning(describe, real):
    story = describe(real[PAINTING][:1].repeat(30, axis=0))  # That video opens on black.
    assert story.confidence == 0 and "blank" in story.warning and "black" in story.paragraph


def test_every_concept_is_stated_with_a_verb_in_words_that_the_describer_has():
    for concept in concepts.read_folder(LISTS):
        stated = {*concept.statement.split()}
        assert stated <= {*concept.sentence.split(), *headlines.STATING_WORDS}
        assert {"is", "are", "shows"} & stated


def test_events_cover_each_video_in_order_and_tell_each_thing_once(stories):
    for story in stories.values():
        starts, ends, sentences = zip(*story.events, strict=True)
        assert (starts[0], max(ends)) == (0, story.duration) and list(starts) == sorted(starts)
        assert all(start <= max(ends[:n]) for n, start in enumerate(starts) if n)
        assert len(set(sentences)) == len(sentences)
        words = set(story.paragraph.lower().replace(".", "").split())
        assert not words & {"again", "continues", "returns"} and not {"man", "woman"} <= words
    assert len(stories[THROWS].events) == 1  # Its frames pass for the shot put and the discus.


def test_the_client_picks_the_subject_that_the_graph_does(model, real):
    [describer] = model.source.predictors("paragraph")
    tree = read_tree(describer.concept_list)
    for rows in real.values():
        found = describer.predict(rows, signatures.CONCEPTS)
        assert tree.ranked(found["probabilities"])[0] == found["subject"]


def test_a_server_gives_the_same_paragraph(model, real, stories, tmp_path):
    server, [describer] = ModelServer(), model.source.predictors("paragraph")
    server.reset({"paragraph": Loaded(describer.path)})
    np.save(tmp_path / "video.npy", real[BOWLING])
    try:
        for address in server.addresses.values():
            remote = vtg_tf.load(server=address, feature_rate=0.5)
            assert remote.describe(tmp_path / "video.npy").events == stories[BOWLING].events
    finally:
        server.stop()


def test_real_videos_are_named_without_tics_or_repetition(stories, shared_data):
    for name, word in {BOWLING: "bowling", FLUTE: "flute", PAINTBALL: "paintball"}.items():
        assert word in stories[name].paragraph and not stories[name].warning
    text = " ".join(story.paragraph for story in stories.values())
    assert not any(tic in text for tic in (" seen ", "leads into", "in the background"))
    videos = json.loads((shared_data / "activitynet" / "real" / "annotations.json").read_text())
    references = {
        name: [
            [Event(*span, text) for span, text in zip(v["timestamps"], v["sentences"], strict=True)]
        ]
        for name, v in videos.items()
    }
    told = {name: story.events for name, story in stories.items()}
    assert score_paragraphs(told, references, java=False).scores["RE"] < 5


def test_their_subtitles_and_chapters_can_be_published(stories):
    for story in stories.values():
        assert not subtitles.warnings(story.events, story.duration, "srt")
        assert story.chapters[0].start == 0
        assert all(0 < len(chapter.name.split()) <= 8 for chapter in story.chapters)


@pytest.mark.parametrize("before", ["paintball", "noise"])
def test_an_event_in_the_last_minute_of_three_hours_is_found(describe, real, before):
    rows = real[PAINTBALL] if before == "paintball" else np.ones((1, 768), np.float16)
    story = describe(np.vstack([np.resize(rows, (5370, 768)), real[BOWLING][30:60]]))
    starts = [event.start for event in story.events if "bowling" in event.sentence]
    assert starts and 10730 <= starts[0] <= 10760 and not story.warning
