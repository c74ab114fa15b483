# Remove a batch of a graph's triples. A large graph goes in batches, to keep each transaction small.
DELETE { GRAPH <urn:example:graph> { ?s ?p ?o } }
WHERE { { SELECT ?s ?p ?o WHERE { GRAPH <urn:example:graph> { ?s ?p ?o } } LIMIT 100000 } }
