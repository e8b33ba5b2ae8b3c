"""Beam gives the files of a single process, on a disk and in a bucket that is kept in memory."""

import io
import json
import shutil

import numpy as np
import pytest

from tests import toy
from tests.data.buckets import BUCKET, OBJECTS, READS, MemoryFileSystem
from vtg_tf.data import writer
from vtg_tf.data.demo import draw_videos


@pytest.fixture(autouse=True)
def small_shards_and_an_empty_bucket(monkeypatch):
    monkeypatch.setattr(writer, "_VIDEOS_PER_SHARD", 7)
    OBJECTS.clear()


def on_disk(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def in_bucket(prefix):
    return {
        path.removeprefix(f"{prefix}/"): content
        for path, content in OBJECTS.items()
        if path.startswith(f"{prefix}/")
    }


def upload(folder):
    OBJECTS.update({f"{BUCKET}/{name}": content for name, content in on_disk(folder).items()})


def assert_same_files(found, expected):
    assert sorted(found) == sorted(expected)
    for name, content in expected.items():
        if name == "statistics.npy":  # Summed in another order.
            arrays = (np.load(io.BytesIO(stored)) for stored in (found[name], content))
            np.testing.assert_allclose(*arrays, rtol=1e-6)
        elif ".videos/" not in name:  # These hold each video's path and time.
            assert found[name] == content, name


@pytest.mark.parametrize("layout", ["features.npz", "folder"])
def test_features_give_the_same_dataset(vtg, tmp_path, layout):
    def edit(_, features):
        features["train0"][0, 0] = np.nan
        features["train1"] = np.ones((3, 2))
        del features["train3"]

    _, features = toy.write_files(tmp_path, edit=edit)
    (tmp_path / "folder").mkdir()
    shutil.copy(tmp_path / "features.json", tmp_path / "folder")
    for name, rows in np.load(features).items():
        np.save(tmp_path / "folder" / name, rows)
    upload(tmp_path)
    OBJECTS[f"{BUCKET}/out/train-00099.tfrecord"] = b"a stranger's"

    def prepare(root, out, *flags):
        inputs = f"--annotations={root}/annotations.json", f"--features={root}/{layout}"
        done = vtg("prepare", *inputs, f"--out={root}/{out}", *flags)
        said = (done.out + done.err).replace(f"{root}/{out}", "OUT").replace(str(root), "")
        return done.code, said

    plain = prepare(tmp_path, "plain")
    expected = on_disk(tmp_path / "plain")
    assert plain[0] == 1 and "train-00005.tfrecord" in expected
    assert prepare(tmp_path, "out", "--beam") == plain
    assert_same_files(on_disk(tmp_path / "out"), expected)
    assert len(list((tmp_path / "out").iterdir())) == len(expected)
    assert prepare(BUCKET, "out", "--beam") == plain
    assert OBJECTS.pop(f"{BUCKET}/out/train-00099.tfrecord") == b"a stranger's"
    assert_same_files(in_bucket(f"{BUCKET}/out"), expected)


@pytest.mark.parametrize(
    "flags", [["--features=ROOT/timed", "--feature_rate=0.5"], ["--features=ROOT/tables"]]
)
def test_rows_at_other_times_give_the_same_dataset(vtg, tmp_path, flags):
    for folder in ("timed/train", "tables"):
        (tmp_path / folder).mkdir(parents=True)
    for name in "abc":
        np.savetxt(tmp_path / f"tables/{name}.csv", np.eye(8))
        np.save(tmp_path / f"timed/train/{name}_clip.npy", np.eye(8))
        np.save(tmp_path / f"timed/train/{name}_timestamps_ms.npy", np.arange(8) * 500)
    (tmp_path / "sheet.csv").write_text("video,title,duration\na,x,2\nb,y,4\nc,z,8")
    upload(tmp_path)
    for root, more in ((tmp_path, []), (BUCKET, ["--beam"])):
        words = ["prepare", "--annotations=ROOT/sheet.csv", "--out=ROOT/out", *flags, *more]
        assert vtg(*(word.replace("ROOT", str(root)) for word in words)).code == 0
    assert_same_files(in_bucket(f"{BUCKET}/out"), on_disk(tmp_path / "out"))


def test_a_bucket_keeps_what_is_not_ours_and_loses_what_is_stale(vtg, tmp_path, monkeypatch):
    toy.write_files(tmp_path)
    upload(tmp_path)
    inputs = f"--annotations={BUCKET}/annotations.json", f"--features={BUCKET}/features.npz"
    OBJECTS[f"{BUCKET}/out/val-labels.json"] = b"mine"
    assert vtg("prepare", *inputs, f"--out={BUCKET}/out", "--beam").code == 0
    OBJECTS[f"{BUCKET}/out/test-labels.json"] = b"edited"
    monkeypatch.setattr(writer, "_VIDEOS_PER_SHARD", 256)
    assert vtg("prepare", *inputs, f"--out={BUCKET}/out", "--beam").code == 0
    found = in_bucket(f"{BUCKET}/out")
    assert (found.pop("val-labels.json"), found.pop("test-labels.json.bak")) == (b"mine", b"edited")
    assert set(found) == {"manifest.json", *json.loads(found["manifest.json"])["files"]}


@pytest.mark.filterwarnings("ignore:Possible nested set")
def test_a_name_that_looks_like_a_pattern_deletes_only_itself(monkeypatch):
    from vtg_tf.data.beam import locate

    store, delete = MemoryFileSystem(None), MemoryFileSystem.delete

    def as_cloud_storage_does(paths):
        delete(store, [file.path for found in store.match(paths) for file in found.metadata_list])

    store.delete = as_cloud_storage_does
    monkeypatch.setattr("apache_beam.io.filesystems.FileSystems.get_filesystem", lambda _: store)
    OBJECTS.update({"gs://bucket/take[12]/a": b"ours", "gs://bucket/take1/a": b"theirs"})
    locate("gs://bucket/take[12]/a").unlink()
    assert list(OBJECTS.values()) == [b"theirs"]


@pytest.fixture
def videos(tmp_path):
    draw_videos(tmp_path / "drawn", "titles", train_videos=2)
    drawn = sorted((tmp_path / "drawn" / "videos").iterdir())
    names = ["a/clip.mp4", "b/clip.mp4", "take [1]/été.MP4", *(f"{n}.mp4" for n in range(7))]
    folder = tmp_path / "inputs" / "videos"
    for number, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(drawn[number % len(drawn)], folder / name)
    (folder / "broken.mp4").write_text("not a video")
    rows = "".join(f"{name},a title\n" for name in [*names, "broken.mp4"])
    (folder.parent / "sheet.csv").write_text(f"video,title\n{rows}", "utf-8")
    upload(folder.parent)
    return folder


def test_videos_in_a_bucket_give_the_same_features_and_resume(vtg, tmp_path, videos):
    vtg("extract", videos, f"--out={tmp_path}/plain", "--backbone=pixels")
    call = ["extract", f"{BUCKET}/videos/", f"--out={BUCKET}/out", "--backbone=pixels"]
    done = vtg(*call, "--beam")
    assert (done.code, "10 extracted, 0 already there, 1 failed" in done.out) == (1, True)
    assert f"{BUCKET}/videos/broken.mp4: not a video" in done.err
    assert_same_files(in_bucket(f"{BUCKET}/out"), on_disk(tmp_path / "plain"))

    OBJECTS[f"{BUCKET}/out/3.npy"] = OBJECTS[f"{BUCKET}/out/3.npy"][:-4]
    READS.clear()
    assert "1 extracted, 9 already there" in vtg(*call, "--beam").out
    downloads = [path.rpartition("/")[2] for path in READS if path.lower().endswith(".mp4")]
    assert sorted(downloads) == ["3.mp4", "broken.mp4"]
    assert vtg(*call, "--beam", "--feature_rate=3").code == 2


def test_videos_in_a_bucket_give_the_same_dataset(vtg, tmp_path, videos):
    def prepare(root, out, *flags):
        inputs = f"--annotations={root}/sheet.csv", f"--videos={root}/videos", "--backbone=pixels"
        return vtg("prepare", *inputs, f"--out={out}", *flags).code

    assert prepare(videos.parent, tmp_path / "plain") == 1
    assert prepare(BUCKET, f"{BUCKET}/out", "--beam") == 1
    assert_same_files(in_bucket(f"{BUCKET}/out"), on_disk(tmp_path / "plain"))


def test_options_reach_the_runner_and_a_workers_error_reaches_the_user(vtg, videos, monkeypatch):
    from apache_beam.runners.direct.direct_runner import BundleBasedDirectRunner

    seen, run = [], BundleBasedDirectRunner.run_pipeline

    def noted(runner, pipeline, options):
        seen.append(options.get_all_options()["job_name"])
        return run(runner, pipeline, options)

    monkeypatch.setattr(BundleBasedDirectRunner, "run_pipeline", noted)
    (videos / "c3d.h5").write_text("not weights")
    done = vtg(
        *("extract", videos / "0.mp4", f"--out={BUCKET}/out"),
        *("--backbone=c3d", f"--backbone_weights={videos}/c3d.h5"),
        "--beam_options=--runner=BundleBasedDirectRunner --job_name='my job'",
    )
    assert (seen, done.code, "c3d.h5" in done.err) == (["my job"], 1, True)


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--beam_options=--runner=Sprinter", "Sprinter"),
        ("--beam_options=--direct_num_workers=many", "many"),
        ("--beam_options=--job_name='open", "quotation"),
        ("--beam", "no usable file system for nosuch://"),
    ],
)
def test_wrong_calls(vtg, flag, cause):
    done = vtg("extract", "nosuch://bucket/a.mp4", "--out=out", "--backbone=pixels", flag)
    assert (done.code, cause in done.err) == (2, True)
