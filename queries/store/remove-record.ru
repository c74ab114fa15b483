# Forget a record that a later one has superseded, or the last record of a graph that is gone.
PREFIX wosr: <https://w3id.org/wosr#>
DELETE DATA { GRAPH <urn:wosr:registry> { <urn:example:graph> wosr:writeRecord "record" } }
