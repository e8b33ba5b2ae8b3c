"""Feature rows for ActivityNet videos, of which we have only the timed sentences and actions.

A row is the embedding of what is said of its moment, mapped to where frames lie, plus noise. The
map and the noise are fitted on MSR-VTT's training clips, which have both frames and sentences.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from word_embedder import WordEmbedder

from vtg_tf.video.backbones.sentences import SentenceEncoder

Timeline = dict[str, Any]
"""An entry of ActivityNet Captions, with the `annotations` of its entry in actions.json."""

RATE = 0.5
_MAP_RIDGE = 10.0
_TOPIC_OUTSIDE_ACTION = 0.4
_CUTS_A_ROW = 0.15
# Shares of the noise's variance. They give about the real videos' differences between rows.
_VIDEO_SHARE, _SHOT_SHARE, _ROW_SHARE = 0.45, 0.35, 0.3


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def _covers(spans: list[list[float]], times: np.ndarray) -> np.ndarray:
    """`[times, spans]`."""
    starts, ends = np.reshape(spans, (-1, 2)).T
    return (starts <= times[:, None]) & (times[:, None] <= ends)


class _FrameModel:
    """Frames as a linear function of their sentences, with Gaussian noise."""

    def __init__(self, clips: Path, embed: WordEmbedder) -> None:
        entries = json.loads((clips / "annotations.json").read_text())
        names = [name for name, entry in entries.items() if entry["split"] == "train"]
        with np.load(clips / "features.npz") as stored:
            rows = [stored[name].astype(np.float32) for name in names]
        texts = _unit(np.stack([embed(entries[name]["titles"]).mean(axis=0) for name in names]))
        frames = np.stack([clip.mean(axis=0) for clip in rows])
        self._mean = frames.mean(axis=0)
        centred, identity = frames - self._mean, np.eye(texts.shape[1], dtype=np.float32)
        # Shrunk towards a multiple of the identity, which serves what the clips never show.
        prior = np.mean(np.sum(texts * centred, axis=1)) * identity
        gram = texts.T @ texts + _MAP_RIDGE * identity
        self._map = prior + np.linalg.solve(gram, texts.T @ (centred - texts @ prior))
        unexplained = np.concatenate(
            [clip - mean for clip, mean in zip(rows, self._mean + texts @ self._map, strict=True)]
        )
        self._colour = np.linalg.cholesky(np.cov(unexplained.T) + 1e-9 * identity).T.astype("f4")

    def __call__(
        self, texts: np.ndarray, cuts: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        noise = random.standard_normal((3, len(texts) + 1, texts.shape[1]), np.float32)
        white = (
            _VIDEO_SHARE**0.5 * noise[0, 0]
            + _SHOT_SHARE**0.5 * noise[1, np.cumsum(cuts)]
            + _ROW_SHARE**0.5 * noise[2, 1:]
        )
        return _unit(self._mean + texts @ self._map + white @ self._colour).astype(np.float16)


def timelines(activitynet: Path, clips: Path) -> Iterator[tuple[str, Timeline, np.ndarray]]:
    """The id, the annotations and the stand-in rows of each training video that has actions."""
    actions = json.loads((activitynet / "actions.json").read_text())
    videos = {
        name: {**entry, "annotations": actions[name]["annotations"]}
        for name, entry in json.loads((activitynet / "train.json").read_text()).items()
        if actions.get(name, {}).get("annotations")
    }
    encoder = SentenceEncoder()
    sentences = [text.strip() for video in videos.values() for text in video["sentences"]]
    embed = WordEmbedder(sentences, encoder)
    labels = sorted({video["annotations"][0]["label"] for video in videos.values()})
    embedded = embed.centre(encoder([f"a video of {label.lower()}." for label in labels]))
    topics = dict(zip(labels, _unit(embedded), strict=True))
    frames, random = _FrameModel(clips, embed), np.random.default_rng(0)
    for name, video in videos.items():
        times = (np.arange(max(1, round(video["duration"] * RATE))) + 0.5) / RATE
        said, told = _unit(embed(video["sentences"])), _covers(video["timestamps"], times)
        acting = _covers([action["segment"] for action in video["annotations"]], times).any(axis=1)
        topic = _unit(_unit(said.mean(axis=0)) + topics[video["annotations"][0]["label"]])
        moments = _unit((told / np.maximum(told.sum(axis=0), 1)) @ said)  # Short events stand out.
        texts = _unit(moments + np.where(acting, 1, _TOPIC_OUTSIDE_ACTION)[:, None] * topic)
        changes = np.diff(np.c_[told, acting], axis=0, prepend=False).any(axis=1)
        cuts = changes | (random.random(len(times)) < _CUTS_A_ROW)
        yield name, video, frames(texts.astype(np.float32), cuts, random)
