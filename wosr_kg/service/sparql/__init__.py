"""Ranking from inside a SPARQL query.

`syntax` finds the query's patterns and `calls` makes the searches that they ask for. Their results and the
index's `facts` go into a store in memory, on which Oxigraph evaluates the query (`answering`).
"""
