"""Answers as tables, JSON and RDF."""
