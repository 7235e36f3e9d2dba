"""From a human story to its levels."""
