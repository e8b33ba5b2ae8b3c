"""Gathering a run's concepts, and giving them their embeddings and priors."""
