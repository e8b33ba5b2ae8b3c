"""Trainers, and the stages that a variant's config puts in order."""
