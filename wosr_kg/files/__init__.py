"""The readers of RDF, OBO and table files. None of them reaches the network."""
