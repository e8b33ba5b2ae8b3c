"""Training the titlers of Zeng et al. 2016. `recipe` reads like the paper; start there."""
