"""Measures the ready-made titler's highlights against labelled moments and actions.

    python -m benchmarks.highlights DATA VIDEOS

DATA is the folder of research data, and VIDEOS holds the `tune` videos that its videos.tsv lists.
A span finds a moment if the two overlap. Chance is the mean over every span of that length.
"""

import csv
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

import vtg_tf
from vtg_tf.analysis.motion.changes import STEP, changes
from vtg_tf.analysis.networks import find_highlight
from vtg_tf.analysis.video import Video

_SECONDS = 2.0


def _moments(model: vtg_tf.Model, data: Path, videos: Path) -> dict[str, list[float]]:
    with (data / "videos.tsv").open(encoding="utf-8") as file:
        rows = [x for x in csv.DictReader(file, delimiter="\t") if x["part"] == "tune"]
    found: dict[str, list[float]] = {}
    for row in (row for row in rows if row["moment"]):
        times = [float(time) for time in row["moment"].split("-")]
        video = model.observe(videos / row["name"], task="title")["title"]
        title = model.analysis({"title": video}, highlight_seconds=_SECONDS).title
        assert title
        motion = changes(video, (0, video.duration)).motion
        starts: dict[str, Any] = {
            "vtg-tf": title.highlight[0],
            "most change": np.convolve(motion, np.ones(int(_SECONDS / STEP)), "valid").argmax()
            * STEP,
            "the middle": (video.duration - _SECONDS) / 2,
            "chance": np.linspace(0, video.duration - _SECONDS, 1000),
        }
        for name, start in starts.items():
            overlaps = (start <= times[-1]) & (times[0] <= start + _SECONDS)
            found.setdefault(name, []).append(float(np.mean(overlaps)))
    return found


def _actions(model: vtg_tf.Model, folder: Path) -> dict[str, list[float]]:
    labels = json.loads((folder / "actions.json").read_bytes())
    [titler] = model.source.predictors("title")
    found: dict[str, list[float]] = {}
    for name, rows in np.load(folder / "real" / "features.npz").items():
        video = Video(name, rows.astype(np.float32), len(rows) / titler.card.rate)
        title = model.analysis({"title": video}).title
        assert title
        spans = {
            "vtg-tf": title.highlight,
            "the titler's window": find_highlight(titler, video).highlight,
            "chance": (0.0, video.duration),
        }
        starts, ends = np.array([each["segment"] for each in labels[name]["annotations"]]).T
        for method, span in spans.items():
            times = np.linspace(*span, 1000)[:, None]
            is_inside = ((starts <= times) & (times <= ends)).any(axis=1)
            found.setdefault(method, []).append(float(is_inside.mean()))
    return found


def main(data: Path, videos: Path) -> None:
    """Prints both tables."""
    model = vtg_tf.load(writer="network")
    print(f"A highlight of {_SECONDS:g} s overlaps the labelled moment")
    for name, hits in _moments(model, data, videos).items():
        print(f"  {name:20} {sum(hits):4.1f} of {len(hits)}")
    print("The share of the highlight that is inside ActivityNet's action, from rows alone")
    for name, shares in _actions(model, data / "activitynet").items():
        print(f"  {name:20} {np.mean(shares):4.0%} over {len(shares)} videos")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
