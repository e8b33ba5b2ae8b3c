"""The ready-made titler's highlight: the event, between cuts or sentences."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.library.colours import write_video
from vtg_tf.analysis import motion
from vtg_tf.analysis.highlights import with_highlights
from vtg_tf.analysis.topics import encoder
from vtg_tf.analysis.video import Video
from vtg_tf.results import Title
from vtg_tf.speech.transcript import Line, Transcript
from vtg_tf.video import sparse
from vtg_tf.video.cache import FeatureCache
from vtg_tf.video.frames import Frames

FPS = 10


def shot(seconds, event=(0, 0), seed=0):
    """A still scene, which a white square crosses again and again during `event`."""
    scene = np.random.default_rng(seed).integers(160, size=(4, 4, 3)).repeat(8, 0).repeat(8, 1)
    frames = np.tile(np.uint8(scene), (round(seconds * FPS), 1, 1, 1))
    for n in range(round(event[0] * FPS), round(event[1] * FPS)):
        frames[n, 10:18, n % 24 : n % 24 + 8] = 255
    return frames


def video_of(*shots, lines=(), **options):
    frames = np.concatenate(shots)
    duration = len(frames) / FPS
    speech = Transcript(video="a", duration=duration, speech=tuple(Line(*each) for each in lines))
    rows = np.float32(frames[FPS :: 2 * FPS, ::8, ::8].reshape(-1, 48))
    options = {"source": Frames(frames, FPS), "transcript": speech, **options}
    return Video("a", rows, duration, **options)


def told(video, curve=None, *, refine=True, **request):
    curve = np.linspace(0.5, 0.501, len(video.rows)) if curve is None else curve
    own = {"highlight": (0.0, min(20.0, video.duration)), "curve": tuple(curve), "clip_seconds": 2}
    title = Title(video="a", duration=video.duration, title="A", **own)
    return with_highlights(title, video, rate=0.5, refine=refine, **request)


def spans(title):
    return [(each.start, each.end) for each in title.highlights]


@pytest.mark.parametrize(("length", "event"), [(40, (25, 28)), (40, (12, 21)), (300, (281, 286))])
def test_the_highlight_lasts_as_long_as_the_event(length, event):
    video = video_of(shot(length, event))
    curve = 0.6 + 0.3 * (abs(np.arange(len(video.rows)) * 2 - event[0]) < 10)
    assert told(video, curve).highlight == pytest.approx(event, abs=1)
    start, end = told(video, curve, seconds=2).highlight
    assert event[0] - 0.25 <= start < end <= event[1]


def test_the_ends_fall_on_the_very_frames_of_cuts():
    video = video_of(shot(7.3), shot(6.3, (1.5, 5), seed=1), shot(8, seed=2))
    assert told(video).highlight == (7.3, 13.6)


def test_a_files_changes_are_kept(monkeypatch, tmp_path):
    frames = np.concatenate([shot(7.2), shot(6.4, (1.5, 5), seed=1), shot(8, seed=2)])
    options = {"source": write_video("a.mp4", [frames[::2]]), "cache": FeatureCache(tmp_path)}
    assert told(video_of(frames, **options)).highlight == (7.2, 13.6)
    monkeypatch.delattr(Video, "small_frames")
    monkeypatch.delattr(Video, "frames")
    assert told(video_of(frames, **options)).highlight == (7.2, 13.6)


def test_the_subject_chooses_the_shot():
    video = video_of(shot(10, (3, 7)), shot(10, (3, 7), seed=1))
    assert told(video, [0.8] * 5 + [0.3] * 5).highlight[1] <= 10
    assert told(video, [0.3] * 5 + [0.8] * 5).highlight[0] >= 10


def test_no_sentence_is_broken():
    video = video_of(shot(30, (12, 16)), lines=[(10, 13, "Here it comes."), (15, 18.5, "Wow.")])
    assert told(video).highlight == pytest.approx((9.8, 18.7))


def test_a_talk_gives_its_most_telling_passage_and_then_another_topic(monkeypatch):
    topics = ["hello", "bread", "hello bread yeast", "bread", "yeast", "bye"]
    words = ["hello", "bread", "yeast", "bye"]
    monkeypatch.setattr(
        encoder,
        "embed",
        lambda texts: encoder.unit(np.float32([[w in t for w in words] for t in texts])),
    )
    lines = [(8 * n + 1, 8 * n + 8, f"We speak of {each} now.") for n, each in enumerate(topics)]
    video = video_of(shot(49), lines=lines, source=None)
    first, *rest = spans(told(video, count=3))
    assert first == told(video).highlight == pytest.approx((16.8, 24.2))
    assert len({topics[int(start // 8)] for start, _ in rest}) == 2
    start, end = told(video, seconds=7.4).highlight
    assert (start, end) == pytest.approx(first, abs=0.25)


def test_a_commentary_does_not_make_action_a_talk():
    chances = np.where(abs(np.arange(300) - 220) < 20, 0.1, 0.04)[:, None, None, None]
    flips = np.random.default_rng(0).random((300, 32, 32, 1)) < chances
    action = np.uint8((flips ^ (np.arange(32) < 16)[:, None]) * [255, 255, 255])
    lines = [(n, n + 1.8, "The runners go past us.") for n in range(0, 30, 2)]
    start, end = told(video_of(action, lines=lines)).highlight
    assert 17 < start < 20.5 and 23.5 < end < 27


def test_several_highlights_differ_and_the_first_is_the_titles():
    video = video_of(*(shot(8, (2, 6), seed) for seed in (0, 1, 0, 2)))
    curve = np.repeat([0.9, 0.7, 0.85, 0.2], 4)
    title = told(video, curve, count=2)
    assert [int(sum(span) / 16) for span in spans(title)] == [0, 1]
    assert spans(title)[0] == title.highlight == told(video, curve).highlight


def test_a_still_is_never_a_frame_that_the_fast_path_passed_over():
    rows = sparse.filled(np.arange(0, 11, 2), np.random.default_rng(0).normal(size=(6, 16)), 11)
    stills = told(Video("a", rows, 22.0), refine=False).stills
    assert stills and all(time % 4 == 1 for time in stills)


def test_a_users_own_titler_keeps_its_highlight():
    video = video_of(shot(40, (25, 28)))
    assert told(video, refine=False).highlight == (0, 20)
    assert spans(told(video, refine=False, count=2)) == [(0, 20), (20, 40)]


def test_only_a_moving_picture_has_motion():
    assert motion.has_motion(video_of(shot(20, (5, 8))))
    assert not motion.has_motion(video_of(shot(20, (5, 8)), motion=False))
    assert not motion.has_motion(video_of(shot(20, (5, 8)), source=None))
    assert not motion.has_motion(video_of(shot(20)))
    assert not motion.has_motion(video_of(*(shot(1, seed=n) for n in range(20))))


@settings(max_examples=150)
@given(
    st.integers(1, 200),
    st.integers(0, 9),
    st.none() | st.floats(0.1, 60).map(lambda seconds: round(seconds, 3)),
    st.booleans(),
    st.integers(0, 99),
)
def test_as_many_are_given_as_fit_and_none_overlap(count, wanted, seconds, refine, seed):
    random = np.random.default_rng(seed)
    duration = round(2 * count + random.uniform(-1.9, 0.9), 6)
    starts = np.sort(random.uniform(0, duration + 5, seed % 4))
    lines = tuple(Line(start, start + random.uniform(0, 40), "Go on, go") for start in starts)
    speech = Transcript(video="a", duration=duration, speech=lines)
    video = Video("a", random.normal(size=(count, 4)), duration, transcript=speech)
    curve = random.random(count) if seed % 5 else np.ones(count)
    title = told(video, curve, refine=refine, count=wanted, seconds=seconds)
    found = spans(title) or [title.highlight]
    assert found[0] == title.highlight
    assert all(0 <= start < end <= duration for start, end in found)
    assert all(a[1] <= b[0] for a, b in itertools.pairwise(sorted(found)))
    assert all(x.start <= time <= x.end for x in title.highlights for time in x.stills)
    if seconds:
        length = min(seconds, duration)
        assert len(found) == min(max(wanted, 1), round(duration * 1000) // round(length * 1000))
        assert np.diff(found) == pytest.approx(length, abs=2e-3)
