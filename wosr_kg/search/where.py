"""The resources that the pattern of `where` finds, even where its triples are spread over several sources."""

from collections.abc import Iterator
from typing import Any

from pyoxigraph import Quad

from wosr_kg.annotations.table_triples import (
    CONCEPT_PROPERTIES,
    TABLE_PROPERTIES,
    concept_terms,
    table_triples,
)
from wosr_kg.errors import UsageError
from wosr_kg.search.pattern import Pattern
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.store import sparql
from wosr_kg.store.copying import copied_quads
from wosr_kg.store.embedded import MemoryStore
from wosr_kg.store.protocol import Reader
from wosr_kg.store.sparql import query


def resources_where(knowledge: KnowledgeBase, pattern: str) -> set[str]:
    """The IRIs of all that a pattern finds in the sources. Raises `UsageError` for a bad pattern."""
    checked = Pattern.of(pattern, knowledge.prefixes)
    if reader := only_reader(knowledge, checked):
        return {row[0] for row in reader.select(checked.query)}
    if (properties := _properties(checked)) is None:
        raise UsageError(
            "across several sources, --where must name each property and use no GRAPH; "
            "or load the files into one store"
        )
    gathered = MemoryStore()
    for number, reader in enumerate(knowledge.dataset.readers):
        gathered.oxigraph.extend(copied_quads(reader, properties, number))
    gathered.oxigraph.extend(_quads_in_tables(knowledge, properties))
    with gathered.read() as reader:
        return {row[0] for row in reader.select(checked.query)}


def only_reader(knowledge: KnowledgeBase, pattern: Pattern) -> Reader | None:
    """The store that holds every triple that the pattern can match, if one does."""
    dataset, tables = knowledge.dataset, knowledge.annotations.tables
    if len(dataset.readers) == 1 and not tables:
        return dataset.readers[0]
    properties = _properties(pattern)
    if properties is None or (tables and properties & TABLE_PROPERTIES) or not dataset.readers:
        return None
    if len(dataset.readers) == 1 or not properties:
        return dataset.readers[-1]
    asked = query("any-triple-with").bind(property=sparql.column(sorted(properties)))
    holders = [reader for reader in dataset.readers if list(reader.select(asked))]
    return None if len(holders) > 1 else (holders or dataset.readers)[0]


def _properties(pattern: Pattern) -> set[str] | None:
    """Those whose triples decide what the pattern matches; None if any triple may."""
    from rdflib import URIRef, Variable
    from rdflib.plugins.sparql.algebra import traverse
    from rdflib.plugins.sparql.parser import parseQuery

    found: set[str | None] = set()

    def visit(node: Any) -> None:
        match getattr(node, "name", None):
            case "GraphGraphPattern" | "PathNegatedPropertySet":
                found.add(None)
            case "PathElt" if isinstance(node.part, URIRef):
                found.add(str(node.part))
            case "TriplesBlock":
                verbs = (verb for triples in node.triples for verb in triples[1::3])
                found.update(
                    str(verb) if isinstance(verb, URIRef) else None
                    for verb in verbs
                    if isinstance(verb, URIRef | Variable)
                )

    traverse(parseQuery(str(pattern.query)), visitPre=visit)
    return None if None in found else set(filter(None, found))


def _quads_in_tables(knowledge: KnowledgeBase, properties: set[str]) -> Iterator[Quad]:
    for table in knowledge.annotations.tables:
        concepts = []
        if not properties.isdisjoint(CONCEPT_PROPERTIES):
            meanings = knowledge.meanings_of(table.pairs.concepts)
            concepts = concept_terms(table, meanings, knowledge.concepts.meanings, knowledge.prefixes)
        yield from table_triples(table, concepts, properties)
