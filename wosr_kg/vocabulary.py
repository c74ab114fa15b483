"""The namespaces and fixed IRIs that the package uses."""

from collections.abc import Iterable

WOSR = "https://w3id.org/wosr#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOSXL = "http://www.w3.org/2008/05/skos-xl#"
PROV = "http://www.w3.org/ns/prov#"
DCTERMS = "http://purl.org/dc/terms/"
OBO = "http://purl.obolibrary.org/obo/"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"

PREFIXES = {
    "wosr": WOSR,
    "rdf": RDF,
    "rdfs": RDFS,
    "owl": OWL,
    "xsd": XSD,
    "skos": SKOS,
    "skosxl": SKOSXL,
    "prov": PROV,
    "dcterms": DCTERMS,
    "dc": "http://purl.org/dc/elements/1.1/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "schema": "https://schema.org/",
    "obo": OBO,
    "oboInOwl": OBO_IN_OWL,
    "wd": "http://www.wikidata.org/entity/",
    "wdt": "http://www.wikidata.org/prop/direct/",
}

TOP = OWL + "Thing"

# The classes of these vocabularies describe ontologies; they are never concepts.
META_NAMESPACES = (RDF, RDFS, OWL, XSD, SKOS, SKOSXL, PROV, WOSR, OBO_IN_OWL)

WEIGHTS_GRAPH = "urn:wosr:weights"
FILE_GRAPH_PREFIX = "urn:wosr:file:"
DEFAULT_BASE = "urn:wosr:resource:"


def turtle_header(names: Iterable[str] = PREFIXES) -> str:
    """Declares some of the built-in prefixes, or all."""
    return "".join(f"@prefix {name}: <{PREFIXES[name]}> .\n" for name in names)
