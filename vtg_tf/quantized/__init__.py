"""Pretrained transformers on ONNX Runtime, with 8-bit products on a CPU and floats on a GPU."""

from vtg_tf.quantized.graph import Graph
from vtg_tf.quantized.sessions import Session, providers, session

__all__ = ["Graph", "Session", "providers", "session"]
