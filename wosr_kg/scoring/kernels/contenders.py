"""From a bound on every row to the few rows that may be in the answer."""

import heapq

import numpy as np

from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids, Singles
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.kernels.brackets import (
    Brackets,
    Formula,
    bracket,
    empty_brackets,
    first_of,
    rounded,
    score_of,
)
from wosr_kg.scoring.kernels.compiled import borrowing_helper, helper, kernel, signed, unsigned
from wosr_kg.scoring.kernels.lanes import Bytes
from wosr_kg.scoring.kernels.scan import Scan, bound_scores, nth, pairing_bound
from wosr_kg.scoring.kernels.walks import Lubs

_CHUNK = 64
_MOST_WAITING = 256
_STEP = 10.0**-DECIMALS


@helper
def _chunk_peaks(bounds: Singles) -> Singles:
    """The greatest bound in each chunk. Floats that are not negative order as integers, which vectorise."""
    bits = bounds.view(np.int32)
    peaks = np.zeros((len(bits) + _CHUNK - 1) // _CHUNK, np.int32)
    for chunk in range(len(peaks)):
        peak = np.int32(0)
        for row in range(chunk * _CHUNK, min(chunk * _CHUNK + _CHUNK, len(bits))):
            peak = max(peak, bits[unsigned(row)])
        peaks[chunk] = peak
    return peaks.view(np.float32)


@helper
def _offer(best: list[tuple[float, int]], top: int, entry: tuple[float, int]) -> None:
    """Keep the `top` greatest entries in a heap whose first is the least."""
    if len(best) < top:
        heapq.heappush(best, entry)
    elif entry > best[0]:
        heapq.heapreplace(best, entry)


@helper
def _promising(bounds: Singles, peaks: Singles, top: int) -> float:
    """The `top`th greatest bound."""
    best = [(0.0, 0)]
    for chunk in range(len(peaks) - 1, -1, -1):  # the longest rows first: they tend to score highest
        if len(best) < top or peaks[chunk] > best[0][0]:
            for row in range(chunk * _CHUNK, min(chunk * _CHUNK + _CHUNK, len(bounds))):
                if len(best) < top or bounds[row] > best[0][0]:
                    _offer(best, top, (np.float64(bounds[row]), 0))
    return best[0][0]


@kernel
def find_contenders(
    lubs: Lubs,
    information: Floats,
    collection: Collection,
    formula: Formula,
    top: int,
    threshold: float,
    rows: Ids,
) -> Brackets:
    """Those of `rows`, or of all if that is empty, that may be among the `top` above `threshold`.

    Rows are bracketed in the order of their bounds, so the first few set a bar that few others reach.
    """
    scan = bound_scores(lubs, information, collection, formula, rows)
    found, room = empty_brackets(len(scan.bounds), lubs, collection)
    lifts, peaks = np.empty(len(room.market.price), np.uint8), _chunk_peaks(scan.bounds)
    split = _promising(scan.bounds, peaks, 2 * top) if 2 * top < len(scan.bounds) else 0.0
    # Entries are (score, -resource), so that the greater one wins. No resource ties with the first bar.
    best, waiting = [(threshold, 1)], [(0.0, 0)][:0]
    bar = best[0]
    count = start = signed(0)
    for low, high in ((split, np.inf), (0.0, split)):
        for chunk in range(len(peaks)):
            if peaks[chunk] >= max(low, bar[0] - _STEP):
                for index in range(chunk * _CHUNK, min(chunk * _CHUNK + _CHUNK, len(scan.bounds))):
                    bound = np.float64(scan.bounds[unsigned(index)])
                    if max(low, bar[0] - _STEP, _STEP / 4) <= bound < high:
                        row = nth(rows, index)
                        most = _closer_bound(row, bound, scan, lifts, collection, formula)
                        if (most, -signed(collection.resource[row])) > bar:
                            heapq.heappush(waiting, (-most, row))
            while len(waiting) and (len(waiting) > _MOST_WAITING or chunk == len(peaks) - 1):
                negated, row = heapq.heappop(waiting)
                tie = -signed(collection.resource[row])
                if (-negated, tie) < bar:
                    continue
                following = bracket(row, found, count, start, room, lubs, information, collection, formula)
                if (found.upper[count], tie) > bar:
                    _offer(best, top, (found.lower[count], tie))
                    bar = best[0] if len(best) == top and best[0] > bar else bar
                    count, start = count + 1, following
    return _reaching(bar, first_of(count, found), collection)


@borrowing_helper
def _closer_bound(
    row: int, bound: float, scan: Scan, lifts: Bytes, collection: Collection, formula: Formula
) -> float:
    most = min(rounded(bound), 1.0 if formula.measure.at_most_one else np.inf)
    if not formula.one_to_one:
        return most
    paired = pairing_bound(scan.tables, collection, row, lifts) * scan.unit
    size = collection.starts[row + 1] - collection.starts[row]
    return min(most, score_of(paired, 0.0, size, collection, formula))


@helper
def _reaching(bar: tuple[float, int], found: Brackets, collection: Collection) -> Brackets:
    (rows, lower, upper, starts, _), kept = found, signed(0)
    for index in range(len(rows)):
        rows[kept], lower[kept], upper[kept], starts[kept] = (
            rows[index],
            lower[index],
            upper[index],
            starts[index],
        )
        kept += signed((upper[index], -signed(collection.resource[rows[index]])) >= bar)
    return first_of(kept, found)
