"""The networks of Zeng et al. 2016: the captioners, the highlight detector and the titler."""
