import numpy as np

from vtg_tf.metrics.attested import AttestedPhrases


def test_only_runs_that_were_written_twice_count_as_attested():
    twice, once = [5, 6, 7, 8, 2], [9, 6, 7, 2, 0]
    phrases = AttestedPhrases(np.array([twice, once, twice]))
    stops_early, other_word = [5, 6, 7, 2, 0], [5, 9, 7, 8, 2]
    counts = phrases.count_others(np.array([twice, once, stops_early, other_word]))
    assert counts.tolist() == [0, 4, 1, 4]
