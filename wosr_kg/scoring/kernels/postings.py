"""The rows that are annotated near a request, by the bound of pruning.py, without a look at the others."""

from typing import NamedTuple

import numpy as np

from wosr_kg.scoring.arrays import Floats, Ids, Mask, Offsets
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.hierarchy import Hierarchy, Weights
from wosr_kg.scoring.kernels import lanes
from wosr_kg.scoring.kernels.brackets import Formula
from wosr_kg.scoring.kernels.compiled import helper, kernel, signed, unsigned
from wosr_kg.scoring.kernels.lanes import LANES, Bytes
from wosr_kg.scoring.kernels.walks import climb
from wosr_kg.scoring.measures import similarity
from wosr_kg.scoring.pruning import combined, gain, information_limit

LONGEST_REQUEST = 64  # a byte is too coarse for the sum of more gains
_COST_OF_A_STEP = 8  # down the hierarchy, in annotations added
_SLACK = 1e-8  # more than scores are rounded by


class Postings(NamedTuple):
    """Concepts are laid out breadth first, so that a walk down a branch reads memory in order."""

    spot: Ids  # of each concept; all with no annotation at or below them share the last
    information: Floats  # of each spot
    starts: Offsets  # the rows that spot s annotates are rows[starts[s]:starts[s + 1]], ascending
    rows: Ids
    child_starts: Offsets  # likewise, the spots of its children
    children: Ids


class Gains(NamedTuple):
    """The sum of each row's gains above a level."""

    sums: Bytes  # [row // LANES, row % LANES], in units, rounded up; 255 stands for any more
    unit: float  # 0 if there was too much to add up
    granted: float  # what a row's sum of importance · similarity may be without them
    work: int  # about how many annotations were added


@kernel
def find_postings(part: Hierarchy, information: Floats, collection: Collection, top: int) -> Postings:
    """`part` is that of the hierarchy which is above any annotation."""
    concepts = len(part.depth)
    starts, edges = _invert(
        np.arange(len(part.edge_child) + 1), part.edge_parent, np.arange(concepts, dtype=np.int32), concepts
    )
    spot, order = np.full(concepts, concepts, np.int32), np.empty(concepts, np.int32)
    own, child_starts, children = (
        np.zeros(concepts + 1),
        np.zeros(concepts + 2, np.int64),
        np.empty_like(edges),
    )
    spot[top], order[0], placed, linked = 0, top, 1, 0
    for place in range(concepts + 1):
        if place < placed:
            own[place] = information[order[place]]
            for edge in edges[starts[order[place]] : starts[order[place] + 1]]:
                child = part.edge_child[edge]
                if spot[child] == concepts:
                    spot[child], order[placed], placed = placed, child, placed + 1
                children[linked], linked = spot[child], linked + 1
        child_starts[place + 1] = linked
    spots = np.empty_like(collection.concept)
    for column, concept in enumerate(collection.concept):
        spots[column] = spot[concept]
    starts, rows = _invert(collection.starts, collection.columns, spots, concepts + 1)
    return Postings(spot, own, starts, rows, child_starts, children)


@helper
def _invert(starts: Offsets, members: Ids, names: Ids, count: int) -> tuple[Offsets, Ids]:
    """From the members of each set, to the sets of each member, where member i is known as names[i]."""
    ends = np.zeros(count + 2, np.int64)
    for member in members:
        ends[names[member] + 2] += 1
    for name in range(count):
        ends[name + 2] += ends[name + 1]
    sets = np.empty(len(members), np.int32)
    for own in range(len(starts) - 1):
        for entry in range(starts[own], starts[own + 1]):
            name = unsigned(names[members[entry]] + 1)
            sets[ends[name]] = own
            ends[name] += 1
    return ends[:-1], sets


@helper
def _by_falling_rank(concepts: Ids, rank: Ids) -> None:
    """An insertion sort, since a climb finds them nearly in that order."""
    for index in range(1, len(concepts)):
        while index and rank[concepts[index - 1]] < rank[concepts[index]]:
            concepts[index - 1], concepts[index] = concepts[index], concepts[index - 1]
            index -= 1


@helper
def _find_near(
    hierarchy: Hierarchy,
    weights: Weights,
    postings: Postings,
    formula: Formula,
    request: Ids,
    level: float,
    unit: float,
    most: int,
) -> tuple[Ids, Bytes, int]:
    """The spots that have a gain, the gain of every spot, and what is left of `most` annotations.

    It walks down from each upper bound of each request concept, the most specific first. So the bound from
    which it first meets a concept is their lub.
    """
    information, measure, spots = postings.information, formula.measure, len(postings.information)
    climbed, met, gains = np.zeros(spots, np.uint8), np.zeros(spots, np.uint8), np.zeros(spots, np.uint8)
    bounds, queue, near = np.empty(spots, np.int32), np.empty(spots + 1, np.int32), np.empty(spots, np.int32)
    found = 0
    for place, asked in enumerate(request):
        above = bounds[: climb(hierarchy, asked, climbed, place + 1, bounds, signed(0))]
        _by_falling_rank(above, weights.rank)
        itself, own, share = (
            postings.spot[asked],
            weights.information[asked],
            formula.importance[place] / unit,
        )
        for bound in above:
            lub, start = weights.information[bound], postings.spot[bound]
            limit = information_limit(measure, level, lub, own) + _SLACK
            queue[0], met[start], done, queued = start, place + 1, 0, signed(lub < limit or bound == asked)
            while done < queued and most > 0:
                spot, done = np.uint32(queue[unsigned(done)]), done + 1
                alike = similarity(measure, lub, own, information[spot], spot == itself)
                units, annotations = (
                    np.ceil(gain(alike, level, share)),
                    postings.starts[spot + 1] - postings.starts[spot],
                )
                near[unsigned(found)], is_new = spot, (units > 0) & (annotations > 0) & (gains[spot] == 0)
                found, most = found + signed(is_new), most - annotations * is_new - _COST_OF_A_STEP
                gains[spot] = min(combined(np.float64(gains[spot]), units, formula.one_to_one), 255.0)
                for edge in range(
                    unsigned(postings.child_starts[spot]), unsigned(postings.child_starts[spot + 1])
                ):
                    child = queue[unsigned(queued)] = np.uint32(postings.children[edge])
                    queued += signed((met[child] != place + 1) & (information[child] < limit))
                    met[child] = place + 1
    return near[:found], gains, most


@helper
def _add_up(sums: Bytes, near: Ids, gains: Bytes, postings: Postings, blocks: int) -> None:
    """Each list is cut in equal parts. Like parts cover about the same rows, whose sums stay in cache."""
    rows = postings.rows
    for block in range(blocks):
        for spot in near:
            first, end = postings.starts[unsigned(spot)], postings.starts[unsigned(spot + 1)]
            own = np.uint32(gains[unsigned(spot)])
            for entry in range(
                unsigned(first + (end - first) * block // blocks),
                unsigned(first + (end - first) * (block + 1) // blocks),
            ):
                row = np.uint32(rows[entry])
                sums[row] = min(sums[row] + own, np.uint32(255))


@kernel
def add_gains(
    hierarchy: Hierarchy,
    weights: Weights,
    postings: Postings,
    formula: Formula,
    request: Ids,
    rows: int,
    allowed: Mask,
    level: float,
) -> Gains:
    """`allowed` masks rows, unless it is empty. It gives up if a scan of all would be sooner done."""
    granted = greatest = 0.0
    for place, asked in enumerate(request):
        own = weights.information[asked]
        granted += level * formula.importance[place]
        greatest += gain(similarity(formula.measure, own, own, own, True), level, formula.importance[place])
    unit = max(greatest, _SLACK) / 250
    most = len(postings.rows) // 2 + _COST_OF_A_STEP * len(postings.children) // 4
    near, gains, spare = _find_near(hierarchy, weights, postings, formula, request, level, unit, most)
    table = np.zeros(((rows + LANES - 1) // LANES, LANES), np.uint8)
    if spare <= 0:
        return Gains(table, 0.0, granted, most)
    sums = table.ravel()
    _add_up(sums, near, gains, postings, max(min(rows >> 19, (most - spare) // (64 * len(near) + 1)), 1))
    for row in range(len(allowed)):
        sums[row] *= allowed[row]
    return Gains(table, unit, granted, most - spare)


@helper
def _list_rows(sums: Bytes, first: int, end: int, least: int, rows: Ids, count: int) -> int:
    """Add those from `first` to `end` whose sum is at least `least`, while there is room."""
    floor = lanes.filled(least - 1)
    for line in range(first // LANES, (end + LANES - 1) // LANES):
        marks = lanes.above(lanes.load(sums, line), floor)
        while marks:
            row = line * LANES + lanes.first_mark(marks)
            if first <= row < end and count < len(rows):
                rows[count], count = row, count + 1
            marks &= marks - 1
    return count


@kernel
def leading_rows(gains: Gains, wanted: int) -> Ids:
    """About that many rows with the greatest sums."""
    sums, peaks = gains.sums, np.zeros(256, np.int64)
    step = max(min(len(sums) // (8 * wanted), 64), 1)
    for first in range(0, len(sums), step):
        peak = lanes.filled(0)
        for line in range(first, min(first + step, len(sums))):
            peak = lanes.greater(peak, lanes.load(sums, line))
        peaks[lanes.greatest(peak)] += 1
    least, reached = signed(255), peaks[255]
    while least > 1 and reached < wanted:
        least -= 1
        reached += peaks[least]
    rows = np.empty(4 * wanted, np.int32)
    return rows[: _list_rows(sums, signed(0), sums.size, least, rows, signed(0))]


@kernel
def rows_reaching(gains: Gains, factors: Floats, collection: Collection, bar: float) -> Ids:
    """Every row with enough gains to score `bar`, ascending. What was granted must not be enough alone."""
    rows, count = np.empty(len(collection.row), np.int32), signed(0)
    for index in range(len(collection.sizes)):
        needed = (bar - _SLACK) / (factors[index, 0] + bar * factors[index, 2]) - gains.granted
        least = signed(min(max(np.ceil(needed / gains.unit - _SLACK), 1.0), 255.0))
        first, end = collection.size_starts[index], collection.size_starts[index + 1]
        count = _list_rows(gains.sums, first, end, least, rows, count)
    return rows[:count]
