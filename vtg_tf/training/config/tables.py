"""The papers' tables, as lists of variants. A variant comes after those whose stages it shares."""

from collections.abc import Sequence

from vtg_tf.errors import unknown_name
from vtg_tf.evaluation.headroom import Ceiling
from vtg_tf.training.config import catalogue

TABLES = {
    "titles": (
        *("vanilla", "vanilla-gt-hl", "hl-0", "hl-1", "hl"),
        *("vanilla-desc", "desc-aug", "web-aug", "hl-web-aug"),
    ),
    "baselines": (
        *("mft", "sentence-concat", "hierarchical-rnn"),
        *("dense-caption", "dense-caption-nms", "semantic-sum", "gt-selection", "gt-event"),
    ),
    "schemes": ("mft", "mft-s1", "mft-s2", "mft-s3", "mft-xe"),
    "rewards": ("mft", "mft-sentence-reward", "mft-paragraph-reward"),
    "inputs": (
        *("mft", "mft-visual", "mft-visual-range"),
        *("mft-visual-caption", "mft-visual-range-caption"),
    ),
}

_PARAGRAPH_BASELINES = (
    *("sentence-concat", "hierarchical-rnn"),
    *("dense-caption", "dense-caption-nms", "semantic-sum"),
)
CEILINGS = (
    Ceiling("hl-ceiling", methods=("hl-0", "hl-1", "hl"), baselines=("vanilla",)),
    Ceiling("gt-selection", methods=("mft",), baselines=_PARAGRAPH_BASELINES),
    Ceiling("gt-event", methods=("mft",), baselines=_PARAGRAPH_BASELINES),
)
"""The variants that bound a method. Of several that a table holds, the first one here counts."""


def variants_of(names: Sequence[str]) -> list[str]:
    """Each variant that `names`, tables and variants, stand for, once and in order."""
    known = {**{name: (name,) for name in catalogue.names("variant")}, **TABLES}
    for name in names:
        if name not in known:
            raise unknown_name("table or variant", name, known)
    return list(dict.fromkeys(variant for name in names for variant in known[name]))
