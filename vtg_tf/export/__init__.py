"""What the SavedModels of the models that are grounded in concepts compute."""
