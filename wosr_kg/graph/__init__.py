"""What the triples mean: the weighted ontology, names, annotations and live search."""
