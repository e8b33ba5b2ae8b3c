"""Checks our scores against published ones, and times them against pycocoevalcap.

Usage: python benchmarks/scoring.py DATA [published] [speed]

DATA is the folder of research data, which is not part of the repository. `published` needs Java
and takes a few minutes. The exit code is 1 if a score is off.
"""

import functools
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from vtg_tf.metrics.captions import caption_statistics
from vtg_tf.metrics.meteor import Meteor
from vtg_tf.metrics.references import read_references
from vtg_tf.metrics.reward import CiderReward
from vtg_tf.metrics.systems import load_systems
from vtg_tf.metrics.tokenizers import python_ptb

SGCAP = {"Bleu_1": 80.97, "Bleu_2": 69.71, "Bleu_3": 59.90, "Bleu_4": 50.13}
SGCAP |= {"METEOR": 38.04, "ROUGE_L": 71.92, "CIDEr": 91.52}
BMT = {"Bleu_3": 4.63, "Bleu_4": 1.99, "METEOR": 10.90}


def published(data: Path) -> bool:
    """Prints our scores beside the published ones. Returns whether all are close enough."""

    def score(name: str, protocol: str, meteor: Meteor) -> dict[str, float]:
        [system] = load_systems([data / "scores" / f"{name}_predictions.json"])
        references = read_references([data / "scores" / f"{name}_references.json"])
        return system.score(references, protocol=protocol, meteor=meteor).scores

    is_close = True
    with Meteor() as meteor:
        for names, protocol, expected, tolerance in [
            (["sgcap_msvd"], "caption", SGCAP, 0.005),
            (["bmt_val_1", "bmt_val_2"], "dense", BMT, 0.05),
        ]:
            found = [score(name, protocol, meteor) for name in names]
            for metric, theirs in expected.items():
                ours = statistics.fmean(scores[metric] for scores in found)
                is_close &= abs(ours - theirs) <= tolerance
                print(f"{' + '.join(names):<22} {metric:<8} {ours:7.3f}, published {theirs:6.2f}")
    return is_close


def speed(data: Path) -> bool:
    """Prints both sides' processor time on the same tokens. Returns whether their CIDEr agree."""
    clips = json.loads((data / "clips" / "annotations.json").read_text())
    texts = [list(map(python_ptb, clip["titles"])) for clip in list(clips.values())[:3000]]
    candidates = [texts[index - 1][0] for index in range(len(texts))]
    written, wanted = {i: [text] for i, text in enumerate(candidates)}, dict(enumerate(texts))

    def peer_metrics() -> float:
        Bleu(4).compute_score(wanted, written, verbose=0)
        Rouge().compute_score(wanted, written)
        return Cider().compute_score(wanted, written)[0]

    ours, theirs = _race(
        "3,000 videos, 20 references each",
        lambda: caption_statistics(candidates, texts)["CIDEr"].score() / 100,
        peer_metrics,
        rounds=3,
    )

    videos = json.loads((data / "activitynet" / "train.json").read_text())
    events = [python_ptb(text) for video in videos.values() for text in video["sentences"]]
    words: dict[str, int] = {}
    ids = [[words.setdefault(word, len(words) + 1) for word in text.split()] for text in events]
    reward = CiderReward([[sentence] for sentence in ids], end_id=0)
    items = np.random.default_rng(0).choice(len(ids) - 1, 80, replace=False).repeat(2)
    drawn = items + np.tile([0, 1], 80)  # An event's own sentence, and the next event's.
    batch = np.array([(ids[index] + [0] * 31)[:31] for index in drawn])
    _race(
        "reward, 160 sentences",
        functools.partial(reward, batch, items),
        functools.partial(
            Cider().compute_score,
            {row: [f"{events[item]} END"] for row, item in enumerate(items)},
            {row: [f"{events[index]} END"] for row, index in enumerate(drawn)},
        ),
        rounds=21,
    )
    return bool(np.isclose(ours, theirs, rtol=1e-9))


def _race(name: str, ours: Callable, peer: Callable, *, rounds: int) -> list:
    """Runs the two sides in turns, prints their median times, and returns their last results."""
    seconds, results = np.empty((rounds, 2)), [None, None]
    for turn in range(rounds):
        for side, work in enumerate([ours, peer]):
            start = time.process_time()
            results[side] = work()
            seconds[turn, side] = time.process_time() - start
    mine, theirs = np.median(seconds, axis=0)
    print(f"{name}: {mine:.3g} s, pycocoevalcap {theirs:.3g} s, ratio {theirs / mine:.1f}")
    return results


if __name__ == "__main__":
    checks = {"published": published, "speed": speed}
    if len(sys.argv) < 2 or not checks.keys() >= set(sys.argv[2:]):
        sys.exit(__doc__)
    passed = [checks[name](Path(sys.argv[1])) for name in sys.argv[2:] or checks]
    sys.exit(0 if all(passed) else 1)
