"""Running each chain under each seed: training, scoring and writing, all cached."""
