"""A quick upper bound on every resource's score, from similarities rounded up to one byte."""

import numpy as np
from numpy.typing import NDArray

from wosr_kg.scoring import lanes
from wosr_kg.scoring.arrays import Floats
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.compiled import helper, kernel, place_of, unsigned
from wosr_kg.scoring.lanes import LANES
from wosr_kg.scoring.measures import Measure
from wosr_kg.scoring.scores import Formula
from wosr_kg.scoring.walks import Lubs

Bytes = NDArray[np.uint8]
Singles = NDArray[np.float32]

# Single precision errs by 1e-7. Leaning every term this far keeps a bound on the safe side.
_LEAN = 1e-6


@helper
def _byte_value(lubs: Lubs, information: Floats, measure: Measure) -> float:
    """The similarity that a byte of 1 stands for."""
    ceiling = 1.0
    if not measure.at_most_one:
        for concept in lubs.request:
            ceiling = max(ceiling, information[concept])
    return ceiling / 255


@helper
def _fill(
    table: Bytes, first: int, lubs: Lubs, information: Floats, collection: Collection, measure: Measure
) -> None:
    """For each column, its similarity to the LANES request concepts that start at `first`."""
    scale = (1 + _LEAN) / _byte_value(lubs, information, measure)
    width = min(LANES, len(lubs.request) - first)
    dividends = np.zeros((len(lubs.rank), LANES), np.float32)
    divisors = np.ones((len(lubs.rank), LANES), np.float32)
    for lane in range(width):
        own = measure.floor + measure.own * information[lubs.request[first + lane]]
        for group in range(len(lubs.rank)):
            lub = lubs.information[group, first + lane]
            divisor = own - measure.relief * lub
            dividends[group, lane] = (measure.base + measure.gain * lub) * scale
            divisors[group, lane] = divisor - abs(divisor) * _LEAN + 1e-30

    share = measure.own * (1 - _LEAN)
    for column in range(len(table)):
        concept = np.uint32(collection.concept[column])
        extra = np.float32(share * information[concept])
        lanes.store(table, column, lanes.quotients(dividends, divisors, lubs.group[concept], extra))

    for lane in range(width if measure.at_most_one else 0):
        column = place_of(collection.concept, lubs.request[first + lane])
        if column < len(table) and collection.concept[column] == lubs.request[first + lane]:
            table[column, lane] = 255


@helper
def _add_best_matches(sums: Singles, table: Bytes, collection: Collection) -> None:
    """The hot loop: to each row's sum, add the best byte of every lane among its columns."""
    columns = collection.columns
    entry = unsigned(0)
    one = unsigned(1)
    for index in range(len(collection.sizes)):
        size = unsigned(collection.sizes[index])
        for row in range(collection.size_starts[index], collection.size_starts[index + 1]):
            best = lanes.load(table, columns[entry])
            for offset in range(one, size):
                best = lanes.greater(best, lanes.load(table, columns[entry + offset]))
            sums[unsigned(row)] += np.float32(lanes.total(best))
            entry += size


@helper
def _backward_bytes(peaks: Bytes, collection: Collection, row: int) -> int:
    """A bound from the resource's side: the sum of each of its concepts' best byte."""
    total = 0
    for entry in range(collection.starts[row], collection.starts[row + 1]):
        total += lanes.greatest(lanes.load(peaks, collection.columns[unsigned(entry)]))
    return total


@kernel
def bound_scores(lubs: Lubs, information: Floats, collection: Collection, formula: Formula) -> Singles:
    """No row scores above its bound."""
    measure, factors, one_to_one = formula
    bounds = np.zeros(len(collection.row), np.float32)
    peaks = np.empty((len(collection.concept), LANES), np.uint8)
    spare = np.empty((len(peaks) if len(lubs.request) > LANES else 0, LANES), np.uint8)
    for first in range(0, len(lubs.request), LANES):
        table = spare if first else peaks
        _fill(table, first, lubs, information, collection, measure)
        _add_best_matches(bounds, table, collection)
        for column in range(len(peaks) if first else 0):
            lanes.store(peaks, column, lanes.greater(lanes.load(peaks, column), lanes.load(table, column)))

    unit = _byte_value(lubs, information, measure) * (1 + _LEAN)
    for index in range(len(collection.sizes)):
        size, first = collection.sizes[index], collection.size_starts[index]
        rows = bounds[first : collection.size_starts[index + 1]]
        # A request much longer than the resource leaves most of its best matches unpaired.
        if one_to_one and 2 * size <= len(lubs.request):
            for row in range(len(rows)):
                rows[row] = min(rows[row], _backward_bytes(peaks, collection, first + row))
        forward, overlap = np.float32(factors[index, 0] * unit), np.float32(factors[index, 2] * unit)
        for row in range(len(rows)):
            rows[row] = forward * rows[row] / (np.float32(1) - overlap * rows[row])
        for row in range(len(rows) if factors[index, 1] else 0):
            rows[row] += factors[index, 1] * unit * _backward_bytes(peaks, collection, first + row)
    return bounds
