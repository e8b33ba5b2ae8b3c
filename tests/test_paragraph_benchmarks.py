"""The scripts that make the paragraph benchmarks' datasets."""

import csv

import numpy as np

from benchmarks import activitynet_stand_ins, charades_paragraphs
from vtg_tf.data.readers import read_annotations

CLASSES = "c000 Opening a door\nc001 Closing a door\nc002 Eating a sandwich\n"
PARAGRAPHS = "A man opens the door. He smiles.He eats a sandwich;Someone closes a door."
ACTIONS = "c000 1.0 3.0;c001 4.0 6.0;c002 2.0 8.0;c002 9.0 14.0"


def test_charades_is_joined_by_id_and_timed_by_the_actions_named(tmp_path, monkeypatch):
    monkeypatch.setattr(charades_paragraphs, "_VAL", 1)
    monkeypatch.setattr(charades_paragraphs, "_TEST", 1)
    (tmp_path / "Charades_v1_classes.txt").write_text(CLASSES)
    with (tmp_path / "Charades_v1_test.csv").open("w", newline="") as sheet:
        rows = [[name, PARAGRAPHS, ACTIONS, 12] for name in "ABCD"]
        csv.writer(sheet).writerows([["id", "descriptions", "actions", "length"], *rows])
    for name in "ABC":
        np.save(tmp_path / f"{name}.npy", np.full((12, 2), ord(name)))
    charades_paragraphs.main(tmp_path, tmp_path, out := tmp_path / "out")

    videos = read_annotations([out / "paragraphs_1.json", out / "paragraphs_2.json"]).videos
    splits = {name: (video.split, len(video.paragraphs)) for name, video in videos.items()}
    assert sorted(splits.values()) == [("test", 2), ("train", 1), ("train", 1), ("val", 2)]
    assert len({name[0] for name, (split, _) in splits.items() if split == "train"}) == 1
    with np.load(out / "features.npz") as features:
        assert all((features[name] == ord(name[0])).all() for name in videos)
    first, second = next(video for video in videos.values() if video.split == "val").paragraphs
    assert [event[:2] for event in first] == [(1, 3), (4, 8), (2, 12)]
    assert [event[:2] for event in second] == [(4, 6)]


def test_stand_ins_show_the_sentences_that_cover_each_row():
    timeline = {"duration": 60, "timestamps": [[0, 40], [20, 40]]}
    *meanings, action = np.eye(3, 64)
    random = np.random.default_rng(0)
    drawn = [
        activitynet_stand_ins.stand_ins(timeline, np.array(meanings), [[0, 40]], action, random)
        for _ in range(200)
    ]
    mean = np.mean(drawn, axis=0, dtype=np.float32)
    alone, nested, untold = mean[:10].mean(0), mean[10:20].mean(0), mean[20:].mean(0)
    np.testing.assert_allclose(alone[:3], [0.5**0.5, 0, 0.5**0.5], atol=0.04)
    np.testing.assert_allclose(nested[:3], [0.1**0.5, 0.4**0.5, 0.5**0.5], atol=0.04)
    np.testing.assert_allclose(untold[:3], [0, 0, 1], atol=0.04)
    assert 1.9 < np.var(drawn, axis=0, dtype=np.float32).sum(axis=1).mean() < 2.1
