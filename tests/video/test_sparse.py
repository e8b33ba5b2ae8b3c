"""Which pictures the fast path encodes."""

import numpy as np

from vtg_tf.video import sparse


def encoded(pictures, rows):
    """The result, and the indices that were encoded. A picture's first pixel holds its index."""
    pictures, asked = np.uint8(pictures)[:, None], []
    pictures[:, 0, 0, 0, 0] = range(len(pictures))

    def encode(batch):
        asked.extend(indices := batch[:, 0, 0, 0, 0].tolist())
        return np.float32(rows)[indices]

    return sparse.encoded(pictures, encode), sorted(asked)


def noise(count, levels):
    return np.random.default_rng(0).integers(levels, size=(count, 28, 28, 3))


def test_a_speaker_who_sways_needs_few_pictures_but_slides_that_differ_less_each_get_one():
    assert len(encoded(noise(40, 50), np.ones((40, 8)))[1]) == 4
    slides = np.repeat(range(8), 5)
    rows, asked = encoded(noise(8, 20)[slides], np.eye(8)[slides])
    assert rows.argmax(axis=1).tolist() == slides.tolist() and len(asked) == 8


def test_a_brief_scene_between_two_like_ones_is_encoded_and_one_that_returns_is_not():
    scenes = np.zeros(40, int)
    scenes[[5, 20, 30]] = 1
    rows, asked = encoded(noise(2, 256)[scenes], np.eye(2)[scenes])
    assert rows.argmax(axis=1).tolist() == scenes.tolist() and len(asked) == 5


def test_the_fine_pass_leaves_a_steady_picture_alone():
    rows = np.eye(2, dtype=np.float32)[[0] * 20 + [1] * 21]
    assert sparse.fine_rows(-abs(np.arange(41.0) - 20), rows, 0.5).tolist() == [19]
