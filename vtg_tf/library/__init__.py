"""A sheet with a row for each video of a library, kept up to date beside its user's edits."""
