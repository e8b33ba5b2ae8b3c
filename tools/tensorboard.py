"""TensorBoard, from the project's own environment."""

import runpy

if __name__ == "__main__":
    runpy.run_module("tensorboard.main", run_name="__main__")
