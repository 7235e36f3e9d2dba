"""Language models. `base` is the interface; the rest serves any model that reads tokens."""
