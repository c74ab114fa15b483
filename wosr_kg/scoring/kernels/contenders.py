"""From a bound on every row to the few rows that may be in the answer."""

import heapq

import numpy as np

from wosr_kg.scoring.arrays import Floats, Mask, Singles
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
from wosr_kg.scoring.kernels.compiled import helper, kernel, signed, unsigned
from wosr_kg.scoring.kernels.scan import bound_scores, pairing_bound
from wosr_kg.scoring.kernels.walks import Lubs

_CHUNK = 64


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
    allowed: Mask,
) -> Brackets:
    """Every row that may be among the `top` above `threshold`. `allowed` masks rows, unless it is empty.

    The most promising rows are bracketed first. Their lower limits set a bar that few others reach.
    """
    bounds, tables, unit = bound_scores(lubs, information, collection, formula)
    for row in range(len(allowed)):
        bounds[row] *= allowed[row]
    found, auction = empty_brackets(len(bounds), lubs, collection)
    lifts, peaks = np.empty(len(auction.prices), np.uint8), _chunk_peaks(bounds)
    split = _promising(bounds, peaks, top) if top < len(bounds) else 0.0
    # Entries are (score, -resource), so that the greater one wins. No resource ties with the first bar.
    best = [(threshold, 1)]
    bar = best[0]
    count = line = signed(0)
    for low, high in ((split, np.inf), (0.0, split)):
        for chunk in range(len(peaks)):
            if peaks[chunk] < low or rounded(np.float64(peaks[chunk])) < bar[0]:
                continue
            for row in range(chunk * _CHUNK, min(chunk * _CHUNK + _CHUNK, len(bounds))):
                bound = np.float64(bounds[unsigned(row)])
                if bound < max(low, bar[0] - 1e-9) or bound >= high or not bound:
                    continue
                tie, size = (
                    -signed(collection.resource[row]),
                    collection.starts[row + 1] - collection.starts[row],
                )
                most = 1.0 if formula.measure.at_most_one else np.inf
                if formula.one_to_one and (most, tie) > bar:
                    most = score_of(
                        pairing_bound(tables, collection, row, lifts) * unit, 0.0, size, collection, formula
                    )
                if (most, tie) < bar:
                    continue
                following = bracket(row, found, count, line, auction, lubs, information, collection, formula)
                if (found.upper[count], tie) > bar:
                    _offer(best, top, (found.lower[count], tie))
                    bar = best[0] if len(best) == top and best[0] > bar else bar
                    count, line = count + 1, following
    return _reaching(bar, first_of(count, found), collection)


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
