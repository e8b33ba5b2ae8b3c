"""The test across seeds, on simulated runs whose true means are known."""

import numpy as np
import pytest
from scipy import stats

from vtg_tf.evaluation import noise
from vtg_tf.evaluation.bootstrap import Bootstrap, Scores
from vtg_tf.evaluation.noise import Noise
from vtg_tf.metrics.statistic import Statistic

VIDEOS = 40


def simulate(runs, *, by_seed, by_video, gap=0.0, trials=300):
    """The shares of `trials` in which a gap is called, and in which a's interval holds its mean."""
    random = np.random.default_rng(0)

    def train(mean, count):
        suited = random.normal(mean, by_video, VIDEOS)  # How well each video suits this variant.
        luck = random.normal(0, by_seed, (count, 1)) + random.normal(0, 0.01, (count, VIDEOS))
        return list(map(Statistic.mean, suited + luck))

    bootstrap = Bootstrap(list(map(str, range(VIDEOS))), samples=200)
    sides = {"a": (0.5 + gap, runs[0]), "b": (0.5, runs[1])}
    scores = bootstrap.score({(n, s): train(*sides[s]) for n in range(trials) for s in sides})
    found = [bootstrap.estimate(scores[n, "a"], scores[n, "b"]) for n in range(trials)]
    called = np.mean([one.p_value < 0.05 for one in found])
    return called, np.mean([one.low < 100 * (0.5 + gap) < one.high for one in found])


@pytest.mark.parametrize("runs", [(3, 3), (2, 5), (3, 1)])
@pytest.mark.parametrize(("by_seed", "by_video"), [(0.03, 0.0), (0.0, 0.1), (0.03, 0.1)])
def test_equal_variants_are_seldom_called_different(runs, by_seed, by_video):
    called, covered = simulate(runs, by_seed=by_seed, by_video=by_video)
    assert called < 0.08 and covered > 0.92


def test_one_run_a_side_is_fooled_by_training_noise():
    assert simulate((1, 1), by_seed=0.03, by_video=0.02)[0] > 0.5


def test_a_true_gap_is_found():
    assert simulate((3, 3), by_seed=0.01, by_video=0.05, gap=0.08)[0] > 0.9


def test_with_no_noise_from_the_videos_it_is_students_t_test():
    a, b = np.array([37.1, 33.7, 25.6]), np.array([35.0, 32.9, 23.9])
    bootstrap, still = Bootstrap(["x", "y"]), np.zeros(10)
    paired = bootstrap.gap(Scores(a, still, (0, 1, 2)), Scores(b, still, (0, 1, 2)))
    expected = stats.ttest_rel(a, b)
    assert paired.p_value == pytest.approx(expected.pvalue)
    assert (paired.low, paired.high) == pytest.approx(expected.confidence_interval())
    lone = bootstrap.gap(Scores(a, still), Scores(b[:1], still))
    assert lone.p_value == pytest.approx(stats.ttest_ind(a, b[:1]).pvalue)
    unpaired = bootstrap.gap(Scores(a, still, (0, 1, 2)), Scores(b, still, (3, 4, 5)))
    assert unpaired.p_value > 10 * paired.p_value


def test_no_gap_and_no_noise():
    assert noise.p_value(0.0, [Noise(0.0, 2)]) == 1
    assert noise.p_value(1.0, [Noise(0.0, 2)]) < 1e-6
