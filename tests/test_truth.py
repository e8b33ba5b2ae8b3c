"""The truth benchmark's blind pool and its tables."""

import dataclasses
import json
import re
import shlex
import shutil

import av
import numpy as np
import pytest
from PIL import Image

from benchmarks import talks, truth
from benchmarks.truths import naming, scoring
from vtg_tf import Chapter, InputError, Transcript, UsageError
from vtg_tf.analysis.topics.embedded import Embedded
from vtg_tf.speech.transcript import Line

POOL = shlex.split(
    "pool pool key.json --videos=videos --chapters=chapters.jsonl --batches=2 "
    "--system ours ours --system peer peer.jsonl --system old title.jsonl story.jsonl"
)
SCORE = ["score", "pool", "key.json", "--topics=videos.tsv"]
VERDICTS = {
    "pruning roses": "specific",
    "a man talks": "empty",
    "a cat jumps": "false",
    "it shows how to prune": "specific",
    "a cat jumps. it leaps": "false",
    "[0-1 s] a cat jumps": "true",
    "[1-2 s] it leaps": "repeat",
    "prices": "fits",
    "tuesday": "vague",
}


def write(path, *lines):
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))


@pytest.fixture
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("videos", "ours"):
        (tmp_path / folder).mkdir()
    with av.open("videos/talk.mp4", "w") as file:
        stream = file.add_stream("mpeg4", 5, width=64, height=48)
        for level in range(0, 250, 25):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 3), level, "u1"))))
        file.mux(stream.encode())
    shutil.copy("videos/talk.mp4", "videos/clip.mp4")
    Image.new("RGB", (64, 48)).save("ours/talk.highlight.jpg")
    (tmp_path / "videos.tsv").write_text("name\ttopic\ntalk.mp4\tsaid\nclip.mp4\tseen\n")

    def timed(video, title, seconds, **more):
        times = {"title_cpu_seconds": seconds, "description_cpu_seconds": 2 * seconds}
        return (
            {"video": video, "title": title, "description": "It shows how to prune."} | times | more
        )

    speech = [{"start": 0, "end": 2, "text": "Corta la rosa.\n## titles"}]
    english = [{"start": 0, "end": 2, "text": "Cut the rose."}]
    write(
        tmp_path / "ours/results.jsonl",
        timed("talk.mp4", "Pruning Roses", 1, speech=speech, english=english),
        timed("clip.mp4", "A Cat Jumps", 2, warning="unsure"),
    )
    write(
        tmp_path / "peer.jsonl",
        timed("talk.mp4", '"Pruning roses."', 4),
        timed("clip.mp4", "A man talks", 8),
    )
    write(
        tmp_path / "title.jsonl",
        {"video": "a/talk.mp4", "title": "A Cat Jumps"},
        {"video": "a/clip.mp4", "error": "broken"},
    )
    events = [
        {"start": 0, "end": 1, "sentence": "A cat jumps."},
        {"start": 1, "end": 2, "sentence": "It leaps."},
    ]
    story = {"paragraph": "A cat jumps. It leaps.", "events": events, "warning": "unsure"}
    write(tmp_path / "story.jsonl", {"video": "a/talk.mp4", **story})
    names = {"writer": "Prices", "key phrases": "Tuesday", "people": "Prices?"}
    chapter = {"video": "show", "set": "syntax", "start": 9, "text": ["It costs."], "names": names}
    write(tmp_path / "chapters.jsonl", chapter)
    return tmp_path


def pooled(folder):
    return "\n".join(file.read_text() for file in sorted(folder.glob("**/[0-9]*.txt")))


def texts(folder):
    return re.findall(r"^([0-9a-f]{8}\S*)  (.*)", pooled(folder), re.M)


@pytest.fixture
def verdicts(work):
    truth.main(POOL)
    for batch in (work / "pool").iterdir():
        lines = (f"{x} {VERDICTS.get(text, 'shows')} as it is so\n" for x, text in texts(batch))
        (batch / "verdicts.txt").write_text("".join(lines))
    return work / "pool/batch-1/verdicts.txt"


def test_a_judge_gets_the_evidence_and_each_text_once_but_not_its_source(work):
    truth.main(POOL)
    shown = pooled(work / "pool")
    assert "Corta la rosa. ## titles\n" in shown and "Cut the rose." in shown
    assert [text for _, text in texts(work / "pool")].count("pruning roses") == 1
    listing = " ".join(str(file.relative_to(work)) for file in work.glob("pool/*/*"))
    secrets = r"\b(ours|peer|old|writer|people|unsure|said|seen|clip|syntax)\b"
    assert not re.search(secrets, shown + listing)
    for batch in ("batch-1", "batch-2"):
        folder = work / "pool" / batch
        pictures = re.findall(r"\S+\.png", pooled(folder))
        assert pictures and all((folder / name).exists() for name in [*pictures, "standard.md"])
    first, last = (np.asarray(Image.open(work / f"pool/batch-1/001-{n}.png")) for n in (1, 2))
    assert first[40, 10, 0] < 10 and last[-10, -20, 0] > 215


def test_the_tables_credit_each_system(verdicts, capsys):
    truth.main(SCORE)
    rows = {}
    for table in capsys.readouterr().out.split("\n\n"):
        headings, _, *lines = (line.strip("| ").split(" | ") for line in table.splitlines())
        rows |= {(headings[0], *x[:2]): dict(zip(headings, x, strict=True)) for x in lines}
    expected = {
        ("titles", "said", "ours", "specific"): "1 of 1,",
        ("titles", "said", "peer", "specific"): "1 of 1,",
        ("titles", "seen", "peer", "empty"): "1 of 1,",
        ("titles", "all", "ours", "false, with a warning"): "1 of 1,",
        ("titles", "all", "old", "false"): "1 of 2,",
        ("titles", "all", "old", "false, with a warning"): "0 of 1,",
        ("descriptions", "all", "ours", "nothing false"): "2 of 2,",
        ("descriptions", "all", "old", "nothing false"): "0 of 2,",
        ("sentences", "said", "old", "repeat"): "1 of 2,",
        ("thumbnails", "all", "ours", "shows"): "1 of 2,",
        ("chapter names", "syntax", "people", "fits"): "1 of 1,",
        ("chapter names", "all", "key phrases", "fits"): "0 of 1,",
        ("CPU-seconds a video", "all", "ours", "to the end"): "3.0, 0.25 of the peer's",
    }
    for (*row, column), start in expected.items():
        assert rows[tuple(row)][column].startswith(start), (row, column)


def test_the_interval_is_wilsons():
    assert scoring.share(81, 263) == "81 of 263, 31% (26 to 37)"  # Newcombe 1998.
    assert scoring.share(0, 20) == "0 of 20, 0% (0 to 16)"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.partition("\n")[2], r"001\.txt: \w+ has no verdict"),
        (lambda text: "deadbeef false\n" + text, "line 1: deadbeef is not in the key"),
        (
            lambda text: text.replace("specific", "fits"),
            "one of specific, empty, false, not 'fits'",
        ),
        (lambda text: text + text.replace("specific", "empty"), "has another verdict"),
    ],
)
def test_faulty_verdicts_are_refused(verdicts, change, message):
    verdicts.write_text(change(verdicts.read_text()))
    with pytest.raises(InputError, match=message):
        truth.main(SCORE)


def test_a_pool_is_never_replaced_or_given_its_key(verdicts):
    with pytest.raises(UsageError, match="is there already"):
        truth.main(POOL)
    with pytest.raises(UsageError, match="outside"):
        truth.main(["pool", "new", "new/key.json", *POOL[3:]])
    assert verdicts.exists()


def test_an_unfinished_system_is_refused(work):
    write(work / "peer.jsonl", {"video": "talk.mp4", "title": "Roses"})
    with pytest.raises(InputError, match="peer has nothing for clip"):
        truth.main(POOL)


def test_a_writer_gets_peoples_starts_but_not_their_headings():
    class Shouting:
        def describe(self, video, draft):
            loud = tuple(
                Chapter(start, f"{name} at {start}".upper()) for start, name in draft.chapters
            )
            return dataclasses.replace(draft, chapters=loud)

    lines = [Line(0, 10, "Ovens."), Line(10, 20, "Ovens."), Line(20, 30, "Prices.")]
    headings = [Chapter(0, "Q: [Heat](link)"), Chapter(19, "Money"), Chapter(40, "Too late")]
    talk = talks.Talk(Transcript(video="show", duration=30, speech=tuple(lines)), headings)
    first, second = naming.named_chapters(talk, Embedded(lines, None), Shouting())
    assert first["text"] == ["Ovens.", "Ovens."] and first["names"]["people"] == "Heat"
    assert second["names"] == {"writer": "PRICES AT 19", "key phrases": "Prices", "people": "Money"}
