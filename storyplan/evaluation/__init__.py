"""Measuring chains, and the corpora they are measured on."""
