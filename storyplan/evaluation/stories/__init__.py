"""The stories of a comparison: those of the corpus, of other systems and of each row."""
