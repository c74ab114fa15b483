# One batch of a write.
INSERT DATA { GRAPH <urn:example:graph> { <urn:example:s> <urn:example:p> <urn:example:o> } }
