"""How a side is asked for work: a job's name on a line in, a line of JSON out."""

import copy
import functools
import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

PAD, START, END = 0, 1, 2
EVENTS, MAX_WORDS, BEAM_SIZE, DROPOUT, LEARNING_RATE = 80, 30, 5, 0.5, 1e-6
MATRIX = 2048

Job = Callable[["Work"], Callable[[], float]]
"""Sets up, untimed, and returns what is timed. That gives a figure to compare the sides by."""


class Work:
    """What every side is given.

    Attributes:
        folder: Holds what `workload.write` wrote.
        bfloat16: Whether to compute in it.
        arrays: The network's weights, and `features` and `tokens` for several batches.
        texts: Videos' paths, and sentences to score.
    """

    def __init__(self, folder: Path, precision: str) -> None:
        self.folder, self.bfloat16 = folder, precision == "bfloat16"
        self.arrays = dict(np.load(folder / "arrays.npz"))
        self.texts = json.loads((folder / "texts.json").read_text())

    def fitted(self) -> "Work":
        """The same, with the weights that have learnt the batches' own sentences."""
        other = copy.copy(self)
        other.arrays = {**self.arrays, **np.load(self.folder / "fitted.npz")}
        return other

    def batches(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """`(features, tokens)`, each padded to its own longest sentence."""
        for start in range(0, len(self.arrays["tokens"]), EVENTS):
            features, tokens = (
                self.arrays[k][start : start + EVENTS] for k in ("features", "tokens")
            )
            yield features, tokens[:, : np.count_nonzero(tokens, axis=1).max()]


def serve(jobs: Mapping[str, Job]) -> None:
    """Answers until the input ends. The arguments are the work's folder and the precision."""
    work = Work(Path(sys.argv[1]), sys.argv[2])
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Libraries print.
    ready = functools.lru_cache(1)(lambda name: jobs[name](work))
    for line in sys.stdin:
        run, start = ready(line.strip()), time.perf_counter()
        figure: Any = float(run())
        print(json.dumps([time.perf_counter() - start, figure]), file=answers, flush=True)
