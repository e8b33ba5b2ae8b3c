"""Writes a dataset of ActivityNet Captions' real timelines and sentences, with stand-in features.

    python -m benchmarks.activitynet_stand_ins ACTIVITYNET OUT

ACTIVITYNET holds train.json, val_1.json and val_2.json, and actions.json with ActivityNet 1.3's
action segments by video. No frame is looked at. A row is the meaning of the sentences that cover
its moment, plus a vector for the video's action class, plus twice as much noise. So the features
give the sentences away in part, and scores on them compare methods only with each other.

Held-out videos come from ActivityNet's validation set. Their rows are made from val_1.json alone,
and both files are their references. OUT gets the files for `vtg prepare`, as docs/paragraphs.md
shows.
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gensim.corpora import Dictionary
from gensim.models import LsiModel, TfidfModel
from gensim.parsing import preprocess_string

Timeline = dict[str, Any]
"""An entry of ActivityNet Captions."""

RATE = 0.5
_WIDTH = 64
_TRAIN, _VAL, _TEST = 4000, 500, 1000
_CLASS_OUTSIDE_ACTION = 0.4
_CUTS_A_ROW = 0.15  # Shots also change where no event does.
_NOISE_VARIANCES = {"video": 0.8, "shot": 0.65, "row": 0.55}  # The signal's is 1.


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def _covers(spans: Sequence[Sequence[float]], times: np.ndarray) -> np.ndarray:
    """bool `[times, spans]`."""
    starts, ends = np.reshape(spans, (-1, 2)).T
    return (starts <= times[:, None]) & (times[:, None] <= ends)


class _Meanings:
    """Sentences as unit vectors, by latent semantic analysis of the stems of content words."""

    def __init__(self, sentences: Sequence[str]) -> None:
        stems = [*map(preprocess_string, sentences)]
        self._words = Dictionary(stems)
        self._tfidf = TfidfModel(dictionary=self._words)
        corpus = self._tfidf[[*map(self._words.doc2bow, stems)]]
        lsa = LsiModel(corpus, num_topics=_WIDTH, id2word=self._words, random_seed=0)
        self._vectors = lsa.projection.u[:, :_WIDTH]

    def __call__(self, sentences: Sequence[str]) -> np.ndarray:
        meanings = np.zeros((len(sentences), _WIDTH))
        for meaning, sentence in zip(meanings, sentences, strict=True):
            for word, weight in self._tfidf[self._words.doc2bow(preprocess_string(sentence))]:
                meaning += weight * self._vectors[word]
        return _unit(meanings)


def stand_ins(
    timeline: Timeline,
    meanings: np.ndarray,
    segments: Sequence[Sequence[float]],
    action: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    """One video's rows, from its sentences' `meanings` and its `action`'s vector and `segments`."""
    times = (np.arange(max(1, round(timeline["duration"] * RATE))) + 0.5) / RATE
    told, acting = _covers(timeline["timestamps"], times), _covers(segments, times).any(axis=1)
    moments = _unit((told / np.maximum(told.sum(axis=0), 1)) @ meanings)  # Short events stand out.
    signal = _unit(moments + np.where(acting, 1, _CLASS_OUTSIDE_ACTION)[:, None] * action)
    cuts = np.diff(np.c_[told, acting], axis=0, prepend=False).any(axis=1)
    cuts |= random.random(len(times)) < _CUTS_A_ROW
    draws = {"video": np.zeros(len(times), int), "shot": np.cumsum(cuts), "row": range(len(times))}
    for name, variance in _NOISE_VARIANCES.items():
        noise = random.normal(0, (variance / len(action)) ** 0.5, (len(times) + 1, len(action)))
        signal += noise[draws[name]]
    return signal.astype(np.float16)


def main(folder: Path, out: Path) -> None:
    """Writes annotations.json, second_references.json and features.npz into `out`."""
    train, first, second, actions = (
        json.loads((folder / f"{name}.json").read_text())
        for name in ("train", "val_1", "val_2", "actions")
    )
    actions = {name: video["annotations"] for name, video in actions.items()}
    random = np.random.default_rng(0)
    learned = random.permutation(sorted(name for name in train if actions.get(name)))[:_TRAIN]
    held_out = random.permutation(sorted(n for n in first if n in second and actions.get(n)))
    entries = {
        **{name: {**train[name], "split": "train"} for name in learned},
        **{name: {**first[name], "split": "val"} for name in held_out[:_VAL]},
        **{name: {**first[name], "split": "test"} for name in held_out[_VAL : _VAL + _TEST]},
    }
    embed = _Meanings([text for name in learned for text in train[name]["sentences"]])
    labels = sorted({actions[name][0]["label"] for name in entries})
    classes = dict(zip(labels, _unit(random.normal(size=(len(labels), _WIDTH))), strict=True))
    rows = {
        name: stand_ins(
            entry,
            embed(entry["sentences"]),
            [action["segment"] for action in actions[name]],
            classes[actions[name][0]["label"]],
            random,
        )
        for name, entry in entries.items()
    }
    references = {
        name: {**second[name], "split": entry["split"]}
        for name, entry in entries.items()
        if entry["split"] != "train"
    }
    out.mkdir(parents=True, exist_ok=True)
    (out / "annotations.json").write_text(json.dumps(entries))
    (out / "second_references.json").write_text(json.dumps(references))
    np.savez(out / "features.npz", **rows)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
