"""SigLIP's transformer in plain TensorFlow, so that reading a video need not wait for Keras."""
