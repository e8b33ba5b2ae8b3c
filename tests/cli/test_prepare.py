import numpy as np
import pytest

from tests import toy
from vtg_tf.data.dataset import Dataset
from vtg_tf.data.demo import draw_videos


def prepare(vtg, folder, *flags):
    inputs = [f"--annotations={folder}/annotations.json", f"--features={folder}/features.npz"]
    return vtg("prepare", *inputs, f"--out={folder}/out", *flags)


def test_bad_features_are_named_and_the_rest_is_written(vtg, tmp_path):
    def edit(entries, features):
        features["train0"][0, 0] = np.nan
        features["train1"] = np.ones((3, 2))
        features["train2"] *= 1e9
        del features["train3"]
        entries["val0"]["titles"] = ["the zebra runs"]

    toy.write_files(tmp_path, edit=edit)
    done = prepare(vtg, tmp_path)
    assert done.code == 1
    for complaint in ("'train0': NaN", "train1 is 2 wide", "train2 holds"):
        assert complaint in done.err
    assert "1 annotated videos that have no file: train3." in done.out
    assert "distinct words in val, 1 (" in done.out
    assert len(Dataset(tmp_path / "out").split("train").videos) == 36


def test_the_rate_comes_from_the_file_the_flag_or_the_durations(vtg, tmp_path):
    def edit(entries, features):
        for video, entry in entries.items():
            entry["duration"] = len(features[video]) * 4

    toy.write_files(tmp_path, edit=edit)
    clash = prepare(vtg, tmp_path, "--feature_rate=2")
    assert (clash.code, "gives the rate 1.0, not 2.0" in clash.err) == (2, True)
    (tmp_path / "features.json").unlink()
    assert prepare(vtg, tmp_path, "--feature_rate=0").code == 2
    for flags, rate in (["--feature_rate=2"], 2), ([], 0.25):
        assert prepare(vtg, tmp_path, *flags).code == 0
        assert Dataset(tmp_path / "out").rate == rate


def test_videos_and_a_sheet_make_a_dataset_despite_a_broken_file(vtg, tmp_path):
    draw_videos(tmp_path, "titles", train_videos=2)
    (tmp_path / "videos" / "broken.mp4").write_text("not a video")
    (tmp_path / "sheet.csv").write_text(
        "video,title,start,end,split\n"
        "train-0000.mp4,a title,1,2.5,train\n"
        "val-0000,another,,,val\n"
        "broken.mp4,lost,,,train\n"
    )
    flags = [f"--videos={tmp_path}/videos", f"--out={tmp_path}/out", "--backbone=pixels"]
    done = vtg("prepare", f"--annotations={tmp_path}/sheet.csv", *flags)
    assert (done.code, "broken.mp4" in done.err) == (1, True)
    dataset = Dataset(tmp_path / "out")
    [video] = dataset.split("train").videos
    assert (dataset.backbone, video.labels.highlights) == ("pixels", [(1, 2.5)])
    assert video.num_rows == round(video.labels.duration * dataset.rate)


@pytest.mark.parametrize("flags", [[], ["--videos=a", "--features=b"]])
def test_it_takes_videos_or_features_but_not_both(vtg, flags):
    done = vtg("prepare", "--annotations=a.json", "--out=out", *flags)
    assert (done.code, "one of --videos and --features" in done.err) == (2, True)


def test_a_manifest_that_is_not_ours_is_not_overwritten(vtg, tmp_path):
    toy.write_files(tmp_path)
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "manifest.json").write_text('{"name": "mine"}')
    assert prepare(vtg, tmp_path).code == 1
    assert "mine" in (tmp_path / "out" / "manifest.json").read_text()
