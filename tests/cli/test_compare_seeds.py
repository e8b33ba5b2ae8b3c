import csv
import json
import statistics
import subprocess
import sys

import pytest
import yaml

from vtg_tf.data.annotation import Annotation
from vtg_tf.evaluation.headroom import Ceiling
from vtg_tf.evaluation.run_results import write_results

TITLES = {f"clip{n}": f"the dog{n} jumps over wall{n}" for n in range(40)}


@pytest.fixture
def make_runs(tmp_path):
    """A run for each number in `right`, which is how many titles it gets right."""

    def make(variant, right, *, seed=0, captioner="sa", data="d1", settings=None):
        runs = []
        for own_seed, count in enumerate(right, start=seed):
            run = tmp_path / f"run{len(list(tmp_path.iterdir()))}"
            write_results(
                run,
                "val",
                results=[
                    {"video": video, "title": title if n < count else "the cat"}
                    for n, (video, title) in enumerate(TITLES.items())
                ],
                references={video: Annotation(titles=[title]) for video, title in TITLES.items()},
                scores={"variant": variant, "captioner": captioner, "METEOR": float(count)},
            )
            config = {"task": "titles", "variant": variant, "seed": own_seed, **(settings or {})}
            config |= {"captioner": {"name": captioner}, "runtime": {"java": own_seed > 0}}
            (run / "config.yaml").write_text(yaml.safe_dump(config))
            (run / "run.json").write_text(json.dumps({"data": {"fingerprint": data}}))
            runs.append(run)
        return runs

    return make


@pytest.fixture
def compare(vtg):
    def run(*arguments):
        result = vtg("compare", "--nojava", "--format=json", "--samples=300", *arguments)
        if result.out.startswith("{"):
            result.rows = [json.loads(line) for line in result.out.splitlines()]
        return result

    return run


def test_the_seeds_of_a_variant_share_a_row_in_every_format(compare, make_runs):
    plain, better = make_runs("vanilla", [4, 6, 5]), make_runs("hl", [30, 33, 31])
    runs = [run for pair in zip(plain, reversed(better), strict=True) for run in pair]
    vanilla, hl = compare(*runs).rows
    singly = [compare(run).rows[0]["CIDEr"] for run in better]
    mean, spread = statistics.mean(singly), statistics.stdev(singly)
    assert (hl["system"], hl["runs"], hl["seeds"]) == ("hl (sa)", 3, [0, 1, 2])
    assert (hl["CIDEr"], hl["CIDEr_std"]) == pytest.approx((mean, spread))
    assert hl["CIDEr_low"] < mean < hl["CIDEr_high"] and hl["CIDEr_p"] < 0.01
    assert (vanilla["METEOR"], vanilla["METEOR_std"], vanilla["METEOR_low"]) == (5, 1, None)
    text = f"{mean:.1f} ± {spread:.1f}"
    assert hl["CIDEr_text"] == text
    for format in ("text", "markdown", "latex", "csv"):
        done = compare(*runs, f"--format={format}")
        assert (text.replace("±", r"$\pm$") if format == "latex" else text) in done.out
        assert "leaves out training noise" not in done.out + done.err
    assert [row["seeds"] for row in csv.DictReader(done.out.splitlines())] == ["0, 1, 2"] * 2


def test_a_gap_within_the_spread_of_the_seeds_is_not_called(compare, make_runs):
    first, second = make_runs("vanilla", [4, 20, 14]), make_runs("hl", [22, 8, 16])
    lucky = compare(first[0], second[0])
    assert lucky.rows[1]["CIDEr_p"] < 0.01 and "leaves out training noise" in lucky.err
    assert "leaves out training noise" in compare(first[0], second[0], "--format=markdown").out
    assert compare(*first, *second).rows[1]["CIDEr_p"] > 0.5
    lone = compare(*first, second[0])
    assert lone.rows[1]["CIDEr_p"] > 0.2 and "where a row is one run: hl (sa)." in lone.err


def test_two_seeds_of_one_variant_are_never_tested(compare, make_runs):
    runs = make_runs("vanilla", [2, 38])
    [row] = compare(*runs).rows
    assert (row["runs"], row["baseline"], row["CIDEr_low"]) == (2, None, 0)
    apart = compare(*runs, "--names=a,b")
    assert [row["CIDEr_p"] for row in apart.rows] == [None, None]
    assert "own variant with other seeds: b." in apart.err


def test_other_settings_other_data_and_a_repeated_seed_are_kept_apart(compare, make_runs):
    usual = {"decoding": {"beam_size": 5}}
    [run], [copy] = (make_runs("hl", [4], settings=usual) for _ in range(2))
    [wide] = make_runs("hl", [4], seed=1, settings={"decoding": {"beam_size": 9}})
    [moved] = make_runs("hl", [4], seed=2, data="d2", settings=usual)
    done = compare(run, copy, wide, moved)
    assert [row["system"] for row in done.rows] == [p.name for p in (run, copy, wide, moved)]
    assert f"{run.name} and {wide.name} differ in decoding.beam_size." in done.err
    assert f"{run.name} and {moved.name} differ in dataset." in done.err
    [older] = make_runs("hl", [4], seed=3)  # It lacks the key, so it ran with the default.
    assert [row["seeds"] for row in compare(run, wide, older).rows] == [[0, 3], [1]]


def test_names_go_to_rows_or_group_any_systems(compare, make_runs):
    runs = [*make_runs("vanilla", [4, 6]), *make_runs("hl", [9, 8])]
    assert [row["system"] for row in compare(*runs, "--names=a,b").rows] == ["a", "b"]
    assert "or 2, one for each row" in compare(*runs, "--names=a,b,c").err
    files = [run / "results/val/predictions.jsonl" for run in runs]
    references = f"--references={runs[0]}/results/val/references.json"
    rows = compare(*files, references, "--names=a,a,b,b").rows
    assert [(row["system"], row["runs"]) for row in rows] == [("a", 2), ("b", 2)]


def test_each_captioner_has_its_own_baseline_and_room(compare, make_runs, monkeypatch):
    ceiling = Ceiling("top", methods=("hl",), baselines=("worse", "vanilla"))
    monkeypatch.setattr("vtg_tf.cli.compare.CEILINGS", [ceiling])
    right = {
        "sa": {"vanilla": 10, "worse": 2, "hl": 15, "top": 30},
        "b_c.py:Mine": {"vanilla": 20, "hl": 25, "top": 18},
    }
    runs = [
        run
        for captioner, counts in right.items()
        for variant, count in counts.items()
        for run in make_runs(variant, [count, count + 1], captioner=captioner)
    ]
    rows = {row["system"]: row for row in compare(*runs, "--baseline=vanilla").rows}
    ours, theirs = rows["hl (sa)"], rows["hl (b_c.py:Mine)"]
    assert (ours["room_baseline"], ours["ceiling"]) == ("vanilla (sa)", "top (sa)")
    assert ours["room"] == pytest.approx(rows["top (sa)"]["CIDEr"] - rows["vanilla (sa)"]["CIDEr"])
    assert ours["room_share"] == pytest.approx(0.25) and 0 < ours["room_low"] < ours["room"]
    assert theirs["baseline"] == theirs["room_baseline"] == "vanilla (b_c.py:Mine)"
    assert theirs["room"] < 0 and theirs["room_share"] is None and rows["top (sa)"]["room"] is None
    for format, share in {"text": "25%", "markdown": "| 25% |", "latex": r"{25\%}"}.items():
        out = compare(*runs, f"--format={format}").out
        assert share in out and "no room" in out


def test_any_system_can_be_named_as_the_ceiling(compare, make_runs):
    runs = [make_runs(name, [count])[0] for name, count in {"a": 10, "b": 25, "c": 30}.items()]
    assert compare(*runs, "--ceiling=c").rows[1]["room_share"] == pytest.approx(0.75)
    assert compare(*runs, "--ceiling=a").code == compare(*runs, "--ceiling=d").code == 2


def test_grouping_loads_no_tensorflow(make_runs):
    words = ["compare", "--nojava", *map(str, make_runs("hl", [4, 6]))]
    program = f"import sys; from vtg_tf.cli.main import main; main({words}); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert b"over seeds: 0, 1." in done.stdout and b"tensorflow" not in done.stdout.split()
