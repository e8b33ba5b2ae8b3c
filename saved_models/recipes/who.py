"""Embeds the candidates for who is seen, and writes saved_models/title/who.npz.

    python saved_models/recipes/who.py

Each is the mean of the same few sentences, so that two differ only in whom they speak of.
"""

import numpy as np

from vtg_tf.analysis.subject.who import EMBEDDINGS
from vtg_tf.video.backbones.sentences import SentenceEncoder

_WHO = (
    *("a person", "a man", "a woman", "a child", "a baby", "two people", "a group of people"),
    *("a dog", "a cat", "a hand"),
)
_DOING = (
    "playing",
    "sitting at home",
    "moving around outdoors",
    "doing a trick",
    "making something",
)


def main() -> None:
    """A group is stored as "people"."""
    encoder, table = SentenceEncoder(), {}
    for who in _WHO:
        verb = "are" if who.endswith("people") else "is"
        mean = encoder([*(f"{who} {verb} {x}" for x in _DOING), f"a video of {who}"]).mean(axis=0)
        table[who.removeprefix("a group of ")] = np.float16(mean / np.linalg.norm(mean))
    np.savez(EMBEDDINGS, **table)


if __name__ == "__main__":
    main()
