"""Several highlights, their reel and their thumbnails."""

import io
import json
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

import vtg_tf
from tests.library.colours import FPS, picture, write_video
from vtg_tf.analysis.video import Video
from vtg_tf.video.media.cutting import save_reel
from vtg_tf.video.media.thumbnail import thumbnail_jpeg, thumbnail_time


def colours_of(path):
    with av.open(str(path)) as clip:
        frames = [frame.to_ndarray(format="rgb24") for frame in clip.decode(video=0)]
    return [frame.mean(axis=(0, 1)).argmax() for frame in frames]


def loudness(path):
    """For each second."""
    with av.open(str(path)) as clip:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in clip.decode(audio=0)])
    return samples[: len(samples) // 48000 * 48000].reshape(-1, 48000).std(axis=1)


def test_each_highlight_has_its_own_title_and_the_reel_is_in_the_videos_order(vtg):
    write_video("a.mp4", ["blue", "green", "green", "blue", "red", "red", "blue"], tone=True)
    flags = "--highlights=2", "--highlight_seconds=2", "--save_highlight=out", "--format=json"
    assert json.loads(vtg("title", "a.mp4", *flags).out)["highlights"] == [
        {"start": 4, "end": 6, "title": "Red"},
        {"start": 1, "end": 3, "title": "Green"},
    ]
    assert colours_of("out/a.highlight-1.mp4") == [0] * 2 * FPS
    assert np.array(Image.open("out/a.highlight-2.jpg")).mean(axis=(0, 1)).argmax() == 1
    assert colours_of("out/a.reel.mp4") == [1] * 2 * FPS + [0] * 2 * FPS
    assert (loudness("out/a.reel.mp4") > 0.1).tolist() == [True] * 4
    assert "highlights" not in vtg("title", "a.mp4", "--format=json").out
    assert vtg("title", "a.mp4", "--highlights=4").out.count("\n  [") == 4


@pytest.mark.parametrize(
    ("said", "title"),
    [
        ({"confidence": 0.9, "tags": [b"teal", b"colour"]}, "Own"),
        ({"confidence": 0.6, "tags": [b"teal", b"colour"]}, "Red"),
        ({"confidence": 0.6, "tags": [b"colour"]}, "Own"),  # The whole video bears it out.
        ({"confidence": 0.6, "tags": [b"grass"]}, "Own"),  # It shows something else.
        ({"confidence": 0.6, "tags": []}, "Own"),
    ],
)
def test_a_guess_at_the_videos_own_subject_gives_way_to_its_title(monkeypatch, said, title):
    model = vtg_tf.load()
    predict = (titler := model.source.predictors("title")[0]).predict
    own = {"text": b"Own", **said}
    monkeypatch.setattr(titler, "predict", lambda x: predict(x) | ({} if x[:, 0].any() else own))
    video = Video("a", np.eye(3)[[0, 0, 1, 1]] * [2, 1, 1], 4.0)
    found = model.analysis(video, highlights=2, highlight_seconds=2).title.highlights
    assert [each.title for each in found] == ["Red", title]


@pytest.mark.parametrize("flag", ["highlights=-1", "highlight_seconds=0", "highlight_seconds=nan"])
def test_impossible_highlights(vtg, flag):
    assert vtg("title", "a.mp4", f"--{flag}").code == 2


def test_a_reel_joins_videos_of_any_shape_with_and_without_sound():
    tall = write_video("tall.mp4", [[picture("red").transpose(1, 0, 2).copy()] * FPS] * 2)
    wide, shares = write_video("wide.mp4", ["blue"] * 3, tone=True), []
    parts = [(tall, (0, 1)), (wide, (1, 3)), (tall, (1, 9))]
    save_reel(parts, Path("reel.mp4"), height=32, on_progress=shares.append)
    assert colours_of("reel.mp4") == [0] * FPS + [2] * 2 * FPS + [0] * FPS
    assert (loudness("reel.mp4") > 0.1).tolist() == [False, True, True, False]
    assert shares == sorted(shares) and 0.9 < shares[-1] <= 1
    with av.open("reel.mp4") as reel:
        assert (reel.streams.video[0].width, reel.streams.video[0].height) == (24, 32)


def test_the_thumbnail_is_no_fade_card_or_blur():
    random = np.random.default_rng(0)
    shapes = random.integers(256, size=(6, 8, 3)).repeat(20, 0).repeat(20, 1)
    scene = np.uint8(0.7 * shapes + random.integers(76, size=(120, 160, 1)))
    card = Image.new("RGB", (160, 120), (40, 90, 160))
    ImageDraw.Draw(card).text((20, 40), "LONG JUMP\nThe final", font_size=18)
    blurred = np.array(Image.fromarray(scene).filter(ImageFilter.GaussianBlur(1)))
    fade = [np.uint8(scene * share) for share in np.linspace(0.95, 0.2, FPS)]
    held = [[each] * FPS for each in (np.array(card), scene // 6, blurred, scene)]
    video = write_video("a.mp4", [*held, fade])
    assert 3 <= thumbnail_time(video, (0, 5), [0.5, 1.5, 4.5, 2.5, 3.5]) < 4
    assert 2 <= thumbnail_time(video, (0, 5), [0.5, 2.05]) < 3  # The subject comes first.
    for span in [(0, 2), (4.3, 5)]:  # Nothing there will do.
        assert 3 <= thumbnail_time(video, span, [span[0] + 0.2]) < 4
    chosen = np.array(Image.open(io.BytesIO(thumbnail_jpeg(video, (0, 5)))), float)
    assert abs(chosen - scene).mean() < abs(chosen - blurred).mean()
    assert 1 <= thumbnail_time(write_video("b.mp4", held[:1] * 2), (1, 2), [1.5]) < 2


def test_a_lectures_thumbnail_is_the_highlights_slide():
    slide = Image.new("RGB", (160, 120), "white")
    ImageDraw.Draw(slide).text((20, 40), "int *p = &a;", "black", font_size=18)
    photograph = picture("red").repeat(3, 0).repeat(3, 1)[:120, :160]
    noisy = photograph // 2 + np.random.default_rng(0).integers(99, size=(120, 160, 1), dtype="u1")
    video = write_video("a.mp4", [[np.array(slide)] * FPS] * 4 + [[noisy] * FPS])
    assert 1 <= thumbnail_time(video, (1, 3), [2]) < 3
