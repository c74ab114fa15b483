"""Annotations that are stated as triples."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wosr_kg import progress
from wosr_kg.annotations.pairs import CHUNK_ROWS, Column, Pairs
from wosr_kg.annotations.path_following import followed, quoted
from wosr_kg.annotations.paths import AnnotationPath, PropertyPath, along
from wosr_kg.errors import SourceError
from wosr_kg.files.tables.cells import parse_frequency
from wosr_kg.iris import is_nameless
from wosr_kg.iterables import batched
from wosr_kg.records import Notice
from wosr_kg.scoring.collection import Frequencies
from wosr_kg.store.dataset import Dataset
from wosr_kg.store.protocol import Row
from wosr_kg.store.sparql import query
from wosr_kg.vocabulary import META_NAMESPACES, WOSR

_ANNOTATED_WITH = PropertyPath(iri=WOSR + "annotatedWith")
ABSENCE = PropertyPath(iri=WOSR + "notAnnotatedWith")


@dataclass(frozen=True)
class TripleAnnotations:
    """All the annotations along a path, read when they are first needed."""

    dataset: Dataset
    path: AnnotationPath
    frequencies: Callable[[], tuple[Pairs, Frequencies]]
    is_followed: bool = False  # in Python, step by step

    @cached_property
    def pairs(self) -> Pairs:
        pairs, _ = self._read
        noted, shares = self.frequencies()
        pairs = pairs.with_frequencies(noted, shares) if len(shares) else pairs
        if _ANNOTATED_WITH in self.path.paths:
            denied = Pairs.of(self.dataset.select(along("annotations", ABSENCE)))
            return pairs.with_absences(denied) if denied.concepts else pairs
        return pairs

    @property
    def notices(self) -> list[Notice]:
        _, nameless = self._read
        message = "annotations of resources with no valid IRI were left out; their concepts"
        return Notice.about("blank-resource", message, nameless, len(nameless))

    @cached_property
    def _read(self) -> tuple[Pairs, list[str]]:
        """The annotations of resources with an IRI, and the concepts of the others."""
        with progress.step("Reading annotations") as advance:
            pairs = Pairs.of(self._rows(advance), by_type=self.path.by_type)
        blank = np.fromiter(map(is_nameless, pairs.resources), np.bool_, len(pairs.resources))[pairs.resource]
        concepts = (pairs.concepts[concept] for concept in pairs.concept[blank].tolist())
        named = replace(pairs, resource=pairs.resource[~blank], concept=pairs.concept[~blank])
        return named, [concept for concept in concepts if not concept.startswith(META_NAMESPACES)]

    def _rows(self, advance: progress.Advance) -> Iterator[Row]:
        if self.is_followed:
            for path in self.path.paths:
                yield from followed(self.dataset, path)
            return
        for chunk in batched(self.dataset.select(along("annotations", self.path)), CHUNK_ROWS):
            yield from (quoted(row) if row[2] else row for row in chunk)
            advance(len(chunk))


def stated_frequencies(dataset: Dataset) -> tuple[Pairs, Frequencies]:
    """The pairs that a property with a wosr:frequency links, and that frequency for each."""
    return frequencies_in(dataset.select(query("frequencies")))


def frequencies_in(found: Iterable[Row]) -> tuple[Pairs, Frequencies]:
    """From rows of a resource, a concept and a frequency. Raises `SourceError` for one that is no share."""
    stated = Column()

    def rows() -> Iterator[Row]:
        for chunk in batched(found, CHUNK_ROWS):
            stated.extend([row[2] for row in chunk])
            yield from chunk

    noted = Pairs.of(rows())
    try:
        return noted, np.array(list(map(parse_frequency, stated.numbers)), np.float32)[stated.array()]
    except ValueError as error:
        raise SourceError(f"in wosr:frequency, {error}") from error
