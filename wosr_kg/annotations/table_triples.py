"""The triples that a table of annotations stands for: `load` stores them, and `where` matches them."""

from collections.abc import Container, Iterator, Mapping, Sequence

import numpy as np
from pyoxigraph import Quad

from wosr_kg.annotations.table import Table
from wosr_kg.annotations.triples import ABSENCE
from wosr_kg.concepts.rules import Meaning
from wosr_kg.names.labels import IDENTIFIER
from wosr_kg.store import sparql
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.store.turtle import quads_in
from wosr_kg.vocabulary import RDFS, WOSR

_LABEL = RDFS + "label"
CONCEPT_PROPERTIES = (WOSR + "annotatedWith", ABSENCE.iri)
TABLE_PROPERTIES = frozenset((*CONCEPT_PROPERTIES, _LABEL, IDENTIFIER))  # beside those of frequencies


def concept_terms(
    table: Table, meanings: Mapping[str, Meaning], members: Container[str], prefixes: Prefixes
) -> list[str]:
    """A term for each of the table's concept cells. `members` are the IRIs of the ontology.

    An IRI is kept as it is, since the ontology may change. Text that names nothing stays text.
    """

    def term(cell: str) -> str:
        if (iri := prefixes.expand(cell) or "") not in members:
            iri = meanings.get(cell, Meaning("")).concept or prefixes.surely(cell) or ""
        return sparql.iri(iri) if iri else sparql.string(cell)

    return list(map(term, table.pairs.concepts))


def table_triples(
    table: Table, concepts: Sequence[str], properties: Container[str] | None = None
) -> Iterator[Quad]:
    """All of them, or those with some of `TABLE_PROPERTIES`. `concepts` are what `concept_terms` gave."""
    wanted = TABLE_PROPERTIES if properties is None else properties

    def statements() -> Iterator[str]:
        for link, texts in ((_LABEL, table.labels), (IDENTIFIER, table.written)):
            if link in wanted:
                yield from (
                    f"{sparql.iri(iri)} <{link}> {sparql.string(text)} .\n" for iri, text in texts.items()
                )
        if not any(link in wanted for link in CONCEPT_PROPERTIES):
            return
        pairs = table.pairs
        resources = list(map(sparql.iri, pairs.resources))
        # A frequency of 0 would deny the same annotation from any other file, so absence is apart.
        for link, own in zip(CONCEPT_PROPERTIES, (~pairs.absent, pairs.absent), strict=True):
            if link in wanted:
                for resource, concept in zip(pairs.resource[own].data, pairs.concept[own].data, strict=True):
                    yield f"{resources[resource]} <{link}> {concepts[concept]} .\n"
        if properties is not None or pairs.frequency is None:
            return
        known = np.flatnonzero(pairs.frequency > 0)
        values, which = np.unique(pairs.frequency[known], return_inverse=True)
        links = [f"<urn:wosr:frequency:{value!s}>" for value in values]
        for link, value in zip(links, values, strict=True):
            yield f'{link} wosr:frequency "{value!s}"^^xsd:double .\n'
        for pair, link_number in zip(known.data, which.data, strict=True):
            resource, concept = resources[pairs.resource[pair]], concepts[pairs.concept[pair]]
            yield f"{resource} {links[link_number]} {concept} .\n"

    return quads_in(statements())
