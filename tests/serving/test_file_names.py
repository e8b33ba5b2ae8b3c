"""A name that is not UTF-8 is used as it is, or refused by name."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.serving import untrained

pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="macOS allows no such names")
ODD = os.fsdecode(b"caf\xe9")
PLAIN = [f"clip{number}" for number in range(4)]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch, vtg):
    """In a folder of that name: videos and their features, labels, and predictions."""
    monkeypatch.chdir(tmp_path)
    Path(ODD, "videos").mkdir(parents=True)
    for seed, name in enumerate([*PLAIN, ODD]):
        untrained.write_video(Path(ODD, "videos", f"{name}.webm"), 4, seed=seed)
    Path(f"{ODD}.csv").write_text("video,title\n" + "".join(f"{n},a dog runs\n" for n in PLAIN))
    Path(f"{ODD}.json").write_text(json.dumps(dict.fromkeys(PLAIN, "a dog runs")))
    done = vtg("extract", f"{ODD}/videos", "--backbone=pixels", f"--out={ODD}/features")
    assert done.code == 0 and Path(ODD, "features", f"{ODD}.npy").exists()


def test_labels_and_features_make_a_dataset(vtg):
    done = vtg("prepare", f"--annotations={ODD}.csv", f"--features={ODD}/features", "--out=data")
    assert done.code == 0, done.err
    assert list(Path("data").rglob("*.tfrecord*"))


def test_predictions_are_scored(vtg):
    names = [f"--predictions={ODD}.json", f"--references={ODD}.csv", f"--per_video={ODD}.each.csv"]
    done = vtg("score", *names, "--protocol=caption", "--format=json", "--nojava")
    assert json.loads(done.out)["ROUGE_L"] == pytest.approx(100)
    assert "clip3" in Path(f"{ODD}.each.csv").read_text()


def test_a_video_is_titled_in_every_format(vtg, bundle):
    video = f"{ODD}/videos/{ODD}.webm"
    assert (
        json.loads(vtg("title", video, f"--model={bundle}", "--format=json").out)["video"] == video
    )
    for form in ("text", "html"):
        flags = [f"--model={bundle}", f"--format={form}", "--out=out", "--save_highlight=out"]
        assert vtg("title", video, *flags).code == 0
    written = {path.name.removeprefix(ODD) for path in Path("out").glob(f"{ODD}.*")}
    assert written == {".txt", ".html", ".highlight.mp4", ".highlight.jpg"}


def test_a_path_for_tensorflow_works_or_is_refused_by_name(vtg, bundle):
    shutil.copytree(bundle, f"{ODD}/model")
    for line in (
        f"title {ODD}/features/clip0.npy --model={ODD}/model",
        f"prepare --annotations={ODD}.csv --features={ODD}/features --out={ODD}/data",
    ):
        done = vtg(*line.split())
        assert done.code == 0 or ("caf\\xe9" in done.err and "Rename it" in done.err), done.err
