import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from vtg_tf.metrics import highlights


@pytest.mark.parametrize(
    ("spans", "positive"),
    [
        ([], []),
        ([(1.0, 4.9)], [0, 1]),
        ([(1.8, 2.5)], [1]),  # Too short for any clip, so it takes the one it overlaps most.
        ([(2.0, 2.6), (3.3, 4.0), (4.1, 4.2)], [1, 2]),
        ([(0.0, 2.6), (0.0, 2.6)], [0]),  # Counted twice, these would cover half of clip 1.
        ([(3.0, 3.0)], [1]),
        ([(7.0, 50.0)], [3]),
        ([(9.0, 50.0)], []),
    ],
)
def test_clip_labels(spans, positive):
    assert highlights.clip_labels(spans, 4, 2.0).nonzero()[0].tolist() == positive


@given(st.lists(st.tuples(st.integers(0, 4), st.booleans()), max_size=12), st.integers(0, 4))
def test_average_precision_handles_ties_as_sklearn_does(clips, positive_score):
    scores, labels = zip(*clips, (positive_score, True), strict=True)
    expected = average_precision_score(labels, scores)
    assert highlights.average_precision(scores, labels) == pytest.approx(expected)


def test_a_tie_for_first_place_earns_its_share():
    assert highlights.hit_at_1([0.1, 0.9], [False, True]) == 1
    assert highlights.hit_at_1([0.9, 0.1], [False, True]) == 0
    assert highlights.hit_at_1([0.5] * 4, [True, False, False, False]) == 0.25


def test_the_mean_leaves_out_videos_with_no_highlight():
    assert highlights.mean_average_precision([[2, 1]] * 3, [[1, 0], [0, 1], [0, 0]]) == 0.75


def test_nan_is_not_ranked():
    with pytest.raises(ValueError, match="clip 1 is NaN"):
        highlights.average_precision([0.0, np.nan], [True, False])
