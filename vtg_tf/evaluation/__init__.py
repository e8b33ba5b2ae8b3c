"""Scoring whole systems: predictions, references, protocols, intervals and comparisons."""
