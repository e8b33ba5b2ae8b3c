"""Networks that turn pictures into feature rows. Importing this does not import TensorFlow."""

from vtg_tf.video.backbones.catalog import DEFAULT_BACKBONE, View, canonical_name

__all__ = ["DEFAULT_BACKBONE", "View", "canonical_name"]
