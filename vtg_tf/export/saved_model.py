"""Exports a titler or a describer: the signatures around its graph."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import tensorflow as tf

from vtg_tf.decoding import layout
from vtg_tf.export import screening, signatures
from vtg_tf.export.card import ModelCard
from vtg_tf.export.graphs import Graph
from vtg_tf.export.publish import constant, publish

_Serve = Callable[..., dict[str, tf.Tensor]]


@layout.portable()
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
    screened = _screened(graph.serve, card.width)
    serving_default = _taking_features(screened, card.width)

    @tf.function(
        input_signature=[tf.TensorSpec([None], tf.string, name="features_bytes")], autograph=False
    )
    def serving_bytes(features_bytes: tf.Tensor) -> dict[str, tf.Tensor]:
        return screened(*screening.decode_rows(features_bytes, card.width))

    endpoints = {signatures.DEFAULT: serving_default, signatures.BYTES: serving_bytes}
    samples = [
        {name: [signatures.feature_inputs(name, rows) for rows in videos] for name in endpoints}
        for videos in (signatures.sample_videos(card.width, seed=seed) for seed in (0, 1))
    ]
    if graph.candidates:
        # The REST API gives a lone output without its name, so a second would change its answers.
        candidates = _screened(graph.candidates, card.width, with_error=False)
        endpoints[signatures.CANDIDATES] = _taking_features(candidates, card.width)
    if graph.concepts:
        concepts = _screened(graph.concepts, card.width)
        endpoints[signatures.CONCEPTS] = _taking_features(concepts, card.width)
        endpoints[signatures.CONCEPT_LIST] = constant("concepts", graph.concept_list)
    return publish([graph.model], endpoints, card, out, samples=samples, check=check, extra=extra)


def _screened(serve: _Serve, width: int, *, with_error: bool = True) -> _Serve:
    """`serve`, with blank outputs for a bad video. It also takes the errors found so far."""

    @tf.function(
        input_signature=[
            tf.TensorSpec([None, None, width], tf.float32),
            tf.TensorSpec([None], tf.int32),
            tf.TensorSpec([None], tf.string),
        ],
        autograph=False,
    )
    def screened(
        features: tf.Tensor, num_rows: tf.Tensor, error: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        features, num_rows, error = screening.screen(features, num_rows, error)
        outputs = screening.blanked(serve(features, num_rows), error)
        return {**outputs, signatures.ERROR: error} if with_error else outputs

    return screened


def _taking_features(screened: _Serve, width: int) -> Any:
    """The signature. It declares the width, but a server does not hold a request to it."""
    counts = tf.TensorSpec([None], tf.int32, name="num_rows")

    @tf.function(
        input_signature=[tf.TensorSpec([None, None, None], tf.float32), counts], autograph=False
    )
    def fit_width(features: tf.Tensor, num_rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return screening.fit_width(features, num_rows, width)

    @tf.function(
        input_signature=[tf.TensorSpec([None, None, width], tf.float32, name="features"), counts],
        autograph=False,
    )
    def checked(features: tf.Tensor, num_rows: tf.Tensor) -> dict[str, tf.Tensor]:
        features, error = fit_width(features, num_rows)
        return screened(features, num_rows, error)

    return checked
