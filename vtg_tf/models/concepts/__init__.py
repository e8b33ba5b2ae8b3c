"""Zero-shot scores for a list of concepts, and the hints that captioners take from them."""
