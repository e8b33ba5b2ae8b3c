"""SavedModels: writing them, and running them on videos."""
