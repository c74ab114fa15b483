# One batch of a write, or the records that commit it.
INSERT DATA { GRAPH <urn:example:graph> { <urn:example:s> <urn:example:p> <urn:example:o> } }
