"""Measures `vtg find` on real videos with timed sentences, beside chance.

    python -m benchmarks.finding FOLDER ACTIONS [--sparse]

FOLDER holds annotations.json, features.npz and features.json, of SigLIP. ACTIONS is ActivityNet
1.3's action segments, as {"id": {"annotations": [{"label": ...}]}}. With --sparse, only the rows
of the fast path's sparse pass are kept and the others are filled in, as for an index. An index also
has the rows of the fine pass.
"""

import functools
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from vtg_tf import Matches, Video
from vtg_tf.analysis.moments import Query, search
from vtg_tf.video import sparse
from vtg_tf.video.backbones.sentences import SentenceEncoder
from vtg_tf.video.features.store import open_features

_Find = Callable[[str, Iterable[Video]], Matches]


def _hits(starts: np.ndarray | float, ends: np.ndarray | float, span: Sequence[float]) -> float:
    """The share of the spans from `starts` to `ends` whose IoU with `span` is 0.5 or more."""
    shared = np.minimum(ends, span[1]) - np.maximum(starts, span[0])
    return float(np.mean(shared >= 0.5 * (np.maximum(ends, span[1]) - np.minimum(starts, span[0]))))


def _timed(find: _Find, text: str, span: Sequence[float], video: Video) -> dict[str, float]:
    [own] = find(text, [video]).moments
    length = own.end - own.start
    anywhere = np.linspace(0, video.duration - length, 1000)
    return {
        "recall at 1 at IoU 0.5, in its own video": _hits(own.start, own.end, span),
        "  chance: a span of the same length": _hits(anywhere, anywhere + length, span),
        "  the whole video": _hits(0, video.duration, span),
    }


def _among(
    find: _Find, text: str, right: set[str], alike: set[str], videos: Sequence[Video]
) -> dict[str, float]:
    """`alike` are the videos of the same activity. A text is absent only if they all are."""
    found = find(text, videos)
    is_right = found.moments[0].video in right
    return {
        "a right video first": is_right,
        "  chance": len(right) / len(videos),
        **({"warns of a right answer": bool(found.warning)} if is_right else {}),
        "warns without those videos": bool(
            find(text, (video for video in videos if video.name not in right)).warning
        ),
        "warns without any of that activity": bool(
            find(text, (video for video in videos if video.name not in alike)).warning
        ),
    }


def _print(heading: str, figures: Sequence[dict[str, float]]) -> None:
    print(f"{len(figures)} {heading}, in percent:")
    for label in dict.fromkeys(label for each in figures for label in each):
        print(f"  {label:<44}{100 * np.mean([x[label] for x in figures if label in x]):5.1f}")


def _filled(rows: np.ndarray, rate: float) -> np.ndarray:
    taken = sparse.sparse_rows(len(rows), rate)
    return sparse.filled(taken, rows[taken], len(rows))


def main(folder: Path, actions: Path, *, is_sparse: bool) -> None:
    """Searches for the videos' sentences, and for the names of their activities."""
    entries = json.loads((folder / "annotations.json").read_text())
    store, labelled = open_features(folder / "features.npz"), json.loads(actions.read_text())
    shown = {name: {x["label"] for x in labelled[name]["annotations"]} for name in entries}
    encoder, rate = SentenceEncoder(), store.spec.rate
    assert rate
    rows = {name: _filled(store[name], rate) if is_sparse else store[name] for name in entries}
    videos = [Video(name, rows[name], entry["duration"]) for name, entry in entries.items()]
    embed = functools.cache(lambda text: Query(rate, encoder([text.strip()])[0]))
    find = functools.partial(search, embed=embed, top=1)

    def showing(activities: set[str]) -> set[str]:
        return {name for name in shown if shown[name] & activities}

    figures = []
    for video in videos:
        entry, alike = entries[video.name], showing(shown[video.name])
        for span, text in zip(entry["timestamps"], entry["sentences"], strict=True):
            among = _among(find, text, {video.name}, alike, videos)
            figures.append(_timed(find, text, span, video) | among)
    _print("sentences", figures)
    names = sorted(set().union(*shown.values()))
    _print("activities", [_among(find, x, showing({x}), showing({x}), videos) for x in names])


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[3:] not in ([], ["--sparse"]):
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:3]), is_sparse=bool(sys.argv[3:]))
