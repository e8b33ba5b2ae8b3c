"""Sheets and folders as people have them give the dataset that they meant."""

import av
import numpy as np
import pytest

from vtg_tf.data.dataset import Dataset


def write_grey(path, level):
    """Two seconds of one grey, by which a dataset's rows tell which file they came from."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(f"file:{path}", "w", format="matroska") as container:
        stream = container.add_stream("ffv1", rate=1, width=16, height=16, pix_fmt="bgr0")
        for _ in range(2):
            frame = av.VideoFrame.from_ndarray(np.full((16, 16, 3), level, np.uint8), "rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


@pytest.fixture
def prepare(vtg, tmp_path, monkeypatch):
    """Prepares `rows` of a sheet. The result has the dataset's `greys` and `titles`, by id."""
    monkeypatch.chdir(tmp_path)

    def run(files, rows, *flags):
        for name, level in files.items():
            write_grey(tmp_path / "videos" / name, level)
        (tmp_path / "sheet.csv").write_text("\n".join(["video,title,start,end", *rows]), "utf-8")
        flags = flags if "--features=f" in flags else ("--videos=videos", *flags)
        done = vtg("prepare", "--annotations=sheet.csv", "--out=out", "--backbone=pixels", *flags)
        done.greys, done.titles = {}, {}
        if (tmp_path / "out" / "manifest.json").exists():
            done.dataset = Dataset("out")
            for split in map(done.dataset.split, done.dataset.split_names):
                for video, record in zip(split.videos, split.stream(), strict=True):
                    done.greys[video.id] = round((float(record.rows[0, 0]) + 0.5) * 255)
                    done.titles[video.id] = video.labels.titles
        return done

    return run


def test_each_id_finds_its_own_file(prepare):
    files = {"clip.mp4": 10, "may/clip.mp4": 20, "june/clip.mp4": 30, "june_clip.mp4": 40}
    files |= {"take.MOV": 50, "take.mp4": 60, "cafe\u0301: 1.MP4": 70, "007.avi": 80}
    files |= {"._007.avi": 0}
    ids = ["may/clip", "june\\clip.mp4", "june_clip", "take.mov", "caf\u00e9: 1", "7"]
    done = prepare(files, [f"{name},a title" for name in ids])
    assert (done.code, done.err.count("\n")) == (0, 1) and "1 hidden" in done.err
    expected = {"may/clip": 20, "june\\clip": 30, "june_clip": 40, "take": 50, "caf\u00e9: 1": 70}
    assert done.greys == expected | {"7": 80}


def test_ids_with_folders_find_what_extract_wrote(prepare, vtg, tmp_path):
    for name, level in {"may/clip.mp4": 20, "june/clip.mp4": 30}.items():
        write_grey(tmp_path / "videos" / name, level)
    assert vtg("extract", "videos", "--out=f", "--backbone=pixels").code == 0
    done = prepare({}, ["may/clip.mp4,one", "june/clip.mp4,two"], "--features=f")
    assert done.greys == {"may/clip": 20, "june/clip": 30}


def test_a_doubtful_id_is_reported_with_its_row(prepare):
    files = {"may/clip.mp4": 20, "june/clip.mp4": 30, "Dog.mp4": 40, "cat.mp4": 50}
    done = prepare(files, ["cat,one", "clip,two", "dog,three", "gone,four"])
    assert (done.code, done.greys) == (1, {"cat": 50})
    assert "sheet.csv, row 3: 'clip' could mean 'june/clip.mp4' or 'may/clip.mp4'" in done.err
    assert "sheet.csv, row 4: 'dog' could mean 'Dog.mp4'" in done.err
    assert "1 annotated videos that have no file: gone." in done.out


def test_times_in_another_unit_get_a_warning(prepare):
    done = prepare({"a.mp4": 10}, ["a,one,500,1500"])
    assert "sheet.csv, row 2: a label of 'a' starts at 500 s, but the video lasts 2 s" in done.err


def test_scripts_without_spaces_are_pointed_out_and_split_on_request(prepare):
    titles = [
        "BMX选手完成后空翻",
        "ネコがボールで遊ぶ",
        "แมวกำลังเล่นกับลูกบอล",
        "狗 在 跑步",
        "A café",
    ]
    rows = [f"a,{title}" for title in titles]
    whole = prepare({"a.mp4": 10}, rows)
    assert whole.titles["a"] == titles
    assert "3 sentences have no spaces between their words" in whole.out
    split = prepare({}, rows, "--split_characters")
    assert "no spaces" not in split.out
    assert split.titles["a"][::4] == ["BMX 选 手 完 成 后 空 翻", "A café"]
    assert [t.replace(" ", "") for t in split.titles["a"]] == [t.replace(" ", "") for t in titles]
    assert {"bmx", "翻", "ー", "ล่", "ลู", "café"} <= set(split.dataset.vocabulary().counts)


def test_a_missing_folder_is_named(prepare):
    assert "videos: No such file or directory" in prepare({}, ["a,one"]).err


def test_a_tilde_is_the_home_folder_only_before_a_slash(vtg, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    write_grey(tmp_path / "~draft.mp4", 10)
    assert vtg("extract", "~draft.mp4", "--out=~/f", "--backbone=pixels").code == 0
    assert (tmp_path / "home" / "f" / "~draft.npy").exists()


def test_a_bucket_needs_beam(vtg):
    done = vtg("extract", "store://bucket/videos", "--out=f", "--backbone=pixels")
    assert (done.code, "For a bucket, pass --beam" in done.err) == (2, True)
