"""Which concepts a sentence mentions, and which of its words need evidence."""
