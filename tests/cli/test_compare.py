import csv
import json

import pytest

from vtg_tf.data.annotation import Annotation, Event
from vtg_tf.evaluation.protocols import score_captions, score_paragraphs
from vtg_tf.evaluation.run_results import write_results

TITLES = {f"clip{n // 2}-{n % 2}": f"the dog{n} jumps over wall{n}" for n in range(20)}


@pytest.fixture
def make_run(tmp_path):
    """A run that gets the first `right` titles right."""

    def make(variant, right, *, titles=TITLES, split="val"):
        written = {v: t if n < right else "the cat" for n, (v, t) in enumerate(titles.items())}
        report = score_captions(written, {v: [t] for v, t in titles.items()}, java=False)
        write_results(
            tmp_path / variant,
            split,
            results=[{"video": v, "title": t, "highlight_AP": 40.0} for v, t in written.items()],
            references={video: Annotation(titles=[title]) for video, title in titles.items()},
            scores=report.as_dict() | {"variant": variant, "captioner": "sa", "METEOR": 12.5},
        )
        return tmp_path / variant

    return make


@pytest.fixture
def compare(vtg):
    def run(*arguments):
        result = vtg("compare", "--nojava", "--format=json", *arguments)
        if result.out.startswith("{"):
            result.rows = [json.loads(line) for line in result.out.splitlines()]
        return result

    return run


def test_runs_get_their_scores_with_intervals_and_a_paired_test(compare, make_run):
    runs = [make_run("vanilla", 4), make_run("hl-1", 5), make_run("hl", 16)]
    vanilla, near, far = compare(*runs).rows
    assert (far["system"], far["baseline"], far["split"]) == ("hl (sa)", "vanilla (sa)", "val")
    assert far["CIDEr"] == json.loads((runs[2] / "results/val/scores.json").read_text())["CIDEr"]
    assert far["CIDEr_low"] < far["CIDEr"] < far["CIDEr_high"]
    assert far["CIDEr_p"] < 0.01 < 0.2 < near["CIDEr_p"]
    assert vanilla["CIDEr_p"] is None
    assert far["highlight_mAP_low"] == pytest.approx(40)
    assert (far["METEOR"], far["METEOR_low"]) == (12.5, None)  # As stored, since Java is off.
    for baseline in ("hl", "hl (sa)", runs[2]):
        assert compare(*runs, "--baseline", baseline).rows[2]["CIDEr_p"] is None


def test_the_test_split_is_used_when_every_run_has_it(compare, make_run):
    first, second = make_run("a", 4), make_run("b", 5)
    make_run("a", 4, split="test")
    assert compare(first).rows[0]["split"] == "test"
    assert compare(first, second).rows[0]["split"] == "val"
    assert "no results for the test split. It has: val" in compare(second, "--split=test").err


def test_runs_on_different_videos_or_references_are_refused(compare, make_run):
    whole, part = make_run("a", 4), make_run("b", 4, titles=dict(list(TITLES.items())[:6]))
    refused = compare(whole, part)
    assert refused.code == 1
    assert "different videos (20 and 6), and share 6" in refused.err
    first, second = compare(whole, part, "--common").rows
    assert (first["videos_scored"], first["CIDEr"]) == (6, second["CIDEr"])
    assert "METEOR" not in first  # The stored figure is for other videos.
    other = make_run("c", 4, titles=dict.fromkeys(TITLES, "other words"))
    assert "different references" in compare(whole, other).err


def test_paragraph_runs_keep_every_set_of_references(compare, make_run, tmp_path):
    sets = {v: [[Event(0, 5, "other words")], [Event(0, 9, t)]] for v, t in TITLES.items()}
    written = {video: both[1] for video, both in sets.items()}
    report = score_paragraphs(written, sets, java=False)
    write_results(
        tmp_path / "mft",
        "val",
        results=[{"video": v, "events": [e[0]._asdict()]} for v, e in written.items()],
        references={video: Annotation(paragraphs=both) for video, both in sets.items()},
        scores=report.as_dict() | {"event_recall_0.7": 61.0},
    )
    [row] = compare(tmp_path / "mft").rows
    assert (row["CIDEr"], row["event_recall_0.7"]) == (report.scores["CIDEr"], 61)
    assert (row["protocol"], row["events"]) == ("paragraph", "predicted")
    assert "cannot be compared" in compare(tmp_path / "mft", make_run("hl", 4)).err


@pytest.mark.parametrize(
    "extra",
    [
        "video,title\nextra,a title\n",
        '{"extra": {"titles": ["a title"]}}',
        '{"extra": ["a title", "another"]}',
        json.dumps({"annotations": [{"image_id": 1, "caption": "a title"}] * 2}),
    ],
)
def test_files_compare_with_runs_against_several_references(compare, make_run, tmp_path, extra):
    theirs, first, second = (tmp_path / name for name in ("theirs.json", "1.json", "2.txt"))
    theirs.write_text(json.dumps(dict(list(TITLES.items())[1:])))
    first.write_text(json.dumps({video: [title] for video, title in TITLES.items()}))
    second.write_text(extra)
    worst = tmp_path / "worst.jsonl"
    result = compare(make_run("hl", 4), theirs, "--references", first, second, "--per_video", worst)
    counts = [(row["system"], row["videos_scored"], row["videos_missing"]) for row in result.rows]
    assert counts == [("hl (sa)", 21, 1), ("theirs", 21, 2)]
    assert "theirs: No prediction for 2 of 21" in result.err
    assert json.loads(worst.read_text().splitlines()[21])["prediction"] is None
    assert compare(theirs).code == 2


def test_text_says_how_the_table_was_made(compare, make_run):
    out = compare(make_run("a", 4), make_run("b", 16), "--format=text", "--resample=prefix").out
    assert out.split()[:6] == ["B@1", "B@2", "B@3", "B@4", "METEOR", "CIDEr"]
    assert "Protocol: caption. Tokenizer: python-ptb. Split: val." in out
    assert "2000 resamples of 10 groups of videos" in out


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("markdown", r"| =a\|b\_\& \<i\>\\x% | **{:.2f}**† ["),
        (
            "latex",
            r"{{=a\textbar{{}}b\_\& \textless{{}}i\textgreater{{}}"
            r"\textbackslash{{}}x\%}} & \textbf{{{:.2f}}}$^\dagger$",
        ),
        ("csv", r"'=a|b_& <i>\x%,{}"),
    ],
)
def test_names_stay_text_and_the_best_is_marked(compare, make_run, format, expected):
    arguments = [make_run("a", 4), make_run("b", 16), "--metrics=CIDEr", "--names=a,=a|b_& <i>\\x%"]
    best = compare(*arguments).rows[1]["CIDEr"]
    assert expected.format(best) in compare(*arguments, f"--format={format}").out


def test_csv_is_one_table(compare, make_run):
    out = compare(make_run("a", 4), make_run("b", 16), "--format=csv").out
    assert [row["protocol"] for row in csv.DictReader(out.splitlines())] == ["caption"] * 2


def test_wrong_calls_and_unusable_runs(compare, make_run, tmp_path):
    run = make_run("a", 4)
    for arguments in ([], [run, run], [run, "--baseline=b"], [run, "--names=x,y"]):
        assert compare(*arguments).code == 2
    assert "Did you mean 'CIDEr'" in compare(run, "--metrics=CIDER").err
    assert "training has finished" in compare(tmp_path).err
    (run / "results/val/scores.json").write_text('{"format_version": 2}')
    assert "newer" in compare(run).err
