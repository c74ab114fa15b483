"""Sparse scores over terms, and how they spread along the links of a corpus."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from wosr_kg.terms.statistics.corpus_statistics import Statistics
from wosr_kg.terms.statistics.stream import Array, spans

_MOST_SOURCES = 40
_MOST_LINKS_PER_SOURCE = 2_000
_MOST_LINKS_PER_CANDIDATE = 400


class Signal(NamedTuple):
    terms: Array  # sorted
    values: Array

    @classmethod
    def summing(cls, terms: Array, values: Array | None = None) -> "Signal":
        distinct, places = np.unique(terms, return_inverse=True)
        return cls(distinct, np.bincount(places, values, len(distinct)))

    def best(self, most: int) -> "Signal":
        if len(self.terms) <= most:
            return self
        kept = np.sort(np.argpartition(-self.values, most)[:most])
        return Signal(self.terms[kept], self.values[kept])

    def among(self, terms: Array) -> "Signal":
        kept = places_in(terms, self.terms)[1] & (self.values > 0)
        return Signal(self.terms[kept], self.values[kept])

    def at(self, terms: Array) -> Array:
        places, found = places_in(self.terms, terms)
        values = np.zeros(len(terms), np.float32)
        values[found] = self.values[places[found]]
        return values


def places_in(ordered: Array, wanted: Array) -> tuple[Array, Array]:
    """Where each of `wanted` is in a sorted array, and whether it is there at all."""
    places = np.searchsorted(ordered, wanted)
    found = places < len(ordered)
    found[found] = ordered[places[found]] == wanted[found]
    return places, found


def spread(corpus: Statistics, signal: Signal, link: str) -> Signal:
    """One step along a link. Terms with very many links say little, so they give and take less."""
    sources, weights = signal.best(_MOST_SOURCES)
    matrix = corpus.links[link]
    starts, ends = matrix.indptr[sources], matrix.indptr[sources + 1]
    places, owners = spans(starts, np.minimum(ends, starts + _MOST_LINKS_PER_SOURCE))
    strengths = np.log1p(matrix.data[places]) * (weights / np.maximum(ends - starts, 1) ** 0.4)[owners]
    targets, values = Signal.summing(matrix.indices[places], strengths)
    back = link.removesuffix("~") if link.endswith("~") else f"{link}~"
    return Signal(targets, values / corpus.degrees.get(back, corpus.degrees[link])[targets] ** 0.3)


def linked_sums(corpus: Statistics, terms: Array, link: str, values: Array) -> Array:
    """For each term, sum the rows of `values` (one for each vector) over the terms that it links to."""
    matrix = corpus.links[link]
    starts = matrix.indptr[terms]
    places, owners = spans(starts, np.minimum(matrix.indptr[terms + 1], starts + _MOST_LINKS_PER_CANDIDATE))
    rows = corpus.vector_rows[matrix.indices[places]]
    weights = np.log1p(matrix.data[places]) * (rows >= 0)
    bounds = np.searchsorted(owners, np.arange(len(terms) + 1))
    sums: Array = sparse.csr_array((weights, np.maximum(rows, 0), bounds), (len(terms), len(values))) @ values
    return sums


def vectors_of(corpus: Statistics, space: Array, terms: Array) -> Array:
    """Zeros for a term that has none, and for -1."""
    rows = corpus.vector_rows[terms]
    vectors: Array = space[rows] * ((rows >= 0) & (terms >= 0))[:, None]
    return vectors
