import hypothesis
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

from vtg_tf.models.paragraphs.localizer import EventLocalizer
from vtg_tf.models.paragraphs.watershed import smooth, watershed


def spans(importance, thresholds, tolerances):
    importance = tf.constant(importance, tf.float32)
    found = watershed(importance, thresholds=thresholds, tolerances=tolerances)
    return set(map(tuple, found.numpy().tolist()))


@pytest.mark.parametrize(
    ("importance", "tolerance", "expected"),
    [
        ([0, 0, 0], 1.0, set()),
        ([1], 0.0, {(0, 1)}),
        ([1, 1, 0, 1, 0], 0.0, {(0, 2), (3, 4)}),
        # Forwards the gap is 1 of 4, and is bridged. Backwards it is 1 of 2, and is not.
        ([1, 1, 1, 0, 1], 0.3, {(0, 5), (4, 5), (0, 3)}),
        # A share that equals the tolerance has not passed it.
        ([1, 0, 1], 0.5, {(0, 3), (2, 3), (0, 1)}),
        # The first run takes the second (1 of 4), but not the third (4 of 8).
        ([0, 1, 1, 1, 0, 1, 0, 0, 0, 1], 0.3, {(1, 6), (5, 6), (9, 10), (1, 4)}),
        ([0, 1, 0, 0, 0, 1, 0], 1.0, {(1, 6), (5, 6), (1, 2)}),
    ],
)
def test_cases_worked_by_hand(importance, tolerance, expected):
    assert spans(importance, [0.5], [tolerance]) == expected


def test_each_threshold_floods_by_itself():
    assert spans([0.2, 0.9, 0.5, 0.9], [0.1, 0.4, 0.7, 0.95], [0.0]) == {
        (0, 4),
        (1, 4),
        (1, 2),
        (3, 4),
    }


def plain_forwards(above, tolerance):
    edges = np.flatnonzero(np.diff([0, *above.astype(int), 0])).reshape(-1, 2)
    for first, (start, end) in enumerate(edges):
        for next_start, next_end in edges[first + 1 :]:
            if (~above[start:next_start]).mean() > tolerance:
                break
            end = next_end
        yield start, end


@hypothesis.given(st.lists(st.sampled_from([0.0, 0.5, 1.0]), min_size=1, max_size=14))
def test_it_equals_a_plain_loop(importance):
    expected, size = set(), len(importance)
    for above in (np.array(importance) > 0.2, np.array(importance) > 0.7):
        for tolerance in (0.0, 0.25, 0.5):
            expected |= set(plain_forwards(above, tolerance))
            expected |= {(size - b, size - a) for a, b in plain_forwards(above[::-1], tolerance)}
    assert spans(importance, [0.2, 0.7], [0.0, 0.25, 0.5]) == expected


def test_hours_of_flickering_importance_are_grouped():
    flicker = np.tile([1, 0], 8000)  # Comparing all pairs of its runs would take 30 GB.
    assert {(0, 1), (0, 15_999)} < set(map(tuple, watershed(flicker.astype("f4")).numpy().tolist()))
    above = np.random.default_rng(0).random(300) < 0.7
    assert spans(above.astype("f4"), [0.5], [0.3]) > set(plain_forwards(above, 0.3))


def test_smoothing_is_gaussian_and_zero_turns_it_off():
    signal = np.random.default_rng(0).random(9).astype(np.float32)
    expected = gaussian_filter1d(signal, 2.0, mode="nearest", truncate=3)
    np.testing.assert_allclose(smooth(signal, 2.0), expected, rtol=1e-5)
    np.testing.assert_array_equal(smooth(signal, 0.0), signal)


def test_two_events_that_touch_are_told_apart_and_no_end_passes_the_videos(monkeypatch):
    localizer = EventLocalizer(feature_width=1, hidden_size=2, rows_per_snippet=2)
    facts = np.zeros((1, 26, 3), np.float32)  # Snippets 1 to 12 and 13 to 25 are events.
    facts[0, 1:, 0] = facts[0, [1, 13], 1] = facts[0, [12, 25], 2] = 1
    monkeypatch.setattr(localizer, "logits", lambda _: tf.constant(12 * facts - 6))
    found = localizer(tf.zeros([1, 51, 1]), tf.constant([51]))
    all_spans, confidence = found.events.spans[0].numpy(), found.confidence[0].numpy()
    assert all_spans[confidence > 0.5].tolist() == [[2, 26], [26, 51]]
    assert all_spans.tolist() == sorted(all_spans.tolist())
    assert all_spans.max() == 51
