"""Where the annotations are at the moment: along which paths of which stores, and in which tables."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wosr_kg.annotations.pairs import Pairs
from wosr_kg.annotations.paths import AnnotationPath
from wosr_kg.annotations.reader import numbered
from wosr_kg.annotations.triples import ABSENCE
from wosr_kg.concepts.rules import Meaning
from wosr_kg.iterables import batched
from wosr_kg.scoring.arrays import Ids
from wosr_kg.search.live.compound_queries import along, annotated_along, in_order, select_together
from wosr_kg.store import sparql
from wosr_kg.store.protocol import Reader, Select
from wosr_kg.store.sparql import Query, Term, query

FEW = 20_000
# Virtuoso takes 2,000 rows of VALUES, and Fuseki a form of 1 MiB.
_MOST_VALUES, _USUAL_MOST_VALUES = {"virtuoso": 1900, "oxigraph": 50_000}, 4000


@dataclass(frozen=True)
class AnnotatedStore:
    reader: Reader
    paths: Mapping[bool, Sequence[Term]]  # those in use, by whether they end in rdf:type
    absences: Sequence[Term]  # properties that may give an annotation the frequency 0
    has_denials: bool  # some triple has wosr:notAnnotatedWith
    is_large: bool  # some path has FEW annotations or more

    @classmethod
    def of(cls, reader: Reader, paths: Sequence[AnnotationPath]) -> "AnnotatedStore":
        """Takes one request."""
        terms = [term for path in paths for term in path.alternatives]
        asked: dict[tuple[Term, int] | None, Query] = {
            (term, place): nth_annotation([term], place) for term in terms for place in (1, FEW)
        }
        asked[ABSENCE.term, 1] = nth_annotation([ABSENCE.term], 1)
        answers = select_together(reader.select, asked | {None: query("absence-properties")})
        in_use = {path.by_type: [term for term in path.alternatives if answers[term, 1]] for path in paths}
        return cls(
            reader,
            {by_type: terms for by_type, terms in in_use.items() if terms},
            [sparql.iri(link) for (link,) in answers[None]],
            bool(answers[ABSENCE.term, 1]),
            any(answers[term, FEW] for term in terms),
        )

    @property
    def select(self) -> Select:
        return in_order(self.reader)

    @property
    def most_values(self) -> int:
        return _MOST_VALUES.get(self.reader.software, _USUAL_MOST_VALUES)

    @property
    def terms(self) -> list[Term]:
        return [term for terms in self.paths.values() for term in terms]

    @property
    def binding(self) -> dict[str, Term]:
        """Points a query at these annotations."""
        return annotated_along(self.terms)


@dataclass(frozen=True)
class AnnotationTable:
    """Annotations that are in memory, with what their concept cells stand for."""

    pairs: Pairs
    meanings: Mapping[str, Meaning]
    concept: Ids  # of each of `pairs.concepts`, or -1

    @classmethod
    def of(
        cls, pairs: Pairs, meanings: Mapping[str, Meaning], numbers: Mapping[str, int]
    ) -> "AnnotationTable":
        return cls(pairs, meanings, numbered(pairs, meanings, numbers)[1])

    @cached_property
    def resources(self) -> Mapping[str, int]:
        return {iri: number for number, iri in enumerate(self.pairs.resources)}

    def about(self, iris: Collection[str]) -> Pairs:
        wanted = np.zeros(len(self.pairs.resources), np.bool_)
        wanted[[self.resources[iri] for iri in iris if iri in self.resources]] = True
        return self.pairs.where(wanted[self.pairs.resource])


@dataclass(frozen=True)
class AnnotationSources:
    stores: Sequence[AnnotatedStore]  # every reader, with annotations or not, since it may hold labels
    tables: Sequence[AnnotationTable]

    @property
    def annotated_stores(self) -> list[AnnotatedStore]:
        return [store for store in self.stores if store.paths]

    def resources(self) -> set[str]:
        """All that have an annotation, which may be a faulty one."""
        found = {iri for table in self.tables for iri in table.pairs.resources}
        for store in self.annotated_stores:
            found.update(row[0] for row in store.reader.select(query("annotated").bind(store.binding)))
        return found

    def annotated_among(self, iris: Collection[str]) -> set[str]:
        found = {iri for table in self.tables for iri in iris if iri in table.resources}
        for store in self.annotated_stores:
            pattern = {"{ ?resource a ?type }": along(store.terms)}
            for batch in batched([iri for iri in iris if iri not in found], store.most_values):
                asked = query("matching-among").bind(pattern, resource=sparql.column(batch))
                found.update(row[0] for row in store.select(asked))
        return found


def nth_annotation(paths: Sequence[Term], place: int) -> Query:
    """A query that has a row if there are that many."""
    return query("one-annotation").bind(annotated_along(paths) | {"OFFSET 0": Term(f"OFFSET {place - 1}")})
