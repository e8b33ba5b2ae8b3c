"""Gives a split to the videos that were annotated without one."""

import collections
import hashlib
from collections.abc import Iterable, Mapping

from vtg_tf.data.annotation import SPLITS, Annotation

_HELD_OUT_SHARE = 0.1  # Zeng et al. keep a tenth for validation and a tenth for testing.
_FEWEST_FOR_A_TEST_SPLIT = 20


def shuffled(ids: Iterable[str], seed: int) -> list[str]:
    """`ids` in a random order that depends on neither their given order nor the platform."""
    return sorted(ids, key=lambda name: hashlib.sha256(f"{seed}/{name}".encode()).digest())


def assign_splits(
    videos: Mapping[str, Annotation], *, seed: int, notes: collections.Counter[str]
) -> dict[str, list[str]]:
    """Returns the ids of each split, shuffled.

    Named splits stand, and the other videos join "train". If that leaves no validation videos, a
    tenth of "train" becomes "val". If no split was named at all, another tenth becomes "test".
    """
    splits: dict[str, list[str]] = {split: [] for split in SPLITS}
    for video in shuffled(videos, seed):
        splits[videos[video].split or "train"].append(video)
    unnamed = sum(labels.split is None for labels in videos.values())
    if 0 < unnamed < len(videos):
        notes["videos have no split, and went to train"] += unnamed

    train = splits["train"]
    wanted = [] if splits["val"] or len(train) < 2 else ["val"]
    if unnamed == len(videos) >= _FEWEST_FOR_A_TEST_SPLIT:
        wanted.append("test")
    share = max(min(2, len(train) // 2), round(_HELD_OUT_SHARE * len(train)))
    for split in wanted:
        splits[split], train[:] = train[:share], train[share:]
        notes[f"videos were drawn for {split}, since no file names that split"] += share
    return splits
