"""Ranking from inside a SPARQL query. rdflib parses and evaluates it, in a worker process."""
