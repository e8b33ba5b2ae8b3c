"""Setting the selector's threshold, the paper's delta, on validation data."""

import math
from collections.abc import Callable, Mapping

import keras

_TOLERANCE = 0.03  # A count within this share of the references' ends the search.
_MAX_TRIALS = 14
_MAX_LOGIT = 16.0  # Beyond this, a float32 probability is 1.


def match_sentences(
    threshold: keras.Variable, validate: Callable[[], Mapping[str, float]], *, start: float
) -> dict[str, float]:
    """Leaves `threshold` where paragraphs have as many sentences as their references.

    No grid bounds the search, so it finds a selector's scores however low they are. It moves the
    threshold's logit in doubling steps until it has passed the count, and then bisects.

    Args:
        threshold: The variable to set.
        validate: Scores its present value, with "sentences" and "true_sentences".
        start: The first value to try.

    Returns:
        The scores of the value that came nearest, and that value as "threshold".
    """
    logit, step = math.log(start / (1 - start)), 1.0
    low, high = -math.inf, math.inf
    trials = []
    for _ in range(_MAX_TRIALS):
        threshold.assign(value := 1 / (1 + math.exp(-logit)))
        scores = {**validate(), "threshold": value}
        excess = scores["sentences"] / scores["true_sentences"] - 1
        trials.append((abs(excess), scores))
        if abs(excess) <= _TOLERANCE or abs(logit) >= _MAX_LOGIT:
            break
        low, high = (logit, high) if excess > 0 else (low, logit)
        if math.isfinite(high - low):
            logit = (low + high) / 2
        else:
            logit = min(max(logit + math.copysign(step, excess), -_MAX_LOGIT), _MAX_LOGIT)
            step *= 2
    _, nearest = min(trials, key=lambda trial: trial[0])
    threshold.assign(nearest["threshold"])
    return nearest
