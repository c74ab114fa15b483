# Give committed content its real name.
INSERT { GRAPH <urn:example:graph> { ?s ?p ?o } } WHERE { GRAPH <urn:example:staging> { ?s ?p ?o } }
