"""Exports a titler or a describer: the signatures around its graph."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import tensorflow as tf

from vtg_tf.export import signatures
from vtg_tf.export.card import ModelCard
from vtg_tf.export.graphs import Graph
from vtg_tf.export.publish import publish


def write_version(
    graph: Graph,
    card: ModelCard,
    out: Path,
    *,
    check: bool = False,
    extra: Mapping[str, Any] | None = None,
) -> Path:
    """Writes `out/<next version>/` and returns it. A server that polls `out` sees all or none.

    With `check`, the version appears only once it has run correctly in a fresh process. `extra`
    holds JSON files for assets.extra, by name.
    """
    row_bytes = 4 * card.width

    serving_default = _endpoint(graph.serve, card.width)

    @tf.function(
        input_signature=[tf.TensorSpec([None], tf.string, name="features_bytes")], autograph=False
    )
    def serving_bytes(features_bytes: tf.Tensor) -> dict[str, tf.Tensor]:
        sizes = tf.strings.length(features_bytes)
        whole = tf.reduce_all((sizes > 0) & (sizes % row_bytes == 0))
        message = f"features_bytes must hold whole rows of {row_bytes} bytes, not"
        with tf.control_dependencies([tf.Assert(whole, [message, sizes])]):
            longest = tf.reduce_max(sizes)
        values = tf.io.decode_raw(features_bytes, tf.float32, fixed_length=longest)
        features = tf.reshape(values, [tf.size(sizes), -1, card.width])
        return serving_default(features, sizes // row_bytes)

    endpoints = {signatures.DEFAULT: serving_default, signatures.BYTES: serving_bytes}
    samples = [
        {name: [signatures.feature_inputs(name, rows) for rows in videos] for name in endpoints}
        for videos in (signatures.sample_videos(card.width, seed=seed) for seed in (0, 1))
    ]
    if graph.candidates:
        endpoints[signatures.CANDIDATES] = _endpoint(graph.candidates, card.width)
    return publish([graph.model], endpoints, card, out, samples=samples, check=check, extra=extra)


def _endpoint(serve: Callable[..., dict[str, tf.Tensor]], width: int) -> Any:
    """`serve`, as a signature that refuses bad features."""

    @tf.function(
        input_signature=[
            tf.TensorSpec([None, None, width], tf.float32, name="features"),
            tf.TensorSpec([None], tf.int32, name="num_rows"),
        ],
        autograph=False,
    )
    def checked(features: tf.Tensor, num_rows: tf.Tensor) -> dict[str, tf.Tensor]:
        rows = tf.shape(features)[1]
        fits = tf.reduce_all((num_rows >= 1) & (num_rows <= rows))
        finite = tf.reduce_all(tf.math.is_finite(features), 2) | ~tf.sequence_mask(num_rows, rows)
        guards = [
            tf.Assert(fits, ["num_rows must be from 1 to the rows given, not", num_rows]),
            tf.Assert(tf.reduce_all(finite), ["The features hold NaN or infinity."]),
        ]
        with tf.control_dependencies(guards):
            features, num_rows = tf.identity(features), tf.identity(num_rows)
        return serve(features, num_rows)

    return checked
