"""Ranked semantic search over ontologies and triple stores."""
