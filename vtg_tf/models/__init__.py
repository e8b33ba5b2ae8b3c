"""The papers' networks. They know nothing of files, flags or training."""
