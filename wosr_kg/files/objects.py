"""rdflib and owlready2 objects as N-Quads. Neither library is imported unless the caller has it."""

import io
from typing import Any

from pyoxigraph import Literal, RdfFormat

from wosr_kg.errors import UsageError
from wosr_kg.files.rdf import Rdf
from wosr_kg.iris import escape_iri
from wosr_kg.lazy import is_a


def object_rdf(source: Any) -> Rdf:
    if is_a(source, "rdflib.Graph"):
        return _from_rdflib(source)
    if is_a(source, "owlready2.World"):
        return _from_owlready2("owlready2-world", [source])
    if is_a(source, "owlready2.Ontology"):
        return _from_owlready2(source.base_iri.rstrip("#/"), source.indirectly_imported_ontologies())
    raise UsageError(
        f"a {type(source).__name__} is not a source; give a path, an rdflib Graph or Dataset, "
        "an owlready2 Ontology or World, a data frame, or a mapping from resources to concepts"
    )


def _from_rdflib(graph: Any) -> Rdf:
    from rdflib import BNode, ConjunctiveGraph, URIRef
    from rdflib.graph import DATASET_DEFAULT_GRAPH_ID

    labels: dict[BNode, str] = {}

    def term(node: Any) -> str:
        if isinstance(node, BNode):
            return labels.setdefault(node, f"_:b{len(labels)}")
        if isinstance(node, URIRef):
            return f"<{escape_iri(str(node))}>"
        text = str(Literal(node.encode(errors="replace").decode()))
        return text + (
            f"@{node.language}" if node.language else f"^^{term(node.datatype)}" if node.datatype else ""
        )

    def graph_name(context: Any) -> list[URIRef]:
        name = getattr(context, "identifier", context)
        return [name] if isinstance(name, URIRef) and name != DATASET_DEFAULT_GRAPH_ID else []

    rows = graph
    if isinstance(graph, ConjunctiveGraph):
        rows = ((*triple, *graph_name(context)) for *triple, context in graph.quads((None, None, None, None)))
    # Sorted, so that the digest does not depend on the order of a set.
    content = "".join(sorted(" ".join(map(term, row)) + " .\n" for row in rows)).encode(errors="replace")
    is_named = not isinstance(graph, ConjunctiveGraph) and graph_name(graph)
    name = str(graph.identifier) if is_named else "rdflib-graph"
    prefixes = {prefix: str(namespace) for prefix, namespace in graph.namespaces()}
    return Rdf(name, RdfFormat.N_QUADS, lambda: [content], prefixes)


def _from_owlready2(name: str, parts: Any) -> Rdf:
    file = io.BytesIO()
    for part in parts:
        part.save(file, format="ntriples")
    content = file.getvalue().replace(b"\r", b"\\r")  # which owlready2 leaves bare in a literal
    return Rdf(name, RdfFormat.TURTLE, lambda: [content])
