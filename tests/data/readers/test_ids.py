import pytest
from hypothesis import given
from hypothesis import strategies as st

from vtg_tf.data.readers import match_ids


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("clip", "clip.MP4"),
        ("take.2", "take.2.mov"),
        ("clip", "2024/may/clip"),
        ("may\\clip.avi", "2024/may/clip"),
        ("v_abc", "abc"),
        ("abc", "train/v_abc.mkv"),
        ("caf\u00e9", "cafe\u0301"),
        ("7", "007"),
        ("7.0", "007"),
        ("videos/may/clip.mp4", "may_clip"),
    ],
)
def test_spellings_match_in_both_directions(one, other):
    assert match_ids([one, "gone"], [other, "extra"]) == {one: other}
    assert match_ids([other], [one]) == {other: one}


@pytest.mark.parametrize(
    ("ids", "available"),
    [
        (["clip"], ["a/clip", "b/clip"]),
        (["a/clip", "b/clip"], ["clip"]),
        (["clip"], ["clip.mp4", "clip.avi"]),
        (["a/clip"], ["b/clip"]),
        (["7"], ["07", "007"]),
        (["take.1"], ["take.2", "take"]),
        (["aBc"], ["abc"]),
    ],
)
def test_nothing_is_guessed(ids, available):
    assert match_ids(ids, available) == {}


def test_the_closest_spelling_wins():
    assert match_ids(["v_a", "a"], ["a"]) == {"a": "a"}
    assert match_ids(["a"], ["v_a", "a.mp4", "old/a"]) == {"a": "a.mp4"}


names = st.lists(st.from_regex(r"([xy]/)?(v_)?0?[12](\.mp4)?", fullmatch=True), max_size=6)


@given(names, names)
def test_matches_are_one_to_one_in_any_order(ids, available):
    matches = match_ids(ids, available)
    assert len(set(matches.values())) == len(matches)
    assert matches == match_ids(reversed(ids), reversed(available))
    assert all(matches[name] == name for name in set(ids) & set(available))
