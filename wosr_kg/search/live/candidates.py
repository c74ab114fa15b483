"""The resources that are annotated near a request. The store adds up, and sends only the promising ones."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from wosr_kg.annotations.pairs import Pairs
from wosr_kg.annotations.reader import Annotations
from wosr_kg.concepts.rules import Meaning
from wosr_kg.iris import is_nameless
from wosr_kg.store import sparql
from wosr_kg.store.dataset import Dataset
from wosr_kg.store.protocol import Row, Select
from wosr_kg.store.sparql import Query

SUMMED_AT_ONCE = 1900  # Virtuoso takes 2,000 rows of VALUES
_UNITS = 10**6  # gains are sent as integers, rounded up, so that every store adds them alike
_LONGEST_SHORTLIST = 1000


class Candidates:
    def __init__(self, dataset: Dataset, annotations: Annotations, cells: Mapping[str, Meaning]) -> None:
        self._dataset, self._annotations, self._cells = dataset, annotations, cells

    def near(
        self, gains: Mapping[str, float], members: Mapping[str, Meaning], least: float, shortlist: int | None
    ) -> Iterator[Pairs]:
        """Annotations with the concepts of `gains`, which `members` name.

        A resource whose gains add up to `least` is there with all of those annotations. A `shortlist`
        waives that, for about that many resources with the greatest sums.
        """
        iris = list(members)
        concepts = [members[iri].concept for iri in iris]
        rows = [
            (sparql.iri(iri), sparql.string(str(code)), sparql.integer(int(gains[concept] * _UNITS) + 1))
            for code, (iri, concept) in enumerate(zip(iris, concepts, strict=True))
        ]
        batches = [rows[start : start + SUMMED_AT_ONCE] for start in range(0, len(rows), SUMMED_AT_ONCE)]
        tables = self._dataset.files.tables
        if len(batches) * len(self._places) + len(tables) > 1:  # no one query sees a resource's whole sum
            least = 0
        limit = shortlist if shortlist and shortlist <= _LONGEST_SHORTLIST else None
        for select, asked in self._places:
            bounded = sparql.at_least(asked, int(max(least, 0) * _UNITS), limit)
            for batch in batches:
                yield _decoded(select(bounded.bind(concept=batch)), concepts)
        for table in tables:
            yield self._in_table(table.pairs, gains, least, shortlist)

    @cached_property
    def _places(self) -> Sequence[tuple[Select, Query]]:
        """Each store and annotation path that has any annotation."""
        counts = self._annotations.queries("annotations-up-to")
        queries = self._annotations.queries("annotated-with")
        return [
            (reader.select, asked)
            for reader in self._dataset.readers
            for count, asked in zip(counts, queries, strict=True)
            if any(row[0] != "0" for row in reader.select(count))
        ]

    def _in_table(
        self, pairs: Pairs, gains: Mapping[str, float], least: float, shortlist: int | None
    ) -> Pairs:
        concepts = [self._cells[cell].concept if cell in self._cells else "" for cell in pairs.concepts]
        gain = np.array([gains.get(concept, -1.0) for concept in concepts])[pairs.concept]
        sums = np.bincount(pairs.resource, gain.clip(0), len(pairs.resources))
        if shortlist and shortlist < len(sums):
            least = max(least, np.partition(sums, -shortlist)[-shortlist])
        named = Pairs(pairs.resources, concepts, pairs.resource, pairs.concept)
        return named.where((gain >= 0) & (sums >= least)[pairs.resource])


def _decoded(rows: Iterator[Row], concepts: Sequence[str]) -> Pairs:
    named = [row for row in rows if not is_nameless(row[0])]
    codes = [row[1].split() for row in named]
    resource = np.repeat(np.arange(len(named), dtype=np.int32), [len(own) for own in codes])
    concept = np.array([code for own in codes for code in own], np.int32)
    return Pairs([row[0] for row in named], concepts, resource, concept)
