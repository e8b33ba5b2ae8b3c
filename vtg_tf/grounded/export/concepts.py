"""The signatures by which a client weighs the concepts against other evidence."""

import dataclasses
import json

import tensorflow as tf

from vtg_tf.export.graphs import Graph
from vtg_tf.grounded.networks.subject import SubjectFinder
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.text.concepts import as_json


def with_concepts(graph: Graph, finder: SubjectFinder) -> Graph:
    """`graph`, with the `concepts` and the `concept_list` that docs/deploying.md explains."""
    scorer = finder.scorer

    def concepts(features: tf.Tensor, num_rows: tf.Tensor) -> dict[str, tf.Tensor]:
        clips = Clips(features, num_rows)
        video = finder(clips)
        real = tf.cast(clips.mask(), tf.float32)[..., None]
        mean = tf.reduce_sum(tf.math.l2_normalize(features, axis=2) * real, 1) / tf.reduce_sum(
            real, 1
        )
        return {
            "probabilities": scorer.pooled(clips),
            "cosines": tf.matmul(mean, scorer.table(), transpose_b=True),
            "subject": video.subject,
            "embedding": video.embedding,
            "confidence": video.confidence,
        }

    listed = json.dumps(as_json(scorer.concepts), separators=(",", ":"))
    return dataclasses.replace(graph, concepts=concepts, concept_list=listed)
