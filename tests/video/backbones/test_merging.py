import numpy as np
import tensorflow as tf

from vtg_tf.video.backbones.tower import blocks
from vtg_tf.video.backbones.tower.merging import merge


def test_twins_are_merged_and_attention_cannot_tell():
    distinct = np.random.default_rng(0).normal(size=(2, 5, 64)).astype(np.float32)
    tokens = np.stack([distinct[0, [0, 0, 1, 2, 3, 4, 4]], distinct[1, [0, 1, 2, 3, 1, 4, 1]]])
    merged, sizes = merge(tf.reshape(tokens, [-1, 64]), tf.ones([2, 7]), tokens[:, None], 2)
    assert np.sort(sizes).tolist() == [[1, 1, 1, 2, 2], [1, 1, 1, 1, 3]]
    query, merged = distinct[:, None, :1] / 64, tf.reshape(merged, [2, 1, 5, 64])
    expected = blocks.attend(query, tokens[:, None], tf.constant(tokens[:, None]))
    np.testing.assert_allclose(blocks.attend(query, merged, merged, sizes), expected, atol=1e-5)
