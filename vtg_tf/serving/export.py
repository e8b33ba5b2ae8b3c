"""Writes a SavedModel in TF-Serving's layout."""

from pathlib import Path

import keras
import tensorflow as tf

from vtg_tf import files
from vtg_tf.serving.card import ModelCard, versions
from vtg_tf.serving.graphs import Graph


def write_version(graph: Graph, card: ModelCard, out: Path) -> Path:
    """Writes `out/<next version>/` and returns it. A server that polls `out` sees all or none."""

    @tf.function(
        input_signature=[
            tf.TensorSpec([None, None, card.width], tf.float32, name="features"),
            tf.TensorSpec([None], tf.int32, name="num_rows"),
        ]
    )
    def serving_default(features: tf.Tensor, num_rows: tf.Tensor) -> dict[str, tf.Tensor]:
        fits = (num_rows >= 1) & (num_rows <= tf.shape(features)[1])
        tf.Assert(tf.reduce_all(fits), ["num_rows must be from 1 to the rows given, not", num_rows])
        return graph.serve(features, tf.identity(num_rows))

    archive = keras.export.ExportArchive()
    archive.track(graph.model)
    archive.add_endpoint("serving_default", serving_default)
    number = max((int(version.name) for version in versions(out)), default=0) + 1
    with files.atomic(out / str(number)) as scratch:
        archive.write_out(str(scratch), verbose=False)
        card.save(scratch)
    return out / str(number)
