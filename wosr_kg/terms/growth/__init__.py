"""Where related terms meet the graph: learning from an ontology, growing it, and mending requests."""
