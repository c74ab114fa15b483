"""From a bound on every row to the few rows that may be in the answer."""

import heapq

import numpy as np

from wosr_kg.scoring.arrays import Floats, Ids, Mask, Singles
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.hierarchy import Hierarchy, Weights
from wosr_kg.scoring.kernels.brackets import Room, bracket, list_concepts, rounded, score_of, workspace
from wosr_kg.scoring.kernels.compiled import helper, kernel, signed, unsigned
from wosr_kg.scoring.kernels.scan import Bytes, Scan, bound_scores, pairing_bound
from wosr_kg.scoring.kernels.walks import Lubs, find_lubs
from wosr_kg.scoring.scores import Formula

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


@helper
def _narrow(
    row: int,
    bar: float,
    scan: Scan,
    leads: Bytes,
    lubs: Lubs,
    information: Floats,
    collection: Collection,
    formula: Formula,
    room: Room,
) -> tuple[float, float]:
    """A row's bracket, unless bytes alone show that it is below `bar`."""
    size = collection.starts[row + 1] - collection.starts[row]
    paired = score_of(
        pairing_bound(scan.tables, collection, row, leads) * scan.unit, 0.0, size, collection, formula
    )
    if formula.one_to_one and paired < bar:
        return 0.0, 0.0
    # Where many request concepts want the same few, third choices and the resource's side matter too.
    if size <= len(lubs.request) or formula.factors[0, 1] or paired < 0.98 * scan.bounds[row]:
        leads[0, :size] = 1
    listed = list_concepts(collection, row, leads[0], room[0])
    return bracket(size, listed, lubs, information, collection, formula, room)


@helper
def _contenders(
    scan: Scan,
    lubs: Lubs,
    information: Floats,
    collection: Collection,
    formula: Formula,
    top: int,
    threshold: float,
) -> tuple[Ids, Floats, Floats]:
    """Every row that may be among the `top` above `threshold`, with the least and the most it can score.

    The most promising rows are bracketed first. Their lower limits set a bar that few others reach.
    """
    bounds, room = scan.bounds, workspace(lubs, collection)
    leads = np.empty((2, len(room[0])), np.uint8)
    peaks = _chunk_peaks(bounds)
    split = _promising(bounds, peaks, top) if top < len(bounds) else 0.0
    # Entries are (score, -resource), so that the greater one wins. No resource ties with the first bar.
    best = [(threshold, 1)]
    bar = best[0]
    rows = np.empty(len(bounds), np.int32)
    lower, upper = np.empty(len(bounds)), np.empty(len(bounds))
    count = 0
    for low, high in ((split, np.inf), (0.0, split)):
        for chunk in range(len(peaks)):
            if peaks[chunk] < low or rounded(peaks[chunk]) < bar[0]:
                continue
            for row in range(chunk * _CHUNK, min(chunk * _CHUNK + _CHUNK, len(bounds))):
                bound = bounds[unsigned(row)]
                if bound < max(low, bar[0] - 1e-9) or bound >= high or not bound:
                    continue
                tie = -signed(collection.resource[row])
                if formula.measure.at_most_one and (1.0, tie) < bar:
                    continue
                least, most = _narrow(row, bar[0], scan, leads, lubs, information, collection, formula, room)
                if (most, tie) > bar:
                    rows[count], lower[count], upper[count] = row, least, most
                    count += 1
                    _offer(best, top, (least, tie))
                    if len(best) == top and best[0] > bar:
                        bar = best[0]

    kept = 0
    for index in range(count):
        rows[kept], lower[kept], upper[kept] = rows[index], lower[index], upper[index]
        kept += (upper[index], -signed(collection.resource[rows[index]])) >= bar
    return rows[:kept], lower[:kept], upper[:kept]


@kernel
def find_contenders(
    hierarchy: Hierarchy,
    weights: Weights,
    collection: Collection,
    formula: Formula,
    request: Ids,
    top: int,
    threshold: float,
    allowed: Mask,
) -> tuple[Lubs, Ids, Floats, Floats]:
    """From a request to its contenders in one call. `allowed` masks rows, unless it is empty."""
    lubs = find_lubs(hierarchy, weights, request)
    scan = bound_scores(lubs, weights.information, collection, formula)
    for row in range(len(allowed)):
        scan.bounds[row] *= allowed[row]
    rows, lower, upper = _contenders(scan, lubs, weights.information, collection, formula, top, threshold)
    return lubs, rows, lower, upper
