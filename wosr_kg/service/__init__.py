"""`wosr serve`: a web page, a JSON API, a SPARQL endpoint and reconciliation, over one index."""
