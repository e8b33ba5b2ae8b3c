"""What is not a video is refused, and no file leads the decoder to another."""

import os
import select
import socket
import wave

import av
import numpy as np
import pytest

from vtg_tf.errors import InputError
from vtg_tf.video.media.timeline import scan


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"Notes on the clip.\n" * 500, "not a video file"),
        (b"<html><body>404</body></html>", "not a video file"),
        (np.random.default_rng(0).bytes(50_000), "not a video file"),
    ],
    ids=["empty", "text", "html", "noise"],
)
@pytest.mark.parametrize("name", ["clip.mp4", "clip.txt"])
def test_not_a_video(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: {cause}"):
        scan(tmp_path / name)


def test_audio_only(tmp_path):
    with wave.open(str(tmp_path / "talk.mp4"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(16000))
    with pytest.raises(InputError, match=r"talk\.mp4: has no video stream, only audio"):
        scan(tmp_path / "talk.mp4")


def test_an_mp4_that_lost_its_index(write_video, tmp_path):
    path = write_video(tmp_path / "clip.mp4")
    path.write_bytes(path.read_bytes().partition(b"moov")[0][:-100])
    with pytest.raises(InputError, match="cut short"):
        scan(path)


def test_a_missing_file_and_a_pipe(tmp_path):
    with pytest.raises(InputError, match=r"gone\.mp4: No such file"):
        scan(tmp_path / "gone.mp4")
    os.mkfifo(tmp_path / "pipe.mp4")
    with pytest.raises(InputError, match="not a regular file"):
        scan(tmp_path / "pipe.mp4")


def test_timestamps_beyond_the_limit(write_video, tmp_path):
    path = write_video(tmp_path / "clip.mkv", 2, fps=1, ticks=[0, 100 * 3600])
    with pytest.raises(InputError, match="span 100 hours, above the limit of 48"):
        scan(path)


def playlist(target):
    return f"#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\n{target}\n#EXT-X-ENDLIST\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [("list.mp4", "ffconcat version 1.0\nfile other.ts\n"), ("list.m3u8", playlist("other.ts"))],
    ids=["concat", "hls"],
)
def test_a_list_does_not_open_the_file_that_it_names(
    write_video, tmp_path, monkeypatch, name, text
):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "other.ts")
    (tmp_path / name).write_text(text)
    with av.open(name) as unguarded:
        assert next(unguarded.decode(video=0)).width == 64
    with pytest.raises(InputError, match="a playlist, not a video"):
        scan(tmp_path / name)


def test_a_playlist_does_not_reach_a_server(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        path = tmp_path / "list.m3u8"
        path.write_text(playlist(f"http://127.0.0.1:{server.getsockname()[1]}/other.ts"))
        with pytest.raises(InputError, match="a playlist, not a video"):
            scan(path)
        assert select.select([server], [], [], 0)[0] == []
