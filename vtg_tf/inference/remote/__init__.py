"""Running exported models on TF-Serving."""
