"""Measurements of speed, memory and quality. docs/speed.md has their commands."""
