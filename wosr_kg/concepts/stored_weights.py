"""The weighted ontology as a store answers for it: by property paths, wherever its triples are."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial

from pyoxigraph import RdfFormat

from wosr_kg import progress
from wosr_kg.concepts.rules import Meaning
from wosr_kg.concepts.weighted_ontology import WeightedOntology
from wosr_kg.errors import StoreChangedError
from wosr_kg.store import sparql, turtle
from wosr_kg.store.dataset import select_for, select_with
from wosr_kg.store.embedded import MemoryStore
from wosr_kg.store.protocol import Reader, Row, Select
from wosr_kg.store.sparql import query
from wosr_kg.vocabulary import OWL, WEIGHTS_GRAPH, WOSR


class StoredWeights:
    def __init__(self, select: Select) -> None:
        self._select = select

    @classmethod
    def stored(cls, reader: Reader) -> "StoredWeights":
        return cls(partial(reader.select, graph=WEIGHTS_GRAPH))

    @classmethod
    def embedded(cls, weighted: WeightedOntology) -> "StoredWeights":
        """Hold the triples in memory, for sources that have no fresh weights."""
        store = MemoryStore(name="the weights")
        with progress.step("Weighing concepts"):
            store.oxigraph.load(turtle.HEADER + "".join(weighted.turtle()), RdfFormat.TURTLE, lenient=True)
        reader = ExitStack().enter_context(store.read())  # nothing writes to it, so the read need not end
        return cls(reader.select)

    def lub(self, first: str, second: str) -> str:
        asked = query("least-upper-bound").bind(first=[(sparql.iri(first), sparql.iri(second))])
        for iri, rank in self._select(asked):
            if rank:
                return iri
        raise StoreChangedError("the stored weights changed while they were read")

    def upper_bounds(self, concepts: Iterable[str]) -> set[str]:
        return {row[0] for row in select_for(self._select, query("upper-bounds"), "concept", concepts)}

    def below(self, limits: Mapping[str, float]) -> set[str]:
        """What is at or below each bound, and has no more IC than its limit."""
        rows = ((sparql.iri(bound), sparql.double(limit)) for bound, limit in limits.items())
        found = {row[0] for row in select_with(self._select, query("concepts-below"), "bound", rows)}
        if not found >= limits.keys():  # each bound is within its own limit
            raise StoreChangedError("the store lost rows of a property path; search an index or a directory")
        return found

    def weights_of(self, concepts: Iterable[str]) -> Iterator[Row]:
        """Rows of concept, parent, weight, IC and rank."""
        return select_for(self._select, query("weights-of"), "concept", concepts)

    def meanings(self, iris: Iterable[str]) -> dict[str, Meaning]:
        return _meanings(select_for(self._select, query("meanings"), "iri", iris))

    def meanings_like(self, sieve: str | None) -> dict[str, Meaning]:
        return _meanings(self._select(sparql.sieved(query("meanings-like"), sieve)))

    def members(self, concepts: Collection[str]) -> dict[str, Meaning]:
        """Every IRI that stands for one of `concepts`."""
        aliases = _meanings(select_for(self._select, query("aliases"), "target", concepts))
        return {iri: Meaning(iri) for iri in concepts} | aliases

    def add_up_to(self, totals: Mapping[str, float]) -> bool:
        """Whether the triples are still all there, as they were written."""
        for name in ("weight", "informationContent", "parent"):
            is_number = name != "parent"
            tokens = {"wosr:weight": sparql.iri(WOSR + name)}
            tokens |= {} if is_number else {"SUM(?value)": sparql.Term("COUNT(?value)")}
            ((count, total),) = self._select(query("weight-totals").bind(tokens))
            is_whole = int(count) == totals["concepts" if is_number else name]
            if not (is_whole and math.isclose(float(total or "nan"), totals[name], rel_tol=1e-10)):
                return False
        return True


def _meanings(rows: Iterable[Row]) -> dict[str, Meaning]:
    return {
        iri: Meaning(iri)
        if relation == WOSR + "rank"
        else Meaning("" if target == OWL + "Nothing" else target, retired=relation == WOSR + "retiredFor")
        for iri, relation, target in rows
    }
