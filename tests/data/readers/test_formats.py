import collections
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vtg_tf.data.annotation import SPLITS, Annotation, Event
from vtg_tf.data.readers import read_annotations, to_json
from vtg_tf.errors import InputError


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("annotations")

    def run(content, name="annotations.json"):
        path = folder / name
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return path

    return run


def captions(names, sentence="One."):
    return {
        name: {"duration": 9, "timestamps": [[0, 4]], "sentences": [sentence]} for name in names
    }


def splits(found):
    return collections.Counter(video.split for video in found.videos.values())


words = st.text("abé犬7\"'<", min_size=1, max_size=5)
times = st.floats(0, 1e4)
annotations = st.builds(
    Annotation,
    split=st.sampled_from([None, *SPLITS]),
    duration=st.none() | st.floats(0.1, 1e4),
    titles=st.lists(words, max_size=2),
    descriptions=st.lists(words, max_size=2),
    highlights=st.lists(times.map(lambda start: (start, start + 1)), max_size=2),
    paragraphs=st.lists(st.lists(st.builds(Event, times, times, words), min_size=1), max_size=3),
)


@given(videos=st.dictionaries(words, annotations, min_size=1, max_size=3))
def test_our_json_reads_back_equal(write, videos):
    found = read_annotations([write(to_json(videos))])
    assert (found.videos, found.skipped) == (videos, [])


keys = st.sampled_from(
    [
        *["database", "annotations", "segment", "videos", "video_id", "caption", "start time"],
        *["split", "duration", "titles", "highlights", "timestamps", "sentences"],
    ]
)
any_json = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | words,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=3),
)


@given(entry=st.dictionaries(keys, any_json))
def test_no_entry_costs_another_video(write, entry):
    found = read_annotations([write({"good": {"titles": ["x"]}, "odd": entry})])
    assert found.videos["good"] == Annotation(titles=["x"])
    assert "odd" in found.videos or "video 'odd'" in found.skipped[-1]


def test_hand_written_json(write):
    entry = {"Title": " A  dog ", "highlights": ["0:01", "2,5"], "split": "validation", "x": 1}
    found = read_annotations([write({"a.MP4": entry, "format_version": 1})])
    assert found.videos == {"a": Annotation("val", titles=["A dog"], highlights=[(1, 2.5)])}
    assert found.files[0].endswith("vtg-tf JSON, 1 video; field 'x' ignored")


def test_plain_sentences_are_titles(write):
    found = read_annotations([write({"a": "x", "b": ["y", "y"]})])
    assert found.videos == {"a": Annotation(titles=["x"]), "b": Annotation(titles=["y", "y"])}


def test_untidy_events_are_kept_and_counted(write):
    entry = {
        "duration": 10,
        "timestamps": [[5, 12], [-1, 10.01], [4, 3], [6, 7], [1, "x"]],
        "sentences": ["a", "b", "c", " ", "e"],
    }
    found = read_annotations([write({"v": entry})])
    assert found.videos["v"].paragraphs == [[(5, 12, "a"), (-1, 10.01, "b"), (4, 3, "c")]]
    assert found.notes == {
        "events end after their video": 1,
        "events start before their video": 1,
        "events are out of order": 1,
        "events do not end after they start": 1,
        "empty sentences were dropped": 1,
    }
    assert "video 'v', event 5: 'x' is not a time" in found.skipped[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"a": {},\n}', "line 2, column 1: not valid JSON"),
        ('{"a": {}, "a": {}}', "'a' is in one object twice"),
        ("[1]", "not a JSON object"),
        ("[" * 100_000, "not usable JSON"),
        ('{"format_version": 2, "a": {}}', "newer than this release"),
        ('{"a": {"timestamps": [[0, 1]]}}', "1 timestamps for 0 sentences"),
        ('{"version": "1.0", "results": {"a": []}}', "no usable annotations"),
    ],
    ids=lambda value: value[:20],
)
def test_unusable_json_is_refused_by_name(write, content, cause):
    with pytest.raises(InputError, match=f"annotations.json.*{cause}"):
        read_annotations([write(content)])


def test_activitynet_keeps_both_references_and_halves_validation(write):
    names = [f"v_{number}" for number in range(20)]
    paths = [
        write(captions(["v_t"]), "train.json"),
        write(captions(names), "val_1.json"),
        write(captions(names[:15], "Two."), "val_2.json"),
    ]
    found = read_annotations(paths)
    assert splits(found) == {"train": 1, "val": 10, "test": 10}
    assert found.videos["v_0"].paragraphs == [[(0, 4, "One.")], [(0, 4, "Two.")]]
    assert found.videos == read_annotations([*paths, paths[1]]).videos
    assert found.videos != read_annotations(paths, seed=1).videos
    backwards = read_annotations(paths[::-1]).videos
    assert all(video.split == backwards[name].split for name, video in found.videos.items())
    assert splits(read_annotations(paths, halve_validation=False)) == {"train": 1, "val": 20}
    with_test = read_annotations([*paths, write(captions(["v_u"]), "test.json")])
    assert splits(with_test) == {"train": 1, "val": 20, "test": 1}


def test_a_sheets_name_gives_a_split_only_among_several_files(write):
    train = write("video,title\na,x\nboth,y", "train.csv")
    test = write("video,title\nb,x\nboth,y", "test.csv")
    assert splits(read_annotations([test])) == {None: 2}
    found = read_annotations([train, test])
    assert {name: video.split for name, video in found.videos.items()} == {
        "a": "train",
        "b": "test",
    }
    assert "test.csv, video 'both': it is in test here and in train" in found.skipped[0]


def test_charades(write):
    lines = "AB1 2.5 8.0##one sits, then stands.\n\nAB1 0 3##two.\nCD2 three\n"
    found = read_annotations([write(lines, "charades_sta_test.txt")])
    events = [Event(2.5, 8, "one sits, then stands."), Event(0, 3, "two.")]
    assert found.videos == {"AB1": Annotation("test", paragraphs=[events])}
    assert "line 4: 'CD2 three' is not of the form" in found.skipped[0]


def test_youcook2(write):
    steps = [{"segment": [9, 12], "id": 0, "sentence": "stir"}]
    videos = {"a": {"duration": 20.5, "subset": "training", "annotations": steps}, "b": {}}
    found = read_annotations([write({"database": videos})])
    assert found.videos == {"a": Annotation("train", 20.5, paragraphs=[[Event(9, 12, "stir")]])}
    assert "video 'b': no 'annotations'" in found.skipped[0]


def test_qvhighlights(write):
    line = {"vid": "a_60.0", "query": "A dog.", "duration": 150, "relevant_windows": [[2, 8]]}
    lines = [line, line | {"query": "A cat."}, line | {"vid": "b", "relevant_windows": [[2]]}]
    found = read_annotations([write("\n".join(map(json.dumps, lines)), "highlight_val.jsonl")])
    assert found.videos == {"a_60.0": Annotation("val", 150, ["A dog.", "A cat."], [], [(2, 8)])}
    assert "entry 3: [2] is not a [start, end] pair" in found.skipped[0]


def test_msrvtt(write):
    clip = {"video_id": "video0", "start time": 137.72, "end time": 149.44, "split": "validate"}
    sentences = [{"video_id": "video0", "caption": text} for text in ("a car", "a road")]
    found = read_annotations([write({"info": {}, "videos": [clip], "sentences": sentences})])
    assert found.videos == {"video0": Annotation("val", 11.72, ["a car", "a road"])}


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("activitynet/[tv]*.json", {"train": 9976, "val": 2459, "test": 2458}),
        ("formats/youcook2*", {"train": 1333, "val": 457}),
        ("formats/qvhighlights_val*", {"val": 50}),
        ("formats/msrvtt*", {"train": 20}),
        ("videos/captioned.csv", {"train": 200, "val": 60}),
    ],
)
def test_real_files_are_read_whole(shared_data, pattern, expected):
    found = read_annotations(sorted(shared_data.glob(pattern)))
    assert (splits(found), found.skipped) == (expected, [])
