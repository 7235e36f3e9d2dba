"""From a prompt, an outline or an edited record to a story."""
