"""Toy videos whose highlight only the title gives away: one animal's scene among scenery.

The few labelled training videos all show one animal and one scenery, so a detector that learns
from them alone cannot tell the other animals from the other scenery.
"""

import numpy as np

from tests import toy

SIZES = {"train": 120, "val": 24, "test": 6}
LABELLED, ROWS = 4, 8
_KINDS = 8  # The animals, and then the kinds of scenery.
_STARTS = 2 * np.random.default_rng(1).integers(ROWS // 2, size=max(SIZES.values()))


def write_dataset(folder, *, edit=None, **options):
    def plant(entries, features):
        random, animals = np.random.default_rng(0), len(toy.ANIMALS)
        entries.clear()
        features.clear()
        for split, size in SIZES.items():
            for number, start in enumerate(_STARTS[:size].tolist()):
                animal = number % animals
                is_known = split == "train" and animal == 0 and number < LABELLED * animals
                scenes = random.integers(animals, animals + 1 if is_known else _KINDS, ROWS // 2)
                scenes[start // 2] = animal
                rows = np.eye(_KINDS)[scenes].repeat(2, axis=0)
                features[f"{split}{number}"] = rows + random.normal(0, 0.05, rows.shape)
                entries[f"{split}{number}"] = {
                    "split": split,
                    "duration": ROWS,
                    "titles": [f"The {toy.ANIMALS[animal]} runs!"],
                    "highlights": [[start, start + 2]] if is_known or split != "train" else [],
                }
        if edit:
            edit(entries, features)

    return toy.write_dataset(folder, edit=plant, **options)


def true_spans(split):
    """`[videos, 2]`: the rows of each video's planted highlight, labelled or not."""
    numbers = [int(video.id.removeprefix(split.name)) for video in split.videos]
    return _STARTS[numbers, None] + [0, 2]
