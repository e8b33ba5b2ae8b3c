"""Each video goes through the backbone once, and a bad cache costs nothing but time."""

import concurrent.futures
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import vtg_tf
from tests.library.colours import write_video
from vtg_tf.io import ownership
from vtg_tf.video.backbones.network import Network
from vtg_tf.video.cache import FeatureCache


def test_the_commands_share_it(vtg, footage, work, feature_cache):
    fresh = vtg("describe", footage, "--nocache").out
    assert work.rows == 12 and not feature_cache.exists()
    vtg("analyze", footage, "--out=sheet.csv")
    shutil.copy("footage/red.mp4", "copy.mp4")
    assert vtg("title", footage, "copy.mp4").code == vtg("find", "red", footage).code == 0
    assert (vtg("describe", footage).out, work.rows) == (fresh, 24)
    vtg("title", footage, "--nocache")
    assert work.rows == 36


def test_whatever_changes_the_rows_changes_the_key(vtg, work):
    video, weights = write_video("clip.mp4", ["red"]), Path("weights.npz")
    other = write_video("other.mp4", ["blue"]).read_bytes()
    video.write_bytes(video.read_bytes().ljust(9000, b"\0"))
    for count, flag in enumerate(["--cache", "--nocrop_bars", "--model=pixels"], start=1):
        vtg("title", video, flag)
        assert work.rows == count
    for content, count in [("a", 4), ("a", 4), ("b", 5)]:
        weights.write_text(content)
        vtg("title", video, f"--backbone_weights={weights}")
        assert work.rows == count
    before = video.stat()
    video.write_bytes(other.ljust(9000, b"\0"))
    os.utime(video, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "Blue" in vtg("title", video, "--nocrop_bars").out


def test_a_backbones_fingerprint_has_its_weights_version_and_precision(monkeypatch):
    def fingerprint(content="a", precision="float32", version=2):
        Path("weights.npz").write_text(content)
        monkeypatch.setenv("VTG_PRECISION", precision)
        return Network("c3d", ["weights.npz"], version=version).fingerprint(ownership.digest)

    changed = [fingerprint("b"), fingerprint(precision="bfloat16"), fingerprint(version=1)]
    assert len({fingerprint(), fingerprint(), *changed}) == 4


def test_warnings_are_kept(vtg, work):
    write_video("dark.mp4", ["black"] * 2)
    whole = write_video("cut.mkv", ["red"] * 8).read_bytes()
    Path("cut.mkv").write_bytes(whole[: len(whole) // 2])
    first, rows = vtg("title", "."), work.rows
    assert "the picture is blank" in first.out and "cut.mkv: it is cut short" in first.err
    assert vtg("title", ".") == first and work.rows == rows
    vtg("analyze", ".", "--out=sheet.csv")
    assert all(words in Path("sheet.csv").read_text() for words in ("is blank", "is cut short"))


def with_other_rows(content):
    return content[:186] + bytes(byte ^ 1 for byte in content[186:194]) + content[194:]


@pytest.mark.parametrize("harm", [lambda x: b"", lambda x: x[:-9], with_other_rows])
def test_a_damaged_entry_is_made_again(vtg, footage, work, feature_cache, harm):
    first = vtg("title", footage)
    for file in feature_cache.glob("*/*"):
        file.write_bytes(harm(file.read_bytes()))
    assert vtg("title", footage) == vtg("title", footage) == first
    assert work.rows == 24


def test_a_place_that_cannot_be_written_costs_one_warning(vtg, footage, feature_cache):
    feature_cache.write_text("in the way")
    done = vtg("title", footage)
    assert (done.code, done.out.count("\n"), done.err.count("will not be kept")) == (0, 3, 1)


def test_it_drops_what_was_used_longest_ago_and_nothing_of_anothers(work, feature_cache):
    (mine := feature_cache / "v1" / "mine.npz").parent.mkdir(parents=True)
    mine.write_bytes(bytes(10**5))
    model = vtg_tf.load(cache=FeatureCache(gb=9 * 4096e-9), exact=True)
    videos = [write_video(f"{n}.mp4", ["red"] * (n + 1)) for n in range(8)]
    for video in videos:
        model.title(videos[0])
        model.title(video)
        assert len(list(mine.parent.iterdir())) <= 9 + 1
    assert work.rows == sum(range(9)) and mine.exists()
    model.title(videos[1])
    assert work.rows == sum(range(9)) + 2


def test_many_at_once_in_a_cache_that_is_always_full(footage):
    def rows(_):
        model = vtg_tf.load(cache=FeatureCache(gb=3 * 4096e-9))
        return [model.observe(video)["title"].rows for video in sorted(Path(footage).iterdir())]

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(rows, range(8))
    assert all(np.array_equal(first, other) for other in others)


def test_a_size_that_is_no_number(vtg, footage, monkeypatch):
    monkeypatch.setenv("VTG_FEATURE_CACHE_GB", "lots")
    done = vtg("title", footage)
    assert done.code == 2 and "'lots'" in done.err
