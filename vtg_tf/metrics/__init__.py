"""Scores, as plain functions. Nothing here imports TensorFlow."""
