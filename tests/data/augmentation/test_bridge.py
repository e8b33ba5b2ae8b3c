"""From sentence embeddings to frames."""

import numpy as np
import pytest

from tests import toy
from vtg_tf.data.augmentation import bridge


def test_a_sentence_becomes_the_softmax_mean_of_frames_as_a_plain_loop_gives_it():
    random = np.random.default_rng(0)
    embedded = random.normal(3, 1, (1100, 64))  # Several blocks, with much in common.
    embedded /= np.linalg.norm(embedded, axis=1, keepdims=True)
    frames = random.normal(size=(7, 64))
    for sentence, found in zip(embedded, bridge.as_frames(embedded, frames), strict=True):
        own = sentence - embedded.mean(axis=0)
        weights = [np.exp(150 * own @ frame / np.linalg.norm(frame)) for frame in frames]
        np.testing.assert_allclose(found, np.average(frames, 0, weights), atol=1e-9)


def test_a_lone_sentence_and_a_blank_frame_give_finite_numbers():
    found = bridge.as_frames(np.array([[1.0, 0]]), np.array([[0.0, 0], [2, 4]]))
    assert found.tolist() == [[1, 2]]


@pytest.mark.parametrize("count", [1, 7, 100, 10**6])
def test_frames_come_at_even_steps_through_the_split(tmp_path, count):
    train = toy.write_dataset(tmp_path).split("train")
    by_place = dict(train.stream().as_numpy_iterator())
    rows = np.vstack([by_place[place] for place in range(len(train.videos))])
    taken = min(count, len(rows))
    expected = [rows[index * len(rows) // taken] for index in range(taken)]
    np.testing.assert_array_equal(bridge.sample_frames(train, count), expected)
