import pytest

from vtg_tf.study.design import Study


@pytest.mark.parametrize(("flags", "screens"), [([], 12), (["--baseline=system-two"], 8)])
def test_titles_meet_in_pairs(create, flags, screens):
    trials = Study.load(create(*flags, systems=3).folder).trials("rater")
    assert (
        len({(trial.video, frozenset(trial.systems)) for trial in trials}) == len(trials) == screens
    )
    assert all("system-two" in trial.systems for trial in trials) == bool(flags)


def test_each_rater_has_a_stable_order_of_their_own_with_fair_sides(create):
    folder = create().folder
    orders = [Study.load(folder).trials(str(rater)) for rater in range(250)]
    assert orders[0] == Study.load(folder).trials("0")
    assert len({order[0].video for order in orders}) == 4
    on_the_left = sum(trial.systems[0] == "system-one" for order in orders for trial in order)
    assert 400 < on_the_left < 600  # Six standard deviations, since each study has its own secret.


@pytest.mark.parametrize(
    ("field", "text", "shown"),
    [
        ("title", "a  dog runs .", "A dog runs"),
        ("paragraph", "he runs . she sits", "He runs. She sits."),
    ],
)
def test_style_does_not_give_a_system_away(create, field, text, shown):
    study = Study.load(create("--max_videos=1", field=field, text=text).folder)
    assert [texts["system-one"] for texts in study.texts.values()] == [shown]


def test_a_study_is_never_overwritten(create):
    before = Study.load(create().folder)
    again = create()
    assert (again.code, Study.load(again.folder)) == (1, before)
    assert "already" in again.err


def test_bad_calls_and_folders(vtg, create, tmp_path):
    assert create(systems=1).code == create("--baseline=x").code == 2
    assert vtg("study").code == vtg("study", "count", "x").code == vtg("study", "tally").code == 2
    (tmp_path / "other.mp4").touch()
    assert "do not overlap" in create("--videos", tmp_path).err
    assert "no study here" in vtg("study", "tally", tmp_path).err
    folder = create().folder
    assert "no answers yet" in vtg("study", "tally", folder).err
    assert "4 videos are missing" in vtg("study", "serve", folder, "--videos", tmp_path).err
    (folder / "study.json").write_text('{"format_version": 2}')
    assert "newer" in vtg("study", "tally", folder).err
