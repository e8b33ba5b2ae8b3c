"""The networks of Xiong et al. 2018, Move Forward and Tell, and of its baselines."""
