"""A dataset small enough to train on in a second, and the settings that do so."""

import json

import h5py
import numpy as np

from vtg_tf.data.prepare import prepare_features
from vtg_tf.data.readers import read_annotations

ANIMALS = ["dog", "cat", "fox", "owl"]
WIDTH = len(ANIMALS) + 2
_SCHEDULE = "{learning_rate: 0.03, batch_size: 8, max_epochs: 3, min_epoch_steps: 12}"
TINY = f"""{{
  captioner: {{embedding_size: 12, hidden_size: 12, attention_size: 4, dropout: 0.1,
               train: {_SCHEDULE}, finetune: {_SCHEDULE}}},
  detector: {{hidden_size: 6, train: {_SCHEDULE}, finetune: {_SCHEDULE}}},
  highlight: {{window_seconds: 2, max_rounds: 1}},
  runtime: {{java: false}}
}}"""
_SHORT = _SCHEDULE.replace("max_epochs: 3", "max_epochs: 2")
TINY_PARAGRAPHS = f"""{{
  localizer: {{hidden_size: 6, max_candidates: 12, train: {_SHORT}}},
  captioner: {{embedding_size: 12, hidden_size: 12, attention_size: 4, train: {_SHORT}}},
  scst: {{train: {{batch_size: 8, max_epochs: 2, min_epoch_steps: 5}}}},
  selector: {{hidden_size: 6, optimizer: momentum, train: {_SHORT}}},
  hierarchy: {{hidden_size: 6, train: {_SHORT}}},
  runtime: {{java: false}}
}}"""


def write_files(folder, *, edit=None, backbone="toy"):
    """Videos of 2 s scenes, each of one animal. The title tells of the scene that is marked."""
    random = np.random.default_rng(0)
    entries, features = {}, {}
    for split, size in {"train": 40, "val": 10, "test": 6}.items():
        for number in range(size):
            scenes = random.integers(len(ANIMALS), size=random.integers(1, 6))
            marked = int(random.integers(len(scenes)))
            rows = np.eye(WIDTH)[scenes].repeat(2, axis=0)
            rows[2 * marked : 2 * marked + 2, -1] = 1
            features[f"{split}{number}"] = rows + random.normal(0, 0.05, rows.shape)
            entries[f"{split}{number}"] = {
                "split": split,
                "duration": len(rows) - 0.25,
                "titles": [f"The {ANIMALS[scenes[marked]]} runs!"],
                "descriptions": [f"a {ANIMALS[scenes[0]]} wakes"],
                "highlights": [[2 * marked, 2 * marked + 2]],
                "timestamps": [[2 * k, 2 * k + 2] for k in range(len(scenes))],
                "sentences": [f"the {ANIMALS[scene]} runs" for scene in scenes],
            }
    if edit:
        edit(entries, features)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "annotations.json").write_text(json.dumps(entries))
    (folder / "features.json").write_text(json.dumps({"backbone": backbone, "rate": 1.0}))
    np.savez(folder / "features.npz", **features)
    return folder / "annotations.json", folder / "features.npz"


def write_dataset(folder, **options):
    annotations, features = write_files(folder, **options)
    return prepare_features(read_annotations([annotations]), features, folder / "dataset").dataset


def stored_arrays(path):
    """A weights file's arrays, as bytes. The file itself also holds layer names, which vary."""
    arrays = {}

    def collect(name, item):
        if isinstance(item, h5py.Dataset):
            arrays[name] = item[()].tobytes()

    with h5py.File(path) as file:
        file.visititems(collect)
    return arrays
