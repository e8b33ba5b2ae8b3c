"""The describer that ships in saved_models/paragraph/."""

import itertools
import json

import numpy as np
import pytest

import vtg_tf
from vtg_tf.data.annotation import Event
from vtg_tf.evaluation.protocols import score_paragraphs
from vtg_tf.grounded.text import retelling
from vtg_tf.grounded.training.concepts import LISTS
from vtg_tf.render import subtitles
from vtg_tf.text import concepts

BOWLING, FLUTE, PAINTBALL = "v_DLJqhYP-C0k", "v_o1WPnnvs00I", "v_9DVsv84awMg"
PAINTING = "v_qF3EbR8y8go"


@pytest.fixture(scope="module")
def describe(tmp_path_factory):
    model, path = vtg_tf.load(feature_rate=0.5), tmp_path_factory.mktemp("rows") / "video.npy"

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
        text = concept.sentence
        ways = (retelling.stated, retelling.continued, retelling.resumed, retelling.returned_to)
        assert {*" ".join(way(text) for way in ways).split()} <= {*text.split(), *retelling.WORDS}
        assert {"is", "are", "shows"} & {*retelling.stated(text).split()}


def test_events_cover_each_video_in_order_with_no_sentence_twice(stories):
    for story in stories.values():
        assert (story.events[0].start, story.events[-1].end) == (0, story.duration)
        assert all(one.end == after.start for one, after in itertools.pairwise(story.events))
        assert len({event.sentence for event in story.events}) == len(story.events)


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


def test_a_scene_with_no_sure_subject_is_told_by_its_setting(stories):
    assert any("shows a scene in " in story.paragraph for story in stories.values())


def test_their_subtitles_and_chapters_can_be_published(stories):
    for story in stories.values():
        assert not subtitles.warnings(story.events, story.duration, "srt")
        assert story.chapters[0].start == 0
        assert all(0 < len(chapter.name.split()) <= 6 for chapter in story.chapters)


@pytest.mark.parametrize("before", ["paintball", "noise"])
def test_an_event_in_the_last_minute_of_three_hours_is_found(describe, real, before):
    rows = real[PAINTBALL] if before == "paintball" else np.ones((1, 768), np.float16)
    story = describe(np.vstack([np.resize(rows, (5370, 768)), real[BOWLING][30:60]]))
    starts = [event.start for event in story.events if "bowling" in event.sentence]
    assert starts and 10730 <= starts[0] <= 10760 and not story.warning
