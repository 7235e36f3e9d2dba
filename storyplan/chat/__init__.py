"""Writing with a model that was never trained on a chain, by instructions and an example."""
