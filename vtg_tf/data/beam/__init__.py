"""Extraction and preparation as Apache Beam pipelines. It needs the `beam` extra.

Example:
    engine = BeamEngine(["--direct_num_workers=4", "--direct_running_mode=multi_processing"])
    videos, out = locate("gs://bucket/videos"), locate("gs://bucket/dataset")
    prepare_videos(annotations, videos, out, extractor=Extractor(), engine=engine)
"""

from vtg_tf.data.beam._engine import BeamEngine
from vtg_tf.data.beam._paths import locate

__all__ = ["BeamEngine", "locate"]
