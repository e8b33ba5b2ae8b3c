"""One judgement of a video's subject, with stand-ins for the two streams and the language model."""

import dataclasses
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from vtg_tf.analysis import motion, subject
from vtg_tf.analysis.subject import who
from vtg_tf.analysis.video import Video
from vtg_tf.data.annotation import Event
from vtg_tf.export import ready_made
from vtg_tf.export.card import ModelCard, find_version
from vtg_tf.inference.remote.transport import TooLargeError
from vtg_tf.results import Highlight, Paragraph, Title
from vtg_tf.text.concepts import Concept, Role, as_json
from vtg_tf.writers import captions, sights
from vtg_tf.writers.language_model import Answer
from vtg_tf.writers.network import NetworkWriter

CONCEPTS = [
    Concept("throwing", "a person is throwing something far"),
    Concept("shot", "a person is putting the shot", 0),
    Concept("discus", "a person is hurling the discus", 0),
    Concept("skateboarding", "a person is riding a skateboard"),
    Concept("dancing", "a person is dancing to music"),
    Concept("dog", "time with a dog"),
    Concept("grooming", "a person is grooming a dog", 5),
    Concept("party", "people are having a party"),
    *(Concept(f"chore{n}", f"a person is doing chore{n}") for n in range(8)),
    Concept("text", "words are shown on the screen", role=Role.ASIDE),
    Concept("credits", "the credits are rolling", 16, Role.ASIDE),
    Concept("indoors", "indoors", role=Role.SETTING),
    Concept("outdoors", "outdoors", role=Role.SETTING),
    Concept("juicer", "a look at the juicer"),  # A user's own phrase.
]
NAMES = [concept.name for concept in CONCEPTS]
WHO = {name: row.astype(float) for name, row in np.load(who.EMBEDDINGS).items()}
# Axes that say nothing of who is seen: one for each concept, and one that scenes can share.
*AXES, SHARED = np.linalg.svd(np.array([*WHO.values()]))[2][len(WHO) :][: len(NAMES) + 1]
AXES = np.array(AXES)
ELSEWHERE = {f"chore{n}": 0.1 for n in range(8)}


def scene(seen="a person", *, alike=0.0, **probabilities):
    """Three rows, in which `Network` finds these `probabilities`."""
    probabilities.setdefault("indoors", 1)
    row = np.array([probabilities.get(name, 0.0) for name in NAMES]) @ AXES + alike * SHARED
    return np.tile(row / np.linalg.norm(row) + 0.8 * WHO[seen], (3, 1))


class Network:
    card = ModelCard.load(find_version(ready_made.BUNDLE / "title"))
    signature_names = ("concepts",)
    concept_list = json.dumps(as_json(CONCEPTS)).encode()
    most_rows = 1000

    def predict(self, rows, signature):
        if len(rows) > self.most_rows:
            raise TooLargeError("too large")
        odds = (rows @ AXES.T).mean(axis=0).clip(1e-9)
        is_setting = np.array([concept.role is Role.SETTING for concept in CONCEPTS])
        odds /= np.where(is_setting, odds[is_setting].sum(), odds[~is_setting].sum())
        cosines = np.full(len(NAMES), 0.1)
        return {"probabilities": odds, "cosines": cosines, "confidence": 0.8, "embedding": AXES[0]}


@pytest.fixture(autouse=True)
def moves(monkeypatch):
    """The motion stream's logit for a text is the sum of these, for the words that it has."""
    logits = {}

    def match(clips, texts):
        return np.array([[sum(x for word, x in logits.items() if word in text) for text in texts]])

    monkeypatch.setattr(motion, "has_motion", lambda video: bool(video.source) and video.motion)
    monkeypatch.setattr(motion, "clips", lambda video, spans: np.zeros((1, 1)))
    monkeypatch.setattr(motion, "match", match)
    monkeypatch.setattr(Video, "frames", lambda self, times: iter([None]))
    return logits


def video_of(*scenes, looks=(), **options):
    """`looks` gives the lead of a sentence by appearance. Any other is far behind."""
    rows = np.vstack(scenes)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    mean = rows.mean(axis=0)

    def embed(text):
        return mean / (mean @ mean) * (10 + dict(looks).get(text, -5)) / 100

    return Video("v", rows, 2.0 * len(rows), **{"source": Path("v"), "embed": embed} | options)


def title(video, network=None, **fields):
    draft = Title(
        video="v", duration=6, title="Draft", highlight=(0, 6), curve=(), clip_seconds=2, **fields
    )
    return NetworkWriter(network or Network()).title(video, draft)


def story(video):
    events = tuple(Event(at, at + 6, "Draft.") for at in range(0, int(video.duration), 6))
    draft = Paragraph(video="v", duration=video.duration, events=events)
    return subject.told_once(video, subject.judge(video, Network()), draft)


def model_that_says(*texts):
    def read(text, frames):
        model.reads += 1
        return SimpleNamespace(ask=lambda _: [[Answer(x, -0.5, x, True)] for x in texts])

    model = SimpleNamespace(name="small", fingerprint="1", sees=True, reads=0, read=read)
    return model


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "Hurling the Discus"),
        ({"motion": False}, "Throwing Something Far"),
        ({"source": None}, "Throwing Something Far"),
    ],
)
def test_motion_settles_what_frames_leave_open(moves, options, expected):
    moves["discus"] = 6
    found = title(video_of(scene(shot=0.31, discus=0.29, **ELSEWHERE), **options))
    assert found.title == expected and found.caption == f"A person is {expected.lower()}."


def test_a_disputed_guess_gives_way_to_what_both_streams_support(moves):
    moves["skate"] = 2
    found = title(video_of(scene(dancing=0.22, skateboarding=0.01, **ELSEWHERE)))
    assert (found.title, found.tags) == ("A Scene Indoors", ("indoors",)) and found.warning


@pytest.mark.parametrize(
    ("seen", "shown", "caption"),
    [
        ("a dog", {"skateboarding": 0.8, "dog": 0.2}, "A dog is riding a skateboard."),
        ("a dog", {"skateboarding": 1}, "A person is riding a skateboard."),  # Some other animal.
        ("a dog", {"grooming": 1}, "A person is grooming a dog."),
        ("two people", {"dancing": 1}, "Two people are dancing to music."),
        ("a woman", {"dancing": 1}, "A woman is dancing to music."),
        ("a hand", {"dancing": 1}, "A person is dancing to music."),
        ("a man", {"party": 1}, "A man is having a party."),
    ],
)
def test_who_comes_from_evidence(seen, shown, caption):
    video = video_of(scene(seen, **shown))
    assert title(video).caption == story(video).paragraph == caption


def test_a_man_in_one_scene_and_a_woman_in_another_are_not_told_apart():
    video = video_of(*[scene("a man", dancing=1)] * 4, scene("a woman", skateboarding=1))
    assert (
        story(video).paragraph == "A person is dancing to music. A person is riding a skateboard."
    )


def test_an_animal_does_only_what_the_subject_says():
    video = video_of(*[scene("a dog", skateboarding=0.8, dog=0.2)] * 4, scene(dancing=1))
    assert story(video).paragraph == "A dog is riding a skateboard. A person is dancing to music."


def test_each_thing_is_told_once_and_the_description_starts_with_the_subject():
    dance, skate, text = scene(dancing=1), scene(skateboarding=1), scene(credits=1)
    told = story(video_of(text, dance, skate, dance, dance, text, dance, skate, dance))
    assert [tuple(event) for event in told.events] == [
        (0, 6, "Words are shown on the screen."),
        (6, 54, "A person is dancing to music."),
        (12, 18, "A person is riding a skateboard."),
    ]
    assert told.description == "A person is dancing to music. A person is riding a skateboard."


def test_guesses_at_scenes_that_look_alike_are_not_listed():
    told = story(
        video_of(scene(shot=0.65, discus=0.35, alike=9), scene(shot=0.35, discus=0.65, alike=9))
    )
    assert told.paragraph == "A person is throwing something far."
    assert told.description == f"{told.paragraph} It takes place indoors."


def test_another_event_needs_both_streams(moves):
    video = video_of(*[scene(dancing=1)] * 4, scene(skateboarding=0.9, dancing=0.1))
    assert len(story(video).events) == 2
    moves["danc"] = 6
    assert len(story(video).events) == 1


def test_a_highlight_is_titled_by_what_it_shows():
    video = video_of(*[scene(dancing=1)] * 3, scene(skateboarding=1))
    found = title(video, highlights=(Highlight(0, 6, ""), Highlight(18, 24, "")))
    assert [x.title for x in found.highlights] == ["Dancing to Music", "Riding a Skateboard"]


def test_a_users_phrase_and_a_users_model_keep_their_words():
    assert title(video_of(scene(juicer=1))).title == "Draft"
    own = Network()
    own.card = dataclasses.replace(own.card, variant="hl")
    assert title(video_of(scene(dancing=1)), own).title == "Draft"


def test_fewer_rows_go_to_a_server_that_takes_only_small_requests():
    small = Network()
    small.most_rows = 2
    assert title(video_of(*[scene(dancing=1)] * 5), small).title == "Dancing to Music"


DIGS = "a dog is digging in the sand"


def test_a_supported_proposal_words_the_title_and_the_paragraph_alike():
    video, model = (
        video_of(scene(dog=1), looks={DIGS: 2}),
        model_that_says("A cat is on a mat", DIGS),
    )
    found, told = (
        sights.title(video, title(video), model),
        sights.describe(video, story(video), model),
    )
    assert (found.title, found.writer, found.warning) == (
        "A Dog Digging in the Sand",
        "small",
        None,
    )
    assert found.caption == told.paragraph == told.description == "A dog is digging in the sand."
    assert found.tags[0] == "dog" and model.reads == 1


@pytest.mark.parametrize(("looks", "motion_logit"), [(-2, 3), (3, -2)])
def test_either_stream_can_refuse_a_proposal(moves, looks, motion_logit):
    moves["digging"] = motion_logit
    video = video_of(scene(dog=1), looks={DIGS: looks})
    draft = title(video)
    assert sights.title(video, draft, model_that_says(DIGS)) is draft
    assert sights.is_supported(video, (0, 4), [DIGS]) == [False]


def test_a_sure_and_narrow_subject_needs_no_language_model():
    video, model = video_of(scene(discus=1)), model_that_says(DIGS)
    assert sights.title(video, title(video), model).writer == "network" and not model.reads


@pytest.mark.parametrize(
    ("text", "is_whole", "expected"),
    [
        (
            "The video shows a woman in a red t-shirt riding a horse",
            True,
            "a woman is riding a horse",
        ),
        ("Two men are carrying a ladder through a narrow", False, "people are carrying a ladder"),
        ("The image depicts a room with a table", True, None),
        ('A dessert called "Pie-a-Cake"', True, None),
        ("A man has been identified as the suspect", True, None),
        ("A live broadcast of Madonna speaking", True, None),
        ("A small white puppy is sitting on a", False, None),
    ],
)
def test_a_caption_is_cut_down_to_what_can_be_checked(text, is_whole, expected):
    assert next(iter(captions.plain(Answer(text, -0.5, text, is_whole))), None) == expected
