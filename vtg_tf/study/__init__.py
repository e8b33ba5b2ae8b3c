"""Blind side-by-side studies with human raters: their design, their web page and their tally."""
