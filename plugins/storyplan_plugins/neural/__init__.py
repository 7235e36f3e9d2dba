"""What the networks of the annotator and the filler share."""
