"""`vtg analyze` on Beam's workers, which here are threads, fills what a local run fills."""

import base64
import bz2
import contextlib
import json
import sqlite3
from pathlib import Path

import numpy as np
import pytest

from tests.data.buckets import BUCKET, OBJECTS, READS
from tests.library.colours import write_video
from tests.library.sheets import column, edit
from vtg_tf.library import updating
from vtg_tf.model import Model

beam = pytest.importorskip("apache_beam")

BEAM = "--beam_options=--direct_num_workers=2 --direct_running_mode=multi_threading"


def stored(sheet):
    with contextlib.closing(sqlite3.connect(f".{sheet}.vtg-catalogue")) as database:
        tables = ("videos", "entries", "contents", "said_data")
        analyses = [json.loads(x) for (x,) in database.execute("SELECT analysis FROM analyses")]
        return analyses, [database.execute(f"SELECT * FROM {x}").fetchall() for x in tables]


def test_the_sheet_and_the_index_equal_a_local_runs(vtg, footage, monkeypatch):
    Path("footage/bad.mp4").write_text("no video")
    np.savez("rows.npz", a=np.eye(3, dtype="f4"), b=np.ones((2, 3), "f4"))
    Path("own").mkdir()
    Path("own/red.sv.srt").write_text("1\n00:00:01,000 --> 00:00:03,000\nTa med kaffe.\n")
    words = "analyze", footage, "rows.npz", "--feature_rate=1", "--transcript=own", "--nocache"
    vtg(*words, "--out=local.csv")
    loads, load = [], Model.__init__
    monkeypatch.setattr(Model, "__init__", lambda *x, **y: loads.append(load(*x, **y)))
    done = vtg(*words, "--out=beam.csv", BEAM)
    assert done.code == 1 and "5 analysed, 0 already there, 1 failed" in done.out
    assert len(loads) == 2  # Here, and in the workers' one process.
    assert Path("beam.csv").read_bytes() == Path("local.csv").read_bytes()
    assert stored("beam.csv") == stored("local.csv")
    assert not list(Path().glob(".*.vtg-results"))

    edit("beam.csv", 1, title="Mine")
    write_video("footage/bad.mp4", ["red"])
    assert "6 analysed" in vtg(*words, "--out=beam.csv", "--beam", "--model=new").out
    assert column("beam.csv", "title")[:2] == ["Red", "Mine"]


def test_the_next_run_takes_what_the_workers_of_a_stopped_one_had_done(
    vtg, footage, work, monkeypatch
):
    from vtg_tf.library import workers

    def stop(*_):
        raise KeyboardInterrupt

    words = "analyze", footage, "--out=s.csv", "--beam_options=--temp_location=shared"
    awaited = workers._awaited
    with monkeypatch.context() as patch:
        patch.setattr(workers, "_awaited", lambda x, run: run.result() or awaited(x, run))
        patch.setattr(updating, "store", stop)
        assert vtg(*words).code == 130 and work.titles == 3
    write_video("footage/red.mp4", ["green"] * 2)
    assert "3 analysed" in vtg(*words).out and work.titles == 4
    assert column("s.csv", "title") == ["Blue", "Green", "Green"]
    assert not list(Path("shared").iterdir())


def test_videos_and_results_can_be_in_a_bucket(vtg, footage):
    OBJECTS.clear()
    OBJECTS.update({f"{BUCKET}/in/{x.name}": x.read_bytes() for x in Path(footage).iterdir()})
    videos = set(OBJECTS)
    words = "analyze", f"{BUCKET}/in", "--out=s.csv", f"--beam_options=--temp_location={BUCKET}/tmp"
    assert "3 analysed" in vtg(*words).out and set(OBJECTS) == videos
    assert vtg("find", "red", "s.csv").out.startswith(f"{BUCKET}/in/red.mp4: [0.0 s to 4.0 s]")
    OBJECTS[f"{BUCKET}/in/red.mp4"] = write_video("new.mp4", ["green"]).read_bytes()
    READS.clear()
    assert "1 analysed, 2 already" in vtg(*words).out
    assert videos.intersection(READS) == {f"{BUCKET}/in/red.mp4"}
    assert column("s.csv", "title") == ["Blue", "Green", "Green"]
    assert vtg(*words[:3]).code == vtg(*words, f"--out={BUCKET}/s.csv").code == 2


def test_no_key_is_in_the_pipeline(vtg, footage, monkeypatch):
    for name in ("VTG_WRITER_KEY", "VTG_SERVER_TOKEN"):
        monkeypatch.setenv(name, "sesame")
    sent = []

    def run(pipeline):
        sent.append(str(pipeline.options.get_all_options()).encode())
        for part in pipeline.to_runner_api().components.transforms.values():
            if part.unique_name == "Analyse":
                payload = beam.portability.api.beam_runner_api_pb2.ParDoPayload()
                pickled = payload.FromString(part.spec.payload).do_fn.payload
                sent.append(bz2.decompress(base64.b64decode(pickled)))
        raise KeyboardInterrupt

    monkeypatch.setattr(beam.Pipeline, "run", run)
    words = "analyze", footage, "--out=s.csv", "--beam", "--writer_model=any"
    assert vtg(*words, "--writer=http://localhost:1/v1").code == 130
    assert b"localhost:1" in b"".join(sent) and b"sesame" not in b"".join(sent)
    done = vtg(*words, "--writer=http://me:sesame@localhost:1/v1")
    assert done.code == 2 and "VTG_WRITER_KEY" in done.err and "sesame" not in done.err
