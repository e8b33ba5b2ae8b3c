import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from vtg_tf.metrics import events


def test_temporal_iou():
    iou = events.temporal_iou([[0, 4], [2, 2], [5, 1]], [[2, 6], [0, 4], [4, 9], [2, 2]])
    np.testing.assert_allclose(iou, [[1 / 3, 1, 0, 0], [0] * 4, [0] * 4])
    assert events.temporal_iou([], [[0, 1]]).shape == (0, 1)


def test_recall_and_precision_each_take_their_best_set():
    predicted = [[0, 10], [10, 20], [50, 60]]
    sets = [[[0, 9]], [[0, 10], [10, 20], [20, 30], [30, 40]]]
    assert events.recall_and_precision(predicted, sets, threshold=0.7) == (1, 2 / 3)
    assert events.recall_and_precision([], sets, threshold=0.7) == (0, 0)


def test_an_overlap_equal_to_the_threshold_does_not_pass():
    assert events.recall_and_precision([[0, 5]], [[[0, 10]]], threshold=0.5) == (0, 0)


@pytest.mark.parametrize(("misses", "recall"), [(99, 1), (100, 0)])
def test_only_the_first_hundred_candidates_count(misses, recall):
    predicted = [[50, 60]] * misses + [[0, 10]]
    assert events.recall_and_precision(predicted, [[[0, 10]]], threshold=0.7)[0] == recall


shapes = array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=5)


@given(arrays(float, shapes, elements=st.floats(0, 1), fill=st.nothing()))
def test_ordered_matching_equals_brute_force(gains):
    best = max(
        gains[list(rows), list(columns)].sum()
        for size in range(min(gains.shape) + 1)
        for rows in itertools.combinations(range(gains.shape[0]), size)
        for columns in itertools.combinations(range(gains.shape[1]), size)
    )
    assert events.best_ordered_matching(gains) == pytest.approx(best)
