"""Video files to feature rows."""
