"""Titles and paragraphs for untrimmed videos."""

__version__ = "0.1.0"
