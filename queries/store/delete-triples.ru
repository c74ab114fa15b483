# Forget records that later ones have superseded, or the last records of graphs that are gone.
DELETE DATA { GRAPH <urn:example:graph> { <urn:example:s> <urn:example:p> <urn:example:o> } }
