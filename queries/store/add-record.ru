# One triple, so that every store applies it whole. This is the commit of a write.
PREFIX wosr: <https://w3id.org/wosr#>
INSERT DATA { GRAPH <urn:wosr:registry> { <urn:example:graph> wosr:writeRecord "record" } }
