"""From an exported SavedModel to a title or a paragraph, in this process or on a server."""
