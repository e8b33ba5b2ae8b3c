"""Greedy, sampled and beam decoding, written once against a step function."""
