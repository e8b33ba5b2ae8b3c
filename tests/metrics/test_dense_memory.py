"""The dense protocol scores a few videos at a time."""

import numpy as np
import pytest

from tests.memory import capped
from vtg_tf.data.annotation import Event
from vtg_tf.evaluation import _dense
from vtg_tf.evaluation.protocols import score_dense


def submission(videos, events, words):
    random, vocabulary = np.random.default_rng(0), [f"w{number}" for number in range(300)]

    def some(count):
        spans = np.sort(random.uniform(0, 100, (count, 2))).tolist()
        drawn = (random.zipf(1.3, (count, words)) % len(vocabulary)).tolist()
        sentences = [" ".join(vocabulary[word] for word in each) for each in drawn]
        return [Event(*span, text) for span, text in zip(spans, sentences, strict=True)]

    predictions = {str(video): some(events) for video in range(videos)}
    return predictions, {video: [some(4), some(3)] for video in ["missing", *predictions]}


def test_ten_thousand_events_fit_in_100_mb():
    """In one part they take over 300."""
    predictions, references = submission(100, 100, 14)
    with capped(100):
        report = score_dense(predictions, references, java=False)
    assert len(report.videos) == 101 and report.scores["CIDEr"] > 0


@pytest.mark.parametrize("pairs", [1, 300])
def test_parts_change_no_digit(monkeypatch, pairs):
    predictions, references = submission(12, 20, 14)
    whole = score_dense(predictions, references, java=False)
    monkeypatch.setattr(_dense, "_PART_PAIRS", pairs)
    assert score_dense(predictions, references, java=False).per_video == whole.per_video
