"""The step, the loop, the optimisers, checkpoints and devices. It knows neither paper."""
