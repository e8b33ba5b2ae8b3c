"""The peer for metrics: pycocoevalcap, on text that is tokenised already."""

from collections.abc import Callable, Sequence

import numpy as np
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from benchmarks.sides import protocol
from benchmarks.sides.protocol import EVENTS, PAD, Work


def rewards(written: Sequence[Sequence[int]], wanted: Sequence[Sequence[int]]) -> np.ndarray:
    """The CIDEr of each row of padded ids. It takes its document frequencies from `wanted`."""

    def as_text(rows: Sequence[Sequence[int]]) -> dict[int, list[str]]:
        return {n: [" ".join(str(i) for i in row if i != PAD)] for n, row in enumerate(rows)}

    return Cider().compute_score(as_text(wanted), as_text(written))[1]


def cider_reward(work: Work) -> Callable[[], float]:
    corpus, items = work.arrays["corpus"], np.arange(EVENTS).repeat(2)
    written, wanted = corpus[items + np.tile([0, 1], EVENTS)].tolist(), corpus[items].tolist()
    return lambda: rewards(written, wanted).mean()


def scoring(work: Work) -> Callable[[], float]:
    references = work.texts["references"]
    written = {index: references[index - 1][:1] for index in range(len(references))}
    wanted = dict(enumerate(references))

    def run() -> float:
        Bleu(4).compute_score(wanted, written, verbose=0)
        Rouge().compute_score(wanted, written)
        return 100 * Cider().compute_score(wanted, written)[0]

    return run


if __name__ == "__main__":
    protocol.serve({"cider_reward": cider_reward, "scoring": scoring})
