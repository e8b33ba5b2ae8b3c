"""The embedded writer: a small language model on this machine proposes, and the evidence checks."""

from vtg_tf.writers.embedded.writer import EmbeddedWriter

__all__ = ["EmbeddedWriter"]
