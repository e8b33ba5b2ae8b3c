"""Which runs `vtg table` asks for. tests/training/test_augmentation.py has it really train."""

import json

import pytest

from tests import toy
from vtg_tf.data.annotation import Annotation
from vtg_tf.evaluation.run_results import write_results
from vtg_tf.training import workflow
from vtg_tf.training.runs.run import Run


@pytest.fixture
def table(vtg, tmp_path, monkeypatch):
    dataset = toy.write_dataset(tmp_path / "data")
    titles = {f"v{n}": f"dog{n} runs" for n in range(6)}

    def train(config, folder, **_):
        """Records a run whose score is its seed's."""
        if (run := Run(folder)).has_begun():
            return
        folder.mkdir(parents=True)
        run.begin(config, dataset)
        write_results(
            folder,
            "val",
            results=[{"video": v, "title": titles[v]} for v in list(titles)[: config.seed + 1]],
            references={video: Annotation(titles=[title]) for video, title in titles.items()},
            scores={"variant": config.variant, "captioner": config.captioner.name},
        )

    def run(*words):
        shared = [f"--data={dataset.path}", f"--out={tmp_path / 'runs'}", "--format=json"]
        done = vtg("table", *shared, "--params_override=runtime.java=false", *words)
        done.rows = [json.loads(line) for line in done.out.splitlines()]
        done.folders = sorted(path.name for path in tmp_path.glob("runs/*"))
        return done

    monkeypatch.setattr(workflow, "train", train)
    return run


def test_each_variant_is_trained_with_each_seed_and_captioner(table):
    done = table("vanilla", "hl", "--seeds=2,0")
    names = ["hl-s2vt", "hl-sa", "vanilla-s2vt", "vanilla-sa"]
    assert done.folders == [name + ending for name in names for ending in ("", "-seed2")]
    assert [(row["system"], row["seeds"], row["baseline"]) for row in done.rows] == [
        ("vanilla (sa)", [0, 2], "vanilla (sa)"),
        ("hl (sa)", [0, 2], "vanilla (sa)"),
        ("vanilla (s2vt)", [0, 2], "vanilla (sa)"),
        ("hl (s2vt)", [0, 2], "vanilla (s2vt)"),
    ]


def test_seeds_extend_an_earlier_table_with_its_own_settings(table):
    words = ["vanilla", "--captioner=sa"]
    # As if the preset had had this value then.
    earlier = table(*words, "--seed=1", "--params_override=captioner.max_words=6")
    extended = table(*words, "--seeds=0,1")
    assert extended.folders == ["vanilla-sa", "vanilla-sa-seed0"]
    assert [row["seeds"] for row in extended.rows] == [[0, 1]]
    again = table(*words, "--seeds=1,0")
    assert (again.out, again.folders) == (extended.out, extended.folders)
    assert table(*words, "--seed=1").out == earlier.out


@pytest.mark.parametrize("seeds", ["0,0", "0,00", "0,one", "-1", "1.5", "0,,1", "0,4294967296"])
def test_wrong_seeds_are_refused_before_any_training(table, seeds):
    done = table("vanilla", f"--seeds={seeds}")
    assert (done.code, done.folders) == (2, [])


def test_seed_and_seeds_exclude_each_other(table):
    assert "not both" in table("vanilla", "--seeds=0,1", "--seed=1").err


def test_a_users_captioner_gets_folders_and_a_baseline_of_its_own(table, tmp_path):
    (own := tmp_path / "captioner.py").write_text(
        "from vtg_tf.models.titles.transformer import TransformerCaptioner\n"
        "class Example(TransformerCaptioner): pass\n"
    )
    done = table("vanilla", "hl", "--captioner=transformer", f"--captioner={own}:Example")
    endings = ["captioner-Example", "transformer"]
    assert done.folders == [f"{name}-{ending}" for name in ("hl", "vanilla") for ending in endings]
    baselines = {row["system"]: row["baseline"] for row in done.rows}
    assert baselines["hl (transformer)"] == "vanilla (transformer)"
    assert baselines["hl (captioner.py:Example)"] == "vanilla (captioner.py:Example)"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["hl", "mft"], "cannot share a table"),
        (["mft", "--captioner=sa"], "is for title variants"),
        (["hl", "--captioner=a/own.py:Own", "--captioner=b/own.py:Own"], "would share a folder"),
    ],
)
def test_variants_and_captioners_that_do_not_fit_together_are_refused(table, words, message):
    done = table(*words)
    assert (done.code, done.folders) == (2, []) and message in done.err
