"""From a Keras model to a SavedModel, with its signatures, its card and its checks."""
