# A weights module declares its classes so that OWL tools show them. Those declarations must not
# keep a class alive once the ontology has dropped it. This runs on the copy in memory only.
PREFIX wosr: <https://w3id.org/wosr#>
DELETE { GRAPH ?module { ?concept a ?kind } }
WHERE { GRAPH ?module { ?weighting wosr:standsAlone true . ?concept wosr:rank ?rank ; a ?kind } }
