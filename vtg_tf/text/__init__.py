"""Sentences to tokens to ids, and back."""
