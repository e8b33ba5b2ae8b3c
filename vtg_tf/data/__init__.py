"""Annotations, TFRecord datasets and their input pipelines."""
