"""The bundled plugins. They have no privileges: each module announces what it defines."""
