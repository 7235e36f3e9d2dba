"""For the author of a decomposition: a package to start from, and the contract to keep."""
