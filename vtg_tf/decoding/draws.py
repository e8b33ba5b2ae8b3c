"""Random draws that depend on their keys alone, and so not on the batch or the device."""

import tensorflow as tf

_K2 = 0x9AE16A3B2F90404F
_BLOCK = 128


def uniform(keys: tf.Tensor) -> tf.Tensor:
    """float32 `[...]` in (0, 1], for int32 `keys` `[..., k]`, where `k` is 2, 3 or 4.

    TensorFlow's stateless generators take one seed for a whole batch, and `tf.fingerprint` has no
    GPU kernel. So this is its hash, FarmHash, in plain arithmetic.
    """
    factor = _word(_K2 + 8 * keys.shape[-1])
    a = tf.bitcast(keys[..., :2], tf.uint64) + _word(_K2)
    b = tf.bitcast(keys[..., -2:], tf.uint64)
    c, d = _rotated(b, 37) * factor + a, (_rotated(a, 25) + b) * factor
    hashed = _folded((d ^ _folded((c ^ d) * factor)) * factor) * factor
    return tf.cast((hashed & _word(2**24 - 1)) + _word(1), tf.float32) / 2**24


def quantile(probabilities: tf.Tensor, shares: tf.Tensor) -> tf.Tensor:
    """int32 `[n]`: where each running sum of `probabilities` `[n, k]` reaches its share, in (0, 1].

    A running sum is slow on a CPU, so this finds the right block first, and sums only inside that.
    """
    rows, size = tf.unstack(tf.shape(probabilities), num=2)
    count = (size + _BLOCK - 1) // _BLOCK
    padded = tf.pad(probabilities, [[0, 0], [0, count * _BLOCK - size]])
    blocks = tf.reshape(padded, [rows, count, _BLOCK])
    edges = tf.pad(tf.cumsum(tf.reduce_sum(blocks, axis=2), axis=1), [[0, 0], [1, 0]])
    target = shares[:, None] * edges[:, -1:]
    block = tf.searchsorted(edges[:, 1:], target)[:, 0]
    sums = tf.cumsum(tf.gather(blocks, block, batch_dims=1), axis=1)
    rest = tf.minimum(target - tf.gather(edges, block, batch_dims=1)[:, None], sums[:, -1:])
    return block * _BLOCK + tf.searchsorted(sums, rest)[:, 0]


def _word(value: int) -> tf.Tensor:
    return tf.constant(value, tf.uint64)


def _rotated(x: tf.Tensor, bits: int) -> tf.Tensor:
    return tf.bitwise.right_shift(x, _word(bits)) | tf.bitwise.left_shift(x, _word(64 - bits))


def _folded(x: tf.Tensor) -> tf.Tensor:
    return x ^ tf.bitwise.right_shift(x, _word(47))
