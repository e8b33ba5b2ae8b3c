"""Finding the bad videos of a batch inside the graph, so that they fail alone.

TF-Serving joins requests without comparing them with the signature. It pads every axis, the last
too, with each request's first element, and an op that fails does so for the whole batch. So nothing
here asserts: each function gives an error for each video, which is "" for a good one.
"""

from collections.abc import Mapping

import tensorflow as tf

from vtg_tf.export import signatures

_COINCIDENCES = 4  # Fewer equal values than this may be chance.


def decode_rows(data: tf.Tensor, width: int) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Strings `[batch]` to features `[batch, rows, width]`, their `num_rows`, and errors."""
    row_bytes, sizes = 4 * width, tf.strings.length(data)
    is_whole = (sizes > 0) & (sizes % row_bytes == 0)
    counted = tf.cast(tf.where(is_whole, sizes, 0), tf.int64)
    padding = counted * tf.size(counted, tf.int64) - tf.reduce_sum(counted)
    rule = f"features_bytes must hold whole rows of {row_bytes} bytes, not "
    error = first_error(
        tf.where(is_whole, "", rule + tf.as_string(sizes) + "."),
        tf.where(padding > signatures.MAX_PADDING_BYTES, signatures.TOO_LONG, ""),
    )
    is_good = tf.equal(error, "")
    sizes = tf.where(is_good, sizes, row_bytes)
    longest = tf.maximum(tf.reduce_max(sizes), row_bytes)
    values = tf.io.decode_raw(tf.where(is_good, data, ""), tf.float32, fixed_length=longest)
    features = tf.reshape(values, [tf.size(sizes), longest // row_bytes, width])
    return features, sizes // row_bytes, error


def fit_width(features: tf.Tensor, num_rows: tf.Tensor, width: int) -> tuple[tf.Tensor, tf.Tensor]:
    """Features `[batch, rows, any width]` to `[batch, rows, width]`, and errors.

    Trace it with an unknown width, or it is taken on trust.
    """
    batch, rows, given = tf.unstack(tf.shape(features))
    missing = [[0, 0], [0, tf.maximum(1 - rows, 0)], [0, tf.maximum(width - given, 0)]]
    features = tf.pad(features, missing)
    kept, extra = features[:, :, :width], features[:, :, width:]
    is_too_wide = (given > width) & ~((batch > 1) & _is_padding(extra, features[:, 0, 0]))
    is_too_narrow = (given < width) | ((batch > 1) & _was_widened(kept, num_rows, width))
    error = tf.where(is_too_wide | is_too_narrow, f"Each row must hold {width} features.", "")
    return tf.reshape(kept[:, :rows], [batch, rows, width]), error


def fit_count(frames: tf.Tensor, count: int) -> tuple[tf.Tensor, tf.Tensor]:
    """A backbone's files `[batch, any count]` to `[batch, count]`, and whether each row is good.

    A file that is missing is empty. Trace it with an unknown count, as `fit_width`.
    """
    batch, given = tf.unstack(tf.shape(frames))
    frames = tf.concat([frames, tf.fill([batch, tf.maximum(count - given, 0)], "")], 1)
    extra, last = frames[:, count:], frames[:, -1]
    _, names = tf.unique(tf.concat([frames[:, 0], last], 0))  # Numbered as they are first met.
    is_a_first = names[batch:] <= tf.reduce_max(names[:batch])
    is_padding = (batch > 1) & is_a_first & tf.reduce_all(tf.equal(extra, last[:, None]), 1)
    return tf.reshape(frames[:, :count], [batch, count]), (given <= count) | is_padding


def screen(
    features: tf.Tensor, num_rows: tf.Tensor, error: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Adds to the errors so far, and puts one row of zeros in place of each video that has one."""
    rows, shape = tf.shape(features)[1], features.shape
    features = tf.pad(features, [[0, 0], [0, tf.maximum(1 - rows, 0)], [0, 0]])
    features = tf.ensure_shape(features, shape)
    is_real = tf.sequence_mask(num_rows, tf.shape(features)[1])

    def anywhere(is_bad: tf.Tensor) -> tf.Tensor:
        return tf.reduce_any(tf.reduce_any(is_bad, 2) & is_real, 1)

    rule = "num_rows must be from 1 to the rows given, not "
    error = first_error(
        error,
        tf.where((num_rows >= 1) & (num_rows <= rows), "", rule + tf.as_string(num_rows) + "."),
        tf.where(anywhere(~tf.math.is_finite(features)), signatures.NOT_FINITE, ""),
        tf.where(anywhere(abs(features) > signatures.LARGEST), signatures.TOO_LARGE, ""),
    )
    is_good = tf.equal(error, "")
    features = tf.where((is_real & is_good[:, None])[..., None], features, 0.0)
    return features, tf.where(is_good, num_rows, 1), error


def blanked(outputs: Mapping[str, tf.Tensor], error: tf.Tensor) -> dict[str, tf.Tensor]:
    """`outputs`, with zeros and empty strings for each video that has an error."""

    def blank(tensor: tf.Tensor) -> tf.Tensor:
        shape = [-1] + [1] * ((tensor.shape.rank or 1) - 1)
        is_good = tf.reshape(tf.equal(error, ""), shape)
        return tf.ensure_shape(tf.where(is_good, tensor, tf.zeros([], tensor.dtype)), tensor.shape)

    return {name: blank(tensor) for name, tensor in outputs.items()}


def first_error(error: tf.Tensor, *others: tf.Tensor) -> tf.Tensor:
    """For each video, the first of these errors that is not empty."""
    for other in others:
        error = tf.where(tf.equal(error, ""), other, error)
    return error


def _is_padding(extra: tf.Tensor, firsts: tf.Tensor) -> tf.Tensor:
    """Whether `extra`, `[batch, rows, columns]`, holds only one of `firsts`, `[batch]`."""
    extra, firsts = (tf.where(tf.math.is_nan(x), float("inf"), x) for x in (extra, firsts))
    least, most = tf.reduce_min(extra, [1, 2]), tf.reduce_max(extra, [1, 2])
    left, right = (tf.searchsorted(tf.sort(firsts), least, side) for side in ("left", "right"))
    return tf.equal(least, most) & (right > left)


def _was_widened(features: tf.Tensor, num_rows: tf.Tensor, width: int) -> tf.Tensor:
    """Whether a video's last columns hold its first element more often than chance allows.

    Real features can do so too, as a plain background does, or the zeros after a ReLU. But then
    that value is also common in the other columns.
    """
    is_real, first = tf.sequence_mask(num_rows, tf.shape(features)[1]), features[:, 0, 0]
    rows = tf.reduce_sum(tf.cast(is_real, tf.float32), 1)
    is_first = tf.equal(features, first[:, None, None]) & is_real[..., None]
    hits = tf.reduce_sum(tf.cast(is_first, tf.float32), 1)  # [batch, width]
    is_filled = tf.cast(tf.equal(hits, rows[:, None]), tf.float32)
    filled = tf.reduce_sum(tf.math.cumprod(is_filled, 1, reverse=True), 1)  # Columns, at the end.
    elsewhere = tf.reduce_sum(hits, 1) - filled * rows - 1
    is_rare = (
        (filled < width) & tf.not_equal(first, 0) & (100 * elsewhere < (width - filled) * rows)
    )

    last_own = tf.maximum(width - 1 - tf.cast(filled, tf.int32), 0)
    beside = tf.gather(features, last_own, axis=2, batch_dims=1)  # Rows that repeat count once.
    changes = tf.not_equal(beside[:, 1:], beside[:, :-1]) & is_real[:, 1:]
    distinct_rows = 1 + tf.reduce_sum(tf.cast(changes, tf.float32), 1)
    return is_rare & (filled * distinct_rows >= _COINCIDENCES)
