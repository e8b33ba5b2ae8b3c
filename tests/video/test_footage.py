"""Frames are the same whether they were kept or are decoded, and few are kept."""

import numpy as np
import pytest

from vtg_tf.video import footage
from vtg_tf.video.backbones import View
from vtg_tf.video.footage import Footage
from vtg_tf.video.media import decoding
from vtg_tf.video.media.stills import frames_at
from vtg_tf.video.sampling import Sampler

TIMES = [9.0, 1.0, 3.0, 1.0]


def after_a_first_pass(path):
    sampler = Sampler(kept := Footage(path, keeps=True), 0.5, [View(4)])
    sampler.wanted, sampler.keeps_all = np.array([0, 5]), True
    list(sampler)
    return kept


@pytest.mark.parametrize("room", [10**8, 10**4])
def test_kept_frames_equal_decoded_ones(write_video, tmp_path, monkeypatch, room):
    monkeypatch.setattr(decoding, "_SMALL_VIDEO", 0)
    monkeypatch.setattr(footage, "_MOST_BYTES", room)
    monkeypatch.setattr(footage, "SMALL_SIDE", 16)
    path = write_video(tmp_path / "clip.mp4", 120, options={"g": "30"})
    whole, small = np.stack(list(frames_at(path, TIMES))), Footage(path).small_frames(TIMES)
    kept = after_a_first_pass(path)
    if room > 10**4:
        path.unlink()
    else:
        assert 0 < len(kept._whole) < 6
    np.testing.assert_array_equal(np.stack(list(kept.frames(TIMES))), whole)
    np.testing.assert_array_equal(kept.small_frames(np.add(TIMES, 0.1)), small)
    assert min(small.shape[1:3]) == 16 and (small[0] != small[1]).any()


def test_a_frame_with_slack_is_a_keyframe(write_video, tmp_path):
    path = write_video(tmp_path / "clip.mp4", 60, options={"g": "30", "sc_threshold": "0"})
    assert list(Footage(path).frames([2.6, 4.4], 0.5)) == list(frames_at(path, [3, 4.4]))


def test_only_the_latest_files_keep_frames_and_a_changed_one_starts_afresh(write_video, tmp_path):
    paths = [write_video(tmp_path / f"{n}.mp4", 2) for n in range(4)]
    first, *_, last = map(footage.shared, paths)
    assert footage.shared(paths[3]) is last and footage.shared(paths[0]) is not first
    write_video(paths[3], 5)
    assert len(footage.shared(paths[3]).timeline.times) == 5
