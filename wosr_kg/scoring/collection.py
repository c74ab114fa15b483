"""The annotation vectors of numbered resources, laid out for scanning."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wosr_kg.scoring.arrays import Ids, Offsets, offsets, positions

Frequencies = NDArray[np.float32]


class Collection(NamedTuple):
    """One row for each resource. Rows are ordered by size, so the scan's inner loop is predictable.

    Resources are numbered in the order of their IRIs, so the smaller number wins a tie.
    """

    starts: Offsets  # row r is columns[starts[r]:starts[r + 1]], ascending
    columns: Ids
    frequency: Frequencies  # beside columns, NaN where unknown; empty if none is known
    concept: Ids  # of each column: only concepts that annotate something have one
    resource: Ids  # of each row
    row: Ids  # of each resource
    sizes: Ids  # the distinct sizes of rows
    size_starts: Offsets  # the first row of each size

    @classmethod
    def of(cls, resources: Ids, concepts: Ids, frequency: Frequencies | None = None) -> "Collection":
        """From (resource, concept) pairs in any order. Of repeats, the greatest frequency stands."""
        annotates = np.zeros(concepts.max(initial=-1) + 1, np.bool_)
        annotates[concepts] = True
        column = np.cumsum(annotates, dtype=np.int32) - 1
        known = np.empty(0, np.float32) if frequency is None else frequency
        resources, columns, known = _distinct(resources, column[concepts], known)

        size = np.bincount(resources)
        by_size = np.argsort(size, kind="stable").astype(np.int32)
        row = positions(by_size)
        _, columns, known = _distinct(row[resources], columns, known)
        sizes, rows_of_size = np.unique(size, return_counts=True)
        return cls(
            starts=offsets(size[by_size]),
            columns=columns,
            frequency=known,
            concept=np.flatnonzero(annotates).astype(np.int32),
            resource=by_size,
            row=row,
            sizes=sizes.astype(np.int32),
            size_starts=offsets(rows_of_size),
        )

    def concepts_of(self, resource: int) -> Ids:
        row = self.row[resource]
        return self.concept.take(self.columns[self.starts[row] : self.starts[row + 1]])

    def sizes_of(self, rows: Ids) -> Offsets:
        return self.starts[1:].take(rows) - self.starts.take(rows)

    def concepts_in(self, rows: Ids) -> Ids:
        """The concepts of some rows, end to end."""
        return self.concept.take(self.columns.take(self._entries(rows)))

    def subset(self, resources: Ids) -> "Collection":
        """Some of the resources, numbered by their place among `resources`."""
        rows = self.row[resources]
        owners = np.repeat(np.arange(len(rows), dtype=np.int32), self.sizes_of(rows))
        frequency = self.frequency[self._entries(rows)] if len(self.frequency) else None
        return Collection.of(owners, self.concepts_in(rows), frequency)

    def _entries(self, rows: Ids) -> Offsets:
        sizes = self.sizes_of(rows)
        shifts: Offsets = (self.starts[1:].take(rows) - sizes.cumsum()).repeat(sizes)
        return shifts + np.arange(len(shifts))


def _distinct(major: Ids, minor: Ids, frequency: Frequencies) -> tuple[Ids, Ids, Frequencies]:
    """Sort pairs and drop repeats. A pair is one 64-bit key, sorted in place: there may be 100 million."""
    keys = major.astype(np.int64)
    keys <<= 32
    keys |= minor
    if len(frequency):
        frequency = frequency[np.argsort(keys)]
    keys.sort()
    first = np.ones(len(keys), np.bool_)
    np.not_equal(keys[1:], keys[:-1], out=first[1:])
    if not first.all():
        keys = keys[first]
        if len(frequency):
            frequency = np.fmax.reduceat(frequency, np.flatnonzero(first))
    minor = keys.astype(np.int32)
    keys >>= 32
    return keys.astype(np.int32), minor, frequency
