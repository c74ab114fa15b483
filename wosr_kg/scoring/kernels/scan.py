"""A quick upper bound on every resource's score, from similarities rounded up to one byte."""

from typing import NamedTuple

import numpy as np

from wosr_kg.scoring.arrays import Floats, Ids, Offsets, Singles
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
_AHEAD = 24  # rows, whose annotations are sent for while others are scanned


class Scan(NamedTuple):
    bounds: Singles  # no row scores above its bound; beside the rows that were scanned
    tables: Tables
    unit: float  # the similarity that a byte of 1 stands for


@helper
def nth(chosen: Ids, index: int) -> int:
    """Of some rows or columns, ascending. An empty choice stands for all."""
    return signed(chosen[unsigned(index)]) if len(chosen) else index


@helper
def _columns_of(rows: Ids, collection: Collection) -> Ids:
    """With repeats, or all if that is fewer."""
    columns, count = np.empty(len(collection.concept), np.int32), 0
    for row in rows:
        if count + collection.starts[row + 1] - collection.starts[row] > len(columns) // 4:
            return columns[:0]
        for entry in range(collection.starts[row], collection.starts[row + 1]):
            columns[count], count = collection.columns[entry], count + 1
    return columns[:count]


@helper
def _byte_value(lubs: Lubs, measure: Measure) -> float:
    ceiling = 1.0
    for place in range(0 if measure.at_most_one else len(lubs.own)):
        ceiling = max(ceiling, lubs.own[place])
    return ceiling / 255


@helper
def fill_bytes(
    table: Bytes,
    first: int,
    lubs: Lubs,
    information: Floats,
    collection: Collection,
    formula: Formula,
    columns: Ids,
) -> None:
    """For `columns`, importance · similarity for the LANES request concepts that start at `first`."""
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
    for index in range(len(columns) or len(table)):
        column = unsigned(nth(columns, index))
        concept = np.uint32(collection.concept[column])
        extra = np.float32(share * information[concept])
        lanes.store(table, column, lanes.quotients(dividends, divisors, lubs.group[concept], extra))

    for lane in range(width if measure.at_most_one else 0):
        itself = place_of(collection.concept, lubs.request[first + lane])
        if itself < len(table) and collection.concept[itself] == lubs.request[first + lane]:
            table[itself, lane] = min(signed(scale * importance[first + lane]) + 1, 255)


@helper
def _add_best_matches(
    sums: Singles, table: Bytes, collection: Collection, rows: Ids, size_starts: Offsets
) -> None:
    """The hot loop: to each row's sum, add the best byte of every lane among its columns.

    Four rows of one size go side by side, so that none waits for its own loads. The last may go twice.
    """
    columns = collection.columns
    for group in range(len(collection.sizes)):
        size, first, last = (
            signed(collection.sizes[group]),
            collection.size_starts[group],
            size_starts[group + 1] - 1,
        )
        origin = collection.starts[first] - first * size
        for index in range(size_starts[group], last + 1, 4):
            four = index, min(index + 1, last), min(index + 2, last), min(index + 3, last)
            at_a, at_b = origin + nth(rows, four[0]) * size, origin + nth(rows, four[1]) * size
            at_c, at_d = origin + nth(rows, four[2]) * size, origin + nth(rows, four[3]) * size
            for ahead in range(index + _AHEAD, min(index + _AHEAD + 4, last + 1) if len(rows) else 0):
                lanes.prefetch(columns, origin + rows[ahead] * size)
                lanes.prefetch(columns, origin + rows[ahead] * size + size - 1)
            a = b = c = d = lanes.filled(0)
            for offset in range(size):
                a = lanes.greater(a, lanes.load(table, columns[unsigned(at_a + offset)]))
                b = lanes.greater(b, lanes.load(table, columns[unsigned(at_b + offset)]))
                c = lanes.greater(c, lanes.load(table, columns[unsigned(at_c + offset)]))
                d = lanes.greater(d, lanes.load(table, columns[unsigned(at_d + offset)]))
            own = (
                sums[unsigned(four[0])],
                sums[unsigned(four[1])],
                sums[unsigned(four[2])],
                sums[unsigned(four[3])],
            )
            sums[unsigned(four[0])] = own[0] + np.float32(lanes.total(a))
            sums[unsigned(four[1])] = own[1] + np.float32(lanes.total(b))
            sums[unsigned(four[2])] = own[2] + np.float32(lanes.total(c))
            sums[unsigned(four[3])] = own[3] + np.float32(lanes.total(d))


@helper
def _column_peaks(tables: Tables) -> Bytes:
    peaks = np.zeros(tables.shape[1] if len(tables) else 0, np.uint8)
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
def bound_scores(
    lubs: Lubs, information: Floats, collection: Collection, formula: Formula, rows: Ids, sums: Singles
) -> Scan:
    """`sums` of the rows' best matches are found here if that is empty. It overwrites them."""
    measure, _, factors, one_to_one = formula
    size_starts, columns = collection.size_starts.copy(), _columns_of(rows, collection)
    for group in range(len(size_starts) if len(rows) else 0):
        size_starts[group] = place_of(rows, size_starts[group])
    bounds = sums if len(sums) else np.zeros(size_starts[-1], np.float32)
    tables = np.empty(((len(lubs.request) + LANES - 1) // LANES, len(collection.concept), LANES), np.uint8)
    for block in range(len(tables)):
        fill_bytes(tables[block], block * LANES, lubs, information, collection, formula, columns)
        if not len(sums):
            _add_best_matches(bounds, tables[block], collection, rows, size_starts)

    unit = _byte_value(lubs, measure) * (1 + _LEAN)
    # A request much longer than a resource leaves most of its best matches unpaired.
    short = len(lubs.request) // 2 if one_to_one and not len(columns) else 0
    shorter_rows = collection.size_starts[place_of(collection.sizes, short + 1)]
    if 4 * collection.starts[shorter_rows] < len(collection.columns):
        short = 0  # too few to repay the pass over the columns
    peaks = _column_peaks(tables[: len(tables) if short or (len(factors) and factors[0, 1]) else 0])
    for group in range(len(collection.sizes)):
        size, first = collection.sizes[group], size_starts[group]
        own = bounds[first : size_starts[group + 1]]
        for index in range(len(own) if size <= short else 0):
            own[index] = min(own[index], _backward_bytes(peaks, collection, nth(rows, first + index)))
        forward, overlap = np.float32(factors[group, 0] * unit), np.float32(factors[group, 2] * unit)
        for index in range(len(own)):
            own[index] = forward * own[index] / (np.float32(1) - overlap * own[index])
        for index in range(len(own) if factors[group, 1] else 0):
            own[index] += (
                factors[group, 1] * unit * _backward_bytes(peaks, collection, nth(rows, first + index))
            )
    return Scan(bounds, tables, unit)
