"""A quick upper bound on every resource's score, from similarities rounded up to one byte."""

from typing import NamedTuple

import numpy as np

from wosr_kg.scoring.arrays import Floats, Singles
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.kernels import lanes
from wosr_kg.scoring.kernels.brackets import Formula
from wosr_kg.scoring.kernels.compiled import helper, place_of, signed, unsigned
from wosr_kg.scoring.kernels.lanes import LANES, Bytes
from wosr_kg.scoring.kernels.walks import Lubs
from wosr_kg.scoring.measures import Measure

Tables = Bytes  # [block of the request, column, lane]

# Single precision errs by 1e-7. Leaning every term this far keeps a bound on the safe side.
_LEAN = 1e-6


class Scan(NamedTuple):
    bounds: Singles  # no row scores above its bound
    tables: Tables
    unit: float  # the similarity that a byte of 1 stands for


@helper
def _byte_value(lubs: Lubs, measure: Measure) -> float:
    ceiling = 1.0
    for place in range(0 if measure.at_most_one else len(lubs.own)):
        ceiling = max(ceiling, lubs.own[place])
    return ceiling / 255


@helper
def _fill(
    table: Bytes, first: int, lubs: Lubs, information: Floats, collection: Collection, formula: Formula
) -> None:
    """For each column, importance · similarity for the LANES request concepts that start at `first`."""
    measure, importance = formula.measure, formula.importance
    scale = (1 + _LEAN) / _byte_value(lubs, measure)
    width = min(LANES, len(lubs.request) - first)
    dividends = np.zeros((len(lubs.rank), LANES), np.float32)
    divisors = np.ones((len(lubs.rank), LANES), np.float32)
    for lane in range(width):
        own = measure.floor + measure.own * lubs.own[first + lane]
        for group in range(len(lubs.rank)):
            lub = lubs.information[group, first + lane]
            divisor = own - measure.relief * lub
            dividends[group, lane] = (measure.base + measure.gain * lub) * scale * importance[first + lane]
            divisors[group, lane] = divisor - abs(divisor) * _LEAN + 1e-30

    share = measure.own * (1 - _LEAN)
    for column in range(len(table)):
        concept = np.uint32(collection.concept[column])
        extra = np.float32(share * information[concept])
        lanes.store(table, column, lanes.quotients(dividends, divisors, lubs.group[concept], extra))

    for lane in range(width if measure.at_most_one else 0):
        column = place_of(collection.concept, lubs.request[first + lane])
        if column < len(table) and collection.concept[column] == lubs.request[first + lane]:
            table[column, lane] = min(signed(scale * importance[first + lane]) + 1, 255)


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
def _column_peaks(tables: Tables) -> Bytes:
    peaks = np.zeros(tables.shape[1], np.uint8)
    for block in range(len(tables)):
        for column in range(len(peaks)):
            peaks[column] = max(peaks[column], lanes.greatest(lanes.load(tables[block], column)))
    return peaks


@helper
def _backward_bytes(peaks: Bytes, collection: Collection, row: int) -> int:
    """A bound from the resource's side: the sum of each of its concepts' best byte."""
    total = 0
    for entry in range(unsigned(collection.starts[row]), unsigned(collection.starts[row + 1])):
        total += signed(peaks[np.uint32(collection.columns[entry])])
    return total


@helper
def pairing_bound(tables: Tables, collection: Collection, row: int, lifts: Bytes) -> int:
    """A bound in bytes that allows for clashes: every request concept is given its second best match,
    and each resource concept can lift only one of them above that. `lifts` is room to work in.
    """
    columns, total = collection.columns[collection.starts[row] : collection.starts[row + 1]], 0
    for block in range(len(tables)):
        table = tables[block]
        best = second = lanes.filled(0)
        for line in range(len(columns)):
            own = lanes.load(table, columns[line])
            best, second = lanes.greater(best, own), lanes.greater(second, lanes.lesser(best, own))
        total += lanes.total(second)
        for line in range(len(columns)):
            lift = lanes.greatest(lanes.excess(lanes.load(table, columns[line]), second))
            lifts[line] = max(lifts[line], lift) if block else lift
    for line in range(len(columns)):
        total += signed(lifts[line])
    return total


@helper
def bound_scores(lubs: Lubs, information: Floats, collection: Collection, formula: Formula) -> Scan:
    measure, _, factors, one_to_one = formula
    bounds = np.zeros(len(collection.row), np.float32)
    tables = np.empty(((len(lubs.request) + LANES - 1) // LANES, len(collection.concept), LANES), np.uint8)
    for block in range(len(tables)):
        _fill(tables[block], block * LANES, lubs, information, collection, formula)
        _add_best_matches(bounds, tables[block], collection)

    unit = _byte_value(lubs, measure) * (1 + _LEAN)
    # A request much longer than a resource leaves most of its best matches unpaired.
    short = len(lubs.request) // 2 if one_to_one else 0
    shorter_rows = collection.size_starts[place_of(collection.sizes, short + 1)]
    if 4 * collection.starts[shorter_rows] < len(collection.columns):
        short = 0  # too few to repay the pass over the columns
    peaks = _column_peaks(tables[: len(tables) if short or (len(factors) and factors[0, 1]) else 0])
    for index in range(len(collection.sizes)):
        size, first = collection.sizes[index], collection.size_starts[index]
        rows = bounds[first : collection.size_starts[index + 1]]
        if size <= short:
            for row in range(len(rows)):
                rows[row] = min(rows[row], _backward_bytes(peaks, collection, first + row))
        forward, overlap = np.float32(factors[index, 0] * unit), np.float32(factors[index, 2] * unit)
        for row in range(len(rows)):
            rows[row] = forward * rows[row] / (np.float32(1) - overlap * rows[row])
        for row in range(len(rows) if factors[index, 1] else 0):
            rows[row] += factors[index, 1] * unit * _backward_bytes(peaks, collection, first + row)
    return Scan(bounds, tables, unit)
