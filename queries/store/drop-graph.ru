# SILENT, because Virtuoso otherwise refuses a graph that was never explicitly created.
DROP SILENT GRAPH <urn:example:graph>
