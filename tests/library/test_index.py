"""Searching through the catalogue's index gives what reading every video gives."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import vtg_tf
from tests.library.colours import write_video
from tests.library.sheets import edit, read, rework, save
from tests.speech.talks import TOPICS, sentences, talk
from vtg_tf.analysis import moments
from vtg_tf.analysis.searchable import Searchable, searchable
from vtg_tf.analysis.topics.embedded import Embedded
from vtg_tf.analysis.vectors import unit
from vtg_tf.library.search import storing
from vtg_tf.library.search.index import Index, Question
from vtg_tf.library.view import open_sheet

CATALOGUE = ".s.csv.vtg-catalogue"
SRT = "1\n00:00:01,000 --> 00:00:03,000\n{}\n"


def first(vtg, *words):
    done = vtg("find", *words, "--top=1", "--nocache")
    assert done.code == 0, done.err
    return done.out.partition(":")[0]


def sql(statements):
    with contextlib.closing(sqlite3.connect(CATALOGUE)) as database:
        database.executescript(statements)


@pytest.fixture
def analysed(vtg, footage, work):
    write_video("footage/mixed.mp4", ["blue"] * 3 + ["red"] * 4 + ["green"] * 2)
    assert vtg("analyze", footage, "--out=s.csv", "--nocache").code == 0
    work.rows = 0


def test_a_sheet_or_its_folder_gives_the_same_moments_and_no_video_is_read(vtg, footage, work):
    write_video("footage/mixed.mp4", ["blue"] * 3 + ["red"] * 4 + ["green"] * 2)
    Path("subtitles").mkdir()
    Path("subtitles/blue.sv.srt").write_text(SRT.format("Ta med kaffe."))
    own = "--transcript=subtitles", "--nocache"
    expected = [vtg("find", text, footage, *own).out for text in ("red", "kaffe")]
    assert "said: Ta med kaffe." in expected[1]
    vtg("analyze", footage, "--out=s.csv", *own)
    edit("s.csv", 0, title="Mine")
    work.rows = 0
    for given in (["s.csv"], [footage], [footage, "s.csv"], [footage, own[0]]):
        assert [vtg("find", x, *given, "--nocache").out for x in ("red", "kaffe")] == expected
    assert "said" not in vtg("find", "kaffe", "s.csv", "--nospeech").out
    assert work.rows == 0

    Path("subtitles/blue.sv.srt").write_text(SRT.format("Ta med te."))
    assert "said: Ta med te." in vtg("find", "te", footage, *own).out and work.rows == 4
    assert "Pass --transcript" in vtg("find", "te", "s.csv", *own).err
    vtg("analyze", footage, "--out=s.csv", *own)
    assert "said" not in vtg("find", "kaffe", "s.csv").out


def test_a_loaded_folder_follows_its_files_and_reads_only_new_content(analysed, work):
    model = vtg_tf.load(cache=False)
    found = lambda: {x.video for x in model.find("red", "footage").moments if x.score > 0.5}  # noqa: E731
    assert found() == {"footage/red.mp4", "footage/mixed.mp4"}
    Path("footage/red.mp4").rename("footage/renamed.mp4")
    shutil.copy("footage/renamed.mp4", "footage/copy.mp4")
    Path("footage/mixed.mp4").unlink()
    assert found() == {"footage/renamed.mp4", "footage/copy.mp4"} and work.rows == 0
    write_video("footage/blue.mp4", ["red"] * 2)
    write_video("footage/copy.mp4", ["green"] * 3)
    assert found() == {"footage/renamed.mp4", "footage/blue.mp4"} and work.rows == 5


def test_a_sheet_leaves_out_what_has_gone_or_changed_until_it_is_analysed(vtg, analysed):
    Path("footage/red.mp4").rename("footage/renamed.mp4")
    write_video("footage/mixed.mp4", ["green"] * 2)
    os.utime("footage/blue.mp4")
    done = vtg("find", "red", "s.csv")
    assert {x.partition(":")[0] for x in done.out.splitlines()} == {
        "footage/blue.mp4",
        "footage/green.mp4",
    }
    assert done.code == 0 and "has gone or changed" in done.err
    vtg("analyze", "footage", "--out=s.csv")
    done = vtg("find", "red", "s.csv")
    assert done.out.startswith("footage/renamed.mp4") and not done.err
    assert "footage/mixed.mp4: [0.0 s to 2.0 s] 0.0" in done.out


def test_a_moved_project_is_searched_from_another_folder_and_gives_clips(vtg, analysed, work):
    Path("project").mkdir()
    for name in ("footage", "s.csv", CATALOGUE):
        Path(name).rename(Path("project", name))
    assert first(vtg, "blue", "project/s.csv", "--save_clips=out") == "project/footage/blue.mp4"
    assert first(vtg, "blue", "project/footage") == "project/footage/blue.mp4"
    assert work.rows == 0 and Path("out/1-blue-0s.mp4").exists()


def test_features_are_indexed_and_their_changes_are_noticed(vtg):
    Path("rows").mkdir()
    Path("rows/features.json").write_text('{"rate": 1}')
    for name, colour in (("a", 0), ("b", 1)):
        np.save(f"rows/{name}.npy", np.eye(3, dtype="f4")[[colour] * 3])
    vtg("analyze", "rows", "--out=s.csv")
    assert first(vtg, "red", "s.csv") == first(vtg, "red", "rows") == "a"
    np.save("rows/a.npy", np.eye(3, dtype="f4")[[2] * 4])
    assert first(vtg, "blue", "rows") == "a" and first(vtg, "red", "s.csv") == "b"


def test_a_short_moment_in_footage_is_indexed(vtg, work):
    write_video("in/long.mp4", ["blue"] * 51 + ["green"] + ["blue"] * 8 + ["red"] * 40)
    vtg("analyze", "in", "--out=s.csv", "--nocache")
    work.rows = 0
    assert vtg("find", "green", "in").out.startswith("in/long.mp4: [51.0 s to 52.0 s]")
    assert work.rows == 0


def test_a_talk_is_indexed_by_the_fast_path_unless_exact_is_asked_for(vtg, work, monkeypatch):
    monkeypatch.setattr("vtg_tf.analysis.searchable.is_talk", lambda transcript: True)
    write_video("in/long.mp4", ["blue"] * 51 + ["green"] + ["blue"] * 8 + ["red"] * 40)
    vtg("analyze", "in", "--out=s.csv", "--nocache")
    assert work.rows < 50
    hit = "in/long.mp4: [51.0 s to 52.0 s]"
    assert not vtg("find", "green", "in").out.startswith(hit) and work.rows < 50
    assert vtg("find", "green", "in", "--exact").out.startswith(hit)
    vtg("analyze", "in", "--out=s.csv", "--exact")
    assert vtg("find", "green", "s.csv").out.startswith(hit)


def test_a_search_does_not_wait_for_a_run_and_sees_what_it_has_stored(vtg, footage, monkeypatch):
    model, counts = vtg_tf.load(), []
    rework(monkeypatch, lambda x: counts.append(len(model.find("red", "s.csv").moments)) or x)
    vtg("analyze", footage, "--out=s.csv")
    assert counts == [0, 1, 2]


def test_a_commit_that_was_killed_half_way_is_rolled_back(vtg, analysed):
    program = f"""import os, sqlite3
database = sqlite3.connect({CATALOGUE!r})
database.executescript('PRAGMA cache_size = 1; BEGIN; DELETE FROM entries;'
    'UPDATE contents SET seen = zeroblob(1e6)')
os._exit(1)"""
    subprocess.run([sys.executable, "-c", program], check=False)
    assert Path(f"{CATALOGUE}-journal").exists()
    assert first(vtg, "blue", "s.csv") == "footage/blue.mp4"


@pytest.mark.parametrize(
    "damage",
    ["UPDATE segments SET vectors = x'00'", "UPDATE state SET value = 0 WHERE key LIKE 'index%'"],
)
def test_an_unusable_index_is_rebuilt_without_the_videos(vtg, footage, work, monkeypatch, damage):
    monkeypatch.setattr(storing, "_SEGMENT", 5)
    vtg("analyze", footage, "--out=s.csv", "--nocache")
    sql(damage)
    done = vtg("find", "blue", "s.csv")
    assert done.code == 1 and "--reindex" in done.err
    assert first(vtg, "blue", footage) == "footage/blue.mp4"
    work.rows = 0
    assert vtg("analyze", "--reindex", "--out=s.csv").out == "s.csv: 3 indexed.\n"
    assert first(vtg, "blue", "s.csv") == "footage/blue.mp4" and work.rows == 0


def test_a_catalogue_of_version_1_is_searched_and_then_gains_an_index(vtg, analysed, work):
    edit("s.csv", 0, title="Mine")
    save("s.csv", read("s.csv")[:-1])
    tables = "".join(f"DROP TABLE {x};" for x in ("entries", "contents", "segments"))
    sql(f"""{tables} DROP INDEX paths; DELETE FROM state WHERE key LIKE 'index%';
        UPDATE videos SET record = json_remove(record, '$.features'); PRAGMA user_version = 1;
        UPDATE videos SET record = json_set(record, '$.notes.Description', 'Typed') WHERE id = 4""")
    before = Path(CATALOGUE).read_bytes()
    assert first(vtg, "blue", "s.csv") == "footage/blue.mp4"
    assert Path(CATALOGUE).read_bytes() == before
    vtg("analyze", "footage/red.mp4", "--out=s.csv")
    assert first(vtg, "blue", "s.csv") == "footage/blue.mp4"
    assert "3 analysed, 1 already" in vtg("analyze", "footage", "--out=s.csv").out
    work.rows = 0
    assert first(vtg, "blue", "s.csv") == "footage/blue.mp4" and work.rows == 0
    mine, *_, deleted = read("s.csv")
    assert (mine["title"], deleted["description"]) == ("Mine", "Typed")
    assert "Description" not in deleted


@pytest.mark.parametrize(
    ("name", "cause"),
    [("no.xlsx", "no such sheet"), ("no/s.xlsx", "no such sheet"), ("copy.csv", "not beside it")],
)
def test_a_sheet_with_no_catalogue_is_named(vtg, analysed, name, cause):
    shutil.copy("s.csv", "copy.csv")
    done = vtg("find", "red", name)
    assert done.code == 1 and cause in done.err


def test_quantised_segments_agree_with_the_exhaustive_search(monkeypatch):
    monkeypatch.setattr(storing, "_SEGMENT", 2000)
    random, silence = np.random.default_rng(0), Embedded([], None)
    talks = [searchable(talk(sentences(x), video=x), None, 0, None).said for x in TOPICS]

    def video(name, said=silence):
        rows = unit(random.normal(size=(random.integers(1, 30), 256)) + random.normal(size=256))
        return Searchable(name, 60.0, said, rows.astype("f2").astype("f4"), 0.5)

    videos = {n: video(str(n), *talks[n // 99 :][: n % 99 == 0]) for n in range(400)}
    with open_sheet("s.csv", create=True) as sheet:
        records = [sheet.catalogue.add(f"<{n}>", str(n)) for n in videos]
        sheet.catalogue.save(records, entries={n + 1: (x, {}) for n, x in videos.items()})
        again = {n: video(str(n)) for n in range(0, 400, 7)}
        sheet.catalogue.save([], entries={n + 1: (x, {}) for n, x in again.items()})
    videos, index = videos | again, Index(Path("s.csv"))
    for text in ("banks look at how much you earn", "event horizon", "bread", "the", "flea"):
        query = moments.Query(0.5, np.float32(unit(random.normal(size=(1, 256)))[0] / 2))
        with index.reading() as reading:
            names = lambda entry: [x.record.name for x in reading.videos("entries.id = ?", entry)]  # noqa: E731
            best = index.best(reading, Question(text, lambda x=query: x.embedding, 5, True), names)
        found, expected = (
            moments.search(text, x, embed=lambda _, x=query: x, top=5)
            for x in (best, videos.values())
        )
        assert found == expected and len(best) <= 10
