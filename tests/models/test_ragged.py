import numpy as np
import pytest
import tensorflow as tf

from vtg_tf.models.layers.ragged import compress, ranges


@pytest.mark.parametrize("count", [0, 1, 40])
def test_ranges_equal_tensorflows(count):
    starts, sizes = np.random.default_rng(count).integers(4, size=(2, count), dtype=np.int32)
    expected = tf.ragged.range(starts, starts + sizes)
    values, owners = ranges(tf.constant(starts), tf.constant(starts + sizes))
    np.testing.assert_array_equal(values, expected.values)
    np.testing.assert_array_equal(owners, expected.value_rowids())


@pytest.mark.parametrize("size", [None, 2, 9])
@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_compress_equals_tensorflows_ragged_mask(share, size):
    random = np.random.default_rng(0)
    values, wanted = random.normal(size=(5, 6, 2)), random.random((5, 6)) < share
    expected = tf.ragged.boolean_mask(values, wanted).to_tensor(shape=[None, size, 2])
    np.testing.assert_array_equal(
        compress(tf.constant(values), tf.constant(wanted), size), expected
    )
