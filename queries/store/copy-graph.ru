# Add to a graph the triples of a source that another graph lacks. Typed values are always added,
# because Virtuoso takes 1 and 1.0e0 for the same.
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
INSERT { GRAPH <urn:example:graph> { ?s ?p ?o } }
WHERE {
  GRAPH <urn:example:source> { ?s ?p ?o }
  FILTER ((isLiteral(?o) && LANG(?o) = "" && DATATYPE(?o) != xsd:string)
          || NOT EXISTS { GRAPH <urn:example:other> { ?s ?p ?o } })
}
