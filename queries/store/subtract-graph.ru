# Remove from a graph the triples that were set aside as outdated, and so nothing that anyone has added since.
DELETE { GRAPH <urn:example:graph> { ?s ?p ?o } } WHERE { GRAPH <urn:example:source> { ?s ?p ?o } }
