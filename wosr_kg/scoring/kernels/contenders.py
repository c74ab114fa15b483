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
from wosr_kg.scoring.kernels.lanes import Bytes, prefetch
from wosr_kg.scoring.kernels.scan import Scan, bound_scores, nth, pairing_bound
from wosr_kg.scoring.kernels.walks import Lubs

_CHUNK = 64
_MOST_WAITING = 64
_WIDENING = 8  # each stage takes so many times the rows of the one before
_MOST_WANTED = 16  # for each hit; the next stage takes all
_AHEAD = 6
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
def _promising(bounds: Singles, peaks: Singles, wanted: int, least: float) -> float:
    """The bound that `wanted` rows reach, or 0 if fewer are above `least`."""
    best, reached = [(0.0, 0)], max(least, 0.0)
    for chunk in range(len(peaks) - 1, -1, -1):  # the longest rows first: they tend to score highest
        if peaks[chunk] > reached:
            for row in range(chunk * _CHUNK, min(chunk * _CHUNK + _CHUNK, len(bounds))):
                if bounds[unsigned(row)] > reached:
                    _offer(best, wanted, (np.float64(bounds[row]), 0))
                    reached = max(reached, best[0][0])
    return best[0][0]


@borrowing_helper
def _list_between(bounds: Singles, peaks: Singles, low: float, high: float, into: Ids) -> int:
    count = 0
    for chunk in range(len(peaks)):
        if peaks[chunk] >= low:
            for index in range(chunk * _CHUNK, min(chunk * _CHUNK + _CHUNK, len(bounds))):
                if low <= np.float64(bounds[unsigned(index)]) < high:
                    into[count], count = index, count + 1
    return count


@borrowing_helper
def _send_for(stage: Ids, place: int, rows: Ids, collection: Collection) -> None:
    """Rows that lie far apart are mostly a wait for memory."""
    soon, later = stage[min(place + _AHEAD, len(stage) - 1)], stage[min(place + 2 * _AHEAD, len(stage) - 1)]
    prefetch(collection.starts, nth(rows, signed(later)))
    prefetch(collection.columns, collection.starts[nth(rows, signed(soon))])


@kernel
def find_contenders(
    lubs: Lubs,
    information: Floats,
    collection: Collection,
    formula: Formula,
    top: int,
    threshold: float,
    rows: Ids,
    sums: Singles,
) -> Brackets:
    """Those of `rows`, or of all if that is empty, that may be among the `top` above `threshold`.

    Rows are taken in stages, the greatest bounds first, so that each stage sets a bar for the next.
    `sums` are those that `bound_scores` takes.
    """
    scan = bound_scores(lubs, information, collection, formula, rows, sums)
    found, room = empty_brackets(len(scan.bounds), lubs, collection)
    lifts, peaks = np.empty(len(room.market.price), np.uint8), _chunk_peaks(scan.bounds)
    # Entries are (score, -resource), so that the greater one wins. No resource ties with the first bar.
    best, waiting, listed = [(threshold, 1)], [(0.0, 0)][:0], np.empty(len(scan.bounds), np.int32)
    bar, low, wanted = best[0], np.inf, 2 * top
    count = start = signed(0)
    while low > max(bar[0] - _STEP, 0.0):
        high, low = low, 0.0
        if wanted <= min(_MOST_WANTED * top, len(scan.bounds)):
            low = _promising(scan.bounds, peaks, wanted, bar[0] - _STEP)
        length = _list_between(scan.bounds, peaks, max(low, bar[0] - _STEP, _STEP / 4), high, listed)
        stage = listed[:length]
        for place, index in enumerate(stage):
            _send_for(stage, place, rows, collection)
            row, bound = nth(rows, signed(index)), np.float64(scan.bounds[index])
            if bound >= bar[0] - _STEP:
                most = _closer_bound(row, bound, scan, lifts, collection, formula)
                if most >= bar[0]:
                    heapq.heappush(waiting, (-most, row))
            while len(waiting) and (len(waiting) > _MOST_WAITING or place == len(stage) - 1):
                negated, row = heapq.heappop(waiting)
                tie = -signed(collection.resource[row])
                if (-negated, tie) < bar:
                    continue
                following = bracket(row, found, count, start, room, lubs, information, collection, formula)
                if (found.upper[count], tie) > bar:
                    _offer(best, top, (found.lower[count], tie))
                    bar = best[0] if len(best) == top and best[0] > bar else bar
                    count, start = count + 1, following
        wanted *= _WIDENING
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
        rows[kept], starts[kept] = rows[index], starts[index]
        lower[kept], upper[kept] = lower[index], upper[index]
        kept += signed((upper[index], -signed(collection.resource[rows[index]])) >= bar)
    return first_of(kept, found)
