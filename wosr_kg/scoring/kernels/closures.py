"""Sums of IC over everything at or above a resource's concepts."""

import numpy as np

from wosr_kg.scoring.arrays import Floats, Ids
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.hierarchy import Hierarchy
from wosr_kg.scoring.kernels.compiled import helper, kernel, signed, unsigned
from wosr_kg.scoring.kernels.walks import climb

_BITS = 56  # whole bytes that leave a word's sign alone


@kernel
def upper_bounds(hierarchy: Hierarchy, concepts: Ids) -> Ids:
    seen, found = np.zeros(len(hierarchy.depth), np.int32), np.empty(len(hierarchy.depth), np.int32)
    count = signed(0)
    for concept in concepts:
        count = climb(hierarchy, concept, seen, signed(1), found, count)
    return found[:count]


@kernel
def total_information(hierarchy: Hierarchy, information: Floats, collection: Collection) -> Floats:
    """For each row."""
    seen, found = np.zeros(len(hierarchy.depth), np.int32), np.empty(len(hierarchy.depth), np.int32)
    totals = np.zeros(len(collection.row))
    for row in range(len(totals)):
        count = signed(0)
        for entry in range(collection.starts[row], collection.starts[row + 1]):
            count = climb(
                hierarchy, collection.concept[collection.columns[entry]], seen, row + 1, found, count
            )
        for index in range(count):
            totals[row] += information[found[index]]
    return totals


@helper
def _byte_sums(information: Floats, bounds: Ids) -> Floats:
    """For each byte of a word with a bit for each of `bounds`, the IC that each of its values stands for."""
    sums = np.zeros(((len(bounds) + 7) // 8, 256))
    for bit in range(len(bounds)):
        for value in range(1 << bit % 8):
            sums[bit // 8, value + (1 << bit % 8)] = sums[bit // 8, value] + information[bounds[bit]]
    return sums


@kernel
def shared_information(
    hierarchy: Hierarchy, information: Floats, collection: Collection, bounds: Ids, rows: Ids
) -> Floats:
    """For each row, the IC of those of `bounds` that it is at or below. Each is a bit that is handed down."""
    shared = np.zeros(len(rows))
    for first in range(0, len(bounds), _BITS):
        some = bounds[first : first + _BITS]
        above, sums = np.zeros(len(hierarchy.depth), np.int64), _byte_sums(information, some)
        for bit in range(len(some)):
            above[some[bit]] = 1 << bit
        for edge in range(len(hierarchy.edge_child)):
            above[np.uint32(hierarchy.edge_child[edge])] |= above[np.uint32(hierarchy.edge_parent[edge])]
        for index, row in enumerate(rows):
            bits, total = signed(0), 0.0
            for entry in range(unsigned(collection.starts[row]), unsigned(collection.starts[row + 1])):
                bits |= above[np.uint32(collection.concept[np.uint32(collection.columns[entry])])]
            for byte in range(len(sums)):
                total += sums[byte, bits >> 8 * byte & 255]
            shared[index] += total
    return shared
