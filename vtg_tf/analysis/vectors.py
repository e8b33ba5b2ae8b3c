"""Rows as directions, whose products are cosines."""

import numpy as np


def unit(rows: np.ndarray) -> np.ndarray:
    """`rows` `[..., width]`, each of unit length. Zeros stay zeros."""
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-12)
