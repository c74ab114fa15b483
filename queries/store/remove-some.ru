# Remove a batch of a graph's triples, from it and from another. Batches keep each transaction small.
DELETE { GRAPH <urn:example:graph> { ?s ?p ?o } GRAPH <urn:example:other> { ?s ?p ?o } }
WHERE { { SELECT ?s ?p ?o WHERE { GRAPH <urn:example:graph> { ?s ?p ?o } } LIMIT 100000 } }
