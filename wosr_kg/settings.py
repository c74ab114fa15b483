"""How sources are read."""
