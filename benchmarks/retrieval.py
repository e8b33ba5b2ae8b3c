"""Measures `vtg train --variant=web-aug` on ever larger corpora.

    python -m benchmarks.retrieval DATASET SENTENCES NUMBER_OF_SENTENCES...

A corpus line is the first half of one line of SENTENCES and the second half of another. The
captioner is that of `--preset=demo` and trains for one epoch, so that the corpus's share shows.
"""

import functools
import random
import sys
from pathlib import Path

from benchmarks.measured import print_each, stage_seconds, vtg


def _write_corpus(source: Path, count: int, path: Path) -> None:
    sentences, draw = [line.split() for line in source.read_text().splitlines()], random.Random(0)
    with path.open("w") as file:
        for _ in range(count):
            first, second = draw.sample(sentences, 2)
            print(*first[: len(first) // 2], *second[len(second) // 2 :], file=file)


def _measure(dataset: str, source: Path, count: int, work: Path) -> str:
    corpus, run = work / "corpus.txt", work / "run"
    _write_corpus(source, count, corpus)
    trained = vtg(
        *("train", "--variant=web-aug", "--preset=demo", f"--data={dataset}"),
        *(f"--model_dir={run}", f"--sentences={corpus}"),
        "--params_override=captioner.train.max_epochs=1,captioner.max_clips=15,runtime.java=false",
    )
    seconds = stage_seconds(run, "sentences-1")
    return f"{count} sentences: word vectors and retrieval {seconds:.0f} s; train {trained}"


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    print_each(functools.partial(_measure, sys.argv[1], Path(sys.argv[2])), sys.argv[3:])
