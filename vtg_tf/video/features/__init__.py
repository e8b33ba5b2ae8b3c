"""Features on disk: reading the layouts that people save, and writing a feature folder."""

from vtg_tf.video.features.files import FEATURE_SUFFIXES
from vtg_tf.video.features.store import (
    FeatureSpec,
    FeatureStore,
    open_features,
    read_spec,
    write_spec,
)

__all__ = [
    "FEATURE_SUFFIXES",
    "FeatureSpec",
    "FeatureStore",
    "open_features",
    "read_spec",
    "write_spec",
]
