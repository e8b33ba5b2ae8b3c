"""Extraction and preparation as Apache Beam pipelines. It needs the `beam` extra.

Example:
    engine = BeamEngine(["--direct_num_workers=4", "--direct_running_mode=multi_processing"])
    videos, out = locate("gs://bucket/videos"), locate("gs://bucket/dataset")
    prepare_videos(annotations, videos, out, extractor=Extractor(), engine=engine)
"""

from typing import Any

from vtg_tf.data.beam.paths import locate

__all__ = ["locate"]


def __getattr__(name: str) -> Any:
    """Only `BeamEngine` needs TensorFlow."""
    if name != "BeamEngine":
        raise AttributeError(name)
    from vtg_tf.data.beam._engine import BeamEngine

    return BeamEngine
