import collections
import json
import shutil
import subprocess

import numpy as np
import pytest
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from vtg_tf.data.annotation import Event
from vtg_tf.errors import InputError
from vtg_tf.evaluation.protocols import score_captions, score_dense, score_paragraphs
from vtg_tf.metrics import java
from vtg_tf.metrics.meteor import Meteor

TITLES = {"a": ["A dog runs on the grass."], "b": ["The cat sleeps on a sofa."]}
PERFECT = {video: titles[0] for video, titles in TITLES.items()}
STORY = [Event(0, 10, "A man opens the door."), Event(10, 20, "She rides her bicycle home.")]


@pytest.fixture(scope="module")
def meteor():
    if not shutil.which("java"):
        pytest.skip("needs Java")
    with pytest.MonkeyPatch.context() as patch, Meteor() as process:
        patch.setenv("JAVA_TOOL_OPTIONS", "-Duser.language=de -Duser.country=DE")
        yield process


def test_sgcap_gets_its_published_scores(shared_data, meteor):
    predictions, references = (
        json.loads((shared_data / "scores" / f"sgcap_msvd_{name}.json").read_text())
        for name in ("predictions", "references")
    )
    scores = score_captions(predictions, references, meteor=meteor).scores
    assert {name: round(score, 2) for name, score in scores.items()} == {
        **{"Bleu_1": 80.97, "Bleu_2": 69.71, "Bleu_3": 59.90, "Bleu_4": 50.13},
        **{"METEOR": 38.04, "ROUGE_L": 71.92, "CIDEr": 91.52},
    }


def test_the_meteor_formula_gives_what_the_jar_does(meteor):
    pairs = [
        ("a person rides the bike", ["a man is riding a bike", "the guy rides on bicycle"]),
        ("a dog runs", ["a dog runs"]),
        ("", ["a cat sleeps"]),
        ("kids are playing a lot of games", ["many games are played by children"]),
    ]
    statistic = meteor.statistic(*zip(*pairs, strict=True))
    # What pycocoevalcap's own wrapper returns for these pairs.
    assert statistic.per_video() == pytest.approx([21.8655229, 100.0, 0.0, 18.3114097])
    assert statistic.score() == pytest.approx(23.3911212)


@pytest.mark.parametrize("odd", ["x\ny\rz", "x\u2028y ||| z |||", "crème 😀", ""])
def test_odd_text_never_moves_a_score_to_another_video(meteor, odd):
    report = score_captions({"odd": odd, **PERFECT}, {"odd": [odd, "q"], **TITLES}, meteor=meteor)
    for video in TITLES:
        assert report.per_video[video]["METEOR"] == report.per_video[video]["ROUGE_L"] == 100
    raw = meteor.statistic([odd, "a dog"], [[odd, odd], ["a dog"]])
    assert raw.per_video()[1] == 100


def test_soda_pairs_events_one_to_one_in_order_of_time(meteor):
    first, second = STORY
    predictions = {
        "shuffled": [second, first],
        "doubled": [first, first, second, second],
        "short": [first._replace(end=5), second],
        "nothing": [],
    }
    references = {video: [[Event(0, 20, "Zebras.")], STORY] for video in predictions}
    for score in (score_dense, score_paragraphs):
        per_video = score(predictions, references, meteor=meteor).per_video
        assert [row["SODA_c"] for row in per_video.values()] == pytest.approx([100, 200 / 3, 75, 0])


def test_soda_gives_meteor_the_true_sentence_as_its_candidate(meteor):
    short, long = "a man", "a man opens the door"
    report = score_dense({"v": [Event(0, 1, short)]}, {"v": [[Event(0, 1, long)]]}, meteor=meteor)
    assert report.scores["SODA_c"] == pytest.approx(meteor.statistic([long], [[short]]).score())
    assert report.scores["METEOR"] == pytest.approx(meteor.statistic([short], [[long]]).score())


def test_the_dense_protocol_is_a_mean_of_small_corpora():
    random = np.random.default_rng(0)

    def some_events(count):
        spans = np.sort(random.uniform(0, 10, (count, 2)))
        return [Event(*span, " ".join(random.choice(["aa", "bb", "cc"], 6))) for span in spans]

    def iou(a, b):
        return (min(a.end, b.end) - max(a.start, b.start)) / np.ptp([*a[:2], *b[:2]])

    predictions = {str(video): some_events(5) for video in range(6)}
    references = {video: [some_events(3), some_events(2)] for video in [*predictions, "missing"]}
    totals = collections.Counter()
    for video, predicted in predictions.items():
        true = references[video][0] + references[video][1]
        for threshold in (0.3, 0.5, 0.7, 0.9):
            wanted, written = {}, {}
            for event in predicted:
                for text in [t.sentence for t in true if iou(event, t) > threshold] or ["junk"]:
                    wanted[len(wanted)], written[len(written)] = [text], [event.sentence]
            totals["Bleu_3"] += Bleu(4).compute_score(wanted, written, verbose=0)[0][2]
            totals["ROUGE_L"] += Rouge().compute_score(wanted, written)[0]
            totals["CIDEr"] += Cider().compute_score(wanted, written)[0]

    scores = score_dense(predictions, references, java=False).scores
    for name, total in totals.items():
        assert scores[name] == pytest.approx(100 * total / (4 * len(references)))


def test_paragraphs_are_joined_in_the_order_given():
    references = {"v": [STORY], "w": [STORY]}
    report = score_paragraphs({"v": STORY, "w": STORY[::-1]}, references, java=False)
    assert [row["ROUGE_L"] for row in report.per_video.values()] == pytest.approx([100, 50])


@pytest.mark.parametrize(("skip", "scored", "rouge"), [(False, 2, 50), (True, 1, 100)])
def test_a_missing_video_is_empty_unless_skipped(skip, scored, rouge):
    predictions = {"a": PERFECT["a"], "stranger": "x"}
    report = score_captions(predictions, TITLES, split="val", java=False, skip_missing=skip)
    flat = report.as_dict()
    assert (flat["videos_scored"], flat["videos_missing"], flat["ROUGE_L"]) == (scored, 1, rouge)
    assert "No prediction for 1 of 2 videos ('b')" in report.notes[0]
    assert "'stranger'" in report.notes[1]
    assert ("CIDEr is always 0 for a single video" in report.notes[-1]) == skip


@pytest.mark.parametrize(
    ("predictions", "references", "message"),
    [
        ({"x": "a"}, TITLES, "do not overlap.*'x'.*'a', 'b'"),
        ({}, TITLES, "no predictions"),
        (PERFECT, {"a": []}, "no video in the test split has references"),
    ],
)
def test_nothing_to_score_is_an_error(predictions, references, message):
    with pytest.raises(InputError, match=message):
        score_captions(predictions, references, split="test")


def test_the_fast_path_starts_no_process(monkeypatch):
    monkeypatch.delattr(subprocess, "Popen")
    report = score_captions(PERFECT, TITLES, java=False)
    assert (report.tokenizer, report.notes) == ("python-ptb", [])
    assert report.scores["CIDEr"] == pytest.approx(1000)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "Java is not installed"),
        ("echo 'Could not reserve the heap' >&2; exit 1", "Could not reserve the heap"),
        ("echo nonsense", "nonsense"),
        (f"exec {shutil.which('sleep')} 60", "0.5 seconds"),
    ],
)
def test_without_a_working_java_the_other_scores_still_come(tmp_path, monkeypatch, script, cause):
    if script:
        (tmp_path / "java").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "java").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(java, "PATIENCE_SECONDS", 0.5)
    more_than_a_pipe_holds = {"c": ["word " * 30_000]}
    report = score_captions(PERFECT, TITLES | more_than_a_pipe_holds)
    assert report.tokenizer == "python-ptb"
    assert report.per_video["a"]["ROUGE_L"] == 100
    assert "METEOR" not in report.scores
    assert report.notes[-1].startswith("METEOR is missing")
    assert cause in report.notes[-1]
