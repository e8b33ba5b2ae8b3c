import wave
from pathlib import Path

import pytest
from PIL import Image

from vtg_tf.errors import InputError
from vtg_tf.video.finder import find_videos


@pytest.fixture
def find(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, inputs=(".",)):
        for name in files:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).touch()
        return {key: str(path) for key, path in find_videos([Path(x) for x in inputs]).items()}

    return run


def test_searches_at_any_depth_for_videos_only(find):
    files = ["a.MOV", "x/y/b.v2.mp4", "notes.txt", "._a.MOV", ".trash/c.mp4"]
    assert find(files) == {"a": "a.MOV", "b.v2": "x/y/b.v2.mp4"}


def test_a_named_file_is_taken_as_it_is(find):
    assert find(["upload"], ["upload", "gone.mp4"]) == {"upload": "upload", "gone": "gone.mp4"}


def test_shared_stems_get_different_ids(find):
    assert find(["a/clip.mp4", "b/Clip.mp4", "c/clip.mp4", "c/clip.mov", "a_clip.mp4"]) == {
        "a_clip": "a_clip.mp4",
        "a_clip_2": "a/clip.mp4",
        "b_Clip": "b/Clip.mp4",
        "c_clip_mp4": "c/clip.mp4",
        "c_clip_mov": "c/clip.mov",
    }


def test_ids_do_not_depend_on_the_order_of_the_inputs(find):
    files = ["a/b/clip.mp4", "a_b/clip.mp4"]
    assert find(files, files) == find(files, files[::-1])


def test_a_file_reached_twice_counts_once(find, tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    assert find(["clip.mp4"], [".", "clip.mp4", "loop"]) == {"clip": "clip.mp4"}


def test_a_folder_without_videos(find):
    with pytest.raises(InputError, match="docs: no video files"):
        find(["docs/notes.txt"], ["docs"])
    assert find(["clip.mp4"], ["docs", "clip.mp4"]) == {"clip": "clip.mp4"}


def test_content_decides_and_the_rest_is_counted(find, write_video, caplog):
    for name in ("upload", "old.rm", "clip.lrv", "clip.mp4", "camera.DAT"):
        write_video(Path("made.mp4"), 2).rename(name)
    write_video(Path("photo.heic"), 1, format="mp4", container_options={"brand": "heic"})
    for name in ("a.jpg", "b.JPG"):
        Image.new("RGB", (8, 8)).save(name)
    with wave.open("talk.wav", "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(1600))
    assert find([".hidden.mp4"]) == {
        "camera": "camera.DAT",
        "clip": "clip.mp4",
        "clip_lrv": "clip.lrv",
        "old": "old.rm",
        "upload": "upload",
    }
    assert caplog.messages == [
        "note: Passed over 5 files that are hidden or not videos: "
        "2 .jpg, 1 hidden, 1 .heic, 1 .wav."
    ]
