"""Checks our scores against published ones.

Usage: python benchmarks/scoring.py DATA

DATA is the folder of research data, which is not part of the repository. It needs Java and takes
a few minutes. The exit code is 1 if a score is off.
"""

import statistics
import sys
from pathlib import Path

from vtg_tf.evaluation.references import read_references
from vtg_tf.evaluation.systems import load_systems
from vtg_tf.metrics.meteor import Meteor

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


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(0 if published(Path(sys.argv[1])) else 1)
