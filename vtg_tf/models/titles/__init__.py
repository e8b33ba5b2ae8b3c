"""The titler that is grounded in concepts, and its captioner."""
