"""A run's folder, its stages and their hashes, and the model that fine-tuning starts from."""
