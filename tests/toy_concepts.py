"""A few concepts, and a text encoder that puts each word on an axis of its own."""

import json

import numpy as np

from vtg_tf.data.prepare import prepare_features
from vtg_tf.data.readers import read_annotations
from vtg_tf.video.backbones import DEFAULT_BACKBONE

FILES = {
    "things.txt": """
throwing | a person is throwing something far
  shot put | a person is putting the shot
  discus | a person is hurling the discus
violin | a person is playing the violin
dog | a dog is running around
zither | a person is plucking the zither
""",
    "context/asides.txt": "title card | a title card is shown\n",
    "context/blanks.txt": "static | a screen full of static\n",
    "context/settings.txt": "outdoors | outdoors\n  beach | on the beach\n  park | in the park\n",
    "context/people.txt": "man | a man\nwoman | a woman\n",
}
AXES = ["throwing", "shot", "discus", "violin", "dog", "zither", "card", "static"]
AXES += ["outdoors", "beach", "park", "man", "woman", "juicer"]
WIDTH = len(AXES) + 1


def write_lists(folder):
    (folder / "context").mkdir(parents=True)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


def encode(sentences):
    return np.float32([[axis in text.split() for axis in AXES] + [0] for text in sentences])


def frames(*scenes):
    """A row for each scene, such as "violin beach". The last axis is what all pictures share."""
    rows = 0.15 * encode(scenes)
    rows[:, -1] = 1
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def write_dataset(folder, *, wording="a {who} is {doing}"):
    """Videos of a title card and then one subject. None is of a zither."""
    doing = {"shot": "putting the shot", "discus": "hurling the discus"}
    doing |= {"violin": "playing the violin", "dog": "walking the dog"}
    random, entries, features = np.random.default_rng(0), {}, {}
    for split, size in {"train": 48, "val": 12}.items():
        for number in range(size):
            subject, who = list(doing)[number % 4], ("man", "woman")[number // 4 % 2]
            rows = frames("card", "card", *[f"{subject} {who}"] * 3)
            features[f"{split}{number}"] = rows + random.normal(0, 0.002, rows.shape)
            entries[f"{split}{number}"] = {
                "split": split,
                "duration": len(rows),
                "titles": [wording.format(who=who, doing=doing[subject])],
                "highlights": [[2, 5]],
            }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "annotations.json").write_text(json.dumps(entries))
    (folder / "features.json").write_text(json.dumps({"backbone": DEFAULT_BACKBONE, "rate": 1.0}))
    np.savez(folder / "features.npz", **features)
    labels = read_annotations([folder / "annotations.json"])
    return prepare_features(labels, folder / "features.npz", folder / "dataset").dataset
