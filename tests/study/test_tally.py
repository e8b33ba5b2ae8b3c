import pytest
from scipy.stats import binomtest

from vtg_tf.study.answers import Answer, save_answer

PAIR = ["system-one", "system-two"]
QUESTION = "system-two against system-one"


def vote(folder, rater, *winners):
    for number, winner in enumerate(winners):
        save_answer(folder, rater, Answer(f"clip{number}", PAIR, {"quality": winner}))


def test_more_raters_of_the_same_videos_do_not_narrow_the_interval(create, tally):
    folder = create().folder
    interval = binomtest(3, 4).proportion_ci(method="wilson")
    for rater in ("first", "second"):
        vote(folder, rater, "system-two", "system-two", "system-two", None)
        better = tally(folder)[QUESTION, "better"]
        assert (better["percent"], better["p_value"]) == (75, binomtest(3, 3).pvalue)
        assert (better["low"], better["high"]) == pytest.approx([100 * end for end in interval])
    assert (better["raters"], better["answers"], better["videos"]) == (2, 8, 4)


def test_each_video_counts_once_and_a_skip_not_at_all(vtg, create, tally):
    folder = create().folder
    vote(folder, "first", "system-two", "system-one")
    vote(folder, "second", None)
    save_answer(folder, "second", Answer("clip3", PAIR, {}))
    shares = {verdict: record["percent"] for (_, verdict), record in tally(folder).items()}
    assert shares == {"better": 25, "on par": 25, "worse": 50, "on par or better": 50}
    assert "Raters: 2. Answers: 3. Skipped: 1." in vtg("study", "tally", folder).out
    assert f"{QUESTION},worse,50.0" in vtg("study", "tally", folder, "--format=csv").out


def test_equal_titles_are_on_par_whichever_was_clicked(create, tally):
    folder = create(text="the same").folder
    vote(folder, "first", "system-two")
    assert tally(folder)[QUESTION, "on par"]["percent"] == 100
