"""Training the describers of Xiong et al. 2018. `recipe` reads like the paper; start there."""
