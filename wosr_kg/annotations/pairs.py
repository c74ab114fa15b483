"""Annotations as columns of numbers, and how they become a collection."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress, count

import numpy as np
from numpy.typing import NDArray

from wosr_kg.iterables import batched
from wosr_kg.scoring.arrays import Ids, Mask
from wosr_kg.scoring.collection import Collection, Frequencies
from wosr_kg.scoring.hierarchy import Hierarchy
from wosr_kg.store.protocol import Row

CHUNK_ROWS = 512


class Column:
    """Texts as numbers, given in the order in which each text first appears."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = defaultdict(count().__next__)
        self._parts = [np.empty(0, np.int32)]

    def extend(self, texts: Sequence[str], repeats: int | list[int] = 1) -> None:
        self._parts.append(self._numbered(texts).repeat(repeats))

    def extend_coded(self, texts: Sequence[str], places: Ids) -> None:
        """Number all of `texts`, and add those at `places`."""
        self._parts.append(self._numbered(texts)[places])

    def _numbered(self, texts: Sequence[str]) -> Ids:
        return np.fromiter(map(self.numbers.__getitem__, texts), np.int32, len(texts))

    def array(self) -> Ids:
        self._parts = [np.concatenate(self._parts)]
        return self._parts[0]


@dataclass(frozen=True)
class Pairs:
    """Annotations whose concepts are still as their source wrote them."""

    resources: Sequence[str]  # IRIs
    concepts: Sequence[str]
    resource: Ids  # of each pair, a place in `resources`
    concept: Ids
    frequency: Frequencies | None = None
    by_type: bool = False  # only the most specific concepts of a resource count
    by_iri: bool = False  # the concepts are IRIs, where a table's may also be CURIEs and labels

    @classmethod
    def of(cls, rows: Iterable[Row], *, by_type: bool = False) -> "Pairs":
        """From rows that start with a resource and a concept."""
        resources, concepts = Column(), Column()
        for chunk in batched(rows, CHUNK_ROWS):
            resources.extend([row[0] for row in chunk])
            concepts.extend([row[1] for row in chunk])
        names = list(resources.numbers), list(concepts.numbers)
        return cls(*names, resources.array(), concepts.array(), by_type=by_type, by_iri=True)

    def where(self, keep: Mask) -> "Pairs":
        """Some of the pairs, with only the names that they use."""
        resources, resource = np.unique(self.resource[keep], return_inverse=True)
        concepts, concept = np.unique(self.concept[keep], return_inverse=True)
        return replace(
            self,
            resources=[self.resources[number] for number in resources.tolist()],
            concepts=[self.concepts[number] for number in concepts.tolist()],
            resource=resource.astype(np.int32),
            concept=concept.astype(np.int32),
            frequency=None if self.frequency is None else self.frequency[keep],
        )

    @property
    def absent(self) -> Mask:
        """Which pairs are statements of absence, and so no annotations: those with a frequency of 0."""
        return np.zeros(len(self.concept), np.bool_) if self.frequency is None else self.frequency == 0

    def with_frequencies(self, noted: "Pairs", shares: Frequencies) -> "Pairs":
        """Give each pair that is also in `noted` its share there, the greatest if there are several."""

        def renumbered(own: Sequence[str], other: Sequence[str]) -> NDArray[np.int64]:
            numbers = {name: number for number, name in enumerate(own)}
            return np.array([numbers.get(name, -1) for name in other], np.int64)

        # An unknown name gives a negative key, which no pair has.
        keys = renumbered(self.resources, noted.resources)[noted.resource] << 32
        keys |= renumbered(self.concepts, noted.concepts)[noted.concept]
        order = np.lexsort((-shares, keys))
        wanted = self.resource.astype(np.int64) << 32 | self.concept
        found = order[np.searchsorted(keys[order], wanted).clip(max=len(order) - 1)]
        return replace(self, frequency=np.where(keys[found] == wanted, shares[found], np.float32("nan")))

    def with_absences(self, denied: "Pairs") -> "Pairs":
        """Add `denied`, with a frequency of 0."""
        resources, concepts = Column(), Column()
        for pairs in (self, denied):
            resources.extend_coded(pairs.resources, pairs.resource)
            concepts.extend_coded(pairs.concepts, pairs.concept)
        frequency = np.zeros(len(self.concept) + len(denied.concept), np.float32)
        frequency[: len(self.concept)] = np.nan if self.frequency is None else self.frequency
        return replace(
            self,
            resources=list(resources.numbers),
            concepts=list(concepts.numbers),
            resource=resources.array(),
            concept=concepts.array(),
            frequency=frequency,
        )

    def counts(self, among: Mask) -> list[int]:
        """How many of some pairs each of `concepts` is in."""
        counts: list[int] = np.bincount(self.concept[among], minlength=len(self.concepts)).tolist()
        return counts


def collect(parts: Iterable[tuple[Pairs, Ids]], hierarchy: Hierarchy) -> tuple[list[str], Collection]:
    """The sorted IRIs of the annotated resources, and their vectors.

    Each part comes with the concept that each of its `concepts` stands for, or -1 to leave it out.
    Statements of absence are left out too.
    """
    names: list[str] = []
    resources, concepts = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    frequencies = [np.empty(0, np.float32)]
    parts = list(parts)
    weighted = any(pairs.frequency is not None for pairs, _ in parts)
    for pairs, meaning in parts:
        concept = meaning[pairs.concept]
        keep = (concept >= 0) & ~pairs.absent
        if pairs.by_type:
            from wosr_kg.scoring.kernels.walks import most_specific

            grouped = np.flatnonzero(keep)[np.argsort(pairs.resource[keep])]
            keep[grouped] = most_specific(hierarchy, pairs.resource[grouped], concept[grouped])
        used = np.zeros(len(pairs.resources), np.bool_)
        used[pairs.resource[keep]] = True
        resources.append((np.cumsum(used, dtype=np.int32) + (len(names) - 1))[pairs.resource[keep]])
        names += compress(pairs.resources, used.tolist())
        concepts.append(concept[keep])
        if weighted:
            unknown = np.full(len(concepts[-1]), np.nan, np.float32)
            frequencies.append(unknown if pairs.frequency is None else pairs.frequency[keep])

    iris, place = _sorted_distinct(names)
    resource, concept = place[np.concatenate(resources)], np.concatenate(concepts)
    del resources, concepts  # with 100 million annotations, each copy counts
    return iris, Collection.of(resource, concept, np.concatenate(frequencies))


def _sorted_distinct(names: Sequence[str]) -> tuple[list[str], Ids]:
    """The distinct names in order, and the place of each name among them."""
    order = sorted(range(len(names)), key=names.__getitem__)
    ordered = np.array(names, object)[order]
    first = np.ones(len(names), np.bool_)
    first[1:] = ordered[1:] != ordered[:-1]
    place = np.empty(len(names), np.int32)
    place[order] = np.cumsum(first) - 1
    return ordered[first].tolist(), place
