"""Searching analysed videos through the index in their catalogue.

The index chooses the few videos that can hold the best moments. `analysis.moments` then searches
those as it would any others, so both ways give the same moments.
"""
