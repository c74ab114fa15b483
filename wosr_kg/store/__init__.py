"""Where triples and tables come from: stores, files, and the SPARQL that is sent."""
