"""Exact similarities, and limits on a resource's score that mostly meet without the Hungarian method."""

from typing import NamedTuple

import numpy as np

from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids, Offsets
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.kernels.compiled import helper, kernel, place_of, signed, unsigned
from wosr_kg.scoring.kernels.walks import Lubs
from wosr_kg.scoring.measures import Measure, similarity

_PRECISION = 10.0**DECIMALS
_LEAST_RAISE = 1e-14  # of a price, so that of two equal options the free one is taken
_SAME_SUM = 1e-13  # two sums this close differ only by the order of their terms
_BIDS_EACH = 4
_CELLS_KEPT = 1 << 16


class Formula(NamedTuple):
    """A `PairingScore` as compiled code reads it, for one request."""

    measure: Measure
    importance: Floats  # of each request concept: at most 1
    factors: Floats  # forward, backward and overlap, for each size of resource
    one_to_one: bool


class Brackets(NamedTuple):
    """The least and the most that some rows can score."""

    rows: Ids
    lower: Floats
    upper: Floats
    starts: Offsets  # where the limits differ, the row's first line in `matrices`, or -1 if there was no room
    matrices: Floats  # [annotation, place in the request]: importance · similarity


class Auction(NamedTuple):
    """Room to work in."""

    prices: Floats  # of each option
    holder: Ids  # of each option, or -1
    waiting: Ids  # bidders that hold none


@helper
def _fill(matrix: Floats, line: int, concept: int, lubs: Lubs, information: Floats, measure: Measure) -> None:
    """Set one line of `matrix` to the similarities of `concept` and the request."""
    group, own = np.uint32(lubs.group[concept]), information[concept]
    for place in range(unsigned(len(lubs.request))):
        same = lubs.request[place] == concept
        matrix[line, place] = similarity(measure, lubs.information[group, place], lubs.own[place], own, same)


@kernel
def similarities(lubs: Lubs, information: Floats, measure: Measure, concepts: Ids) -> Floats:
    """A line for each of `concepts`, and a column for each concept of the request."""
    matrix = np.empty((len(concepts), len(lubs.request)))
    for line in range(len(concepts)):
        _fill(matrix, unsigned(line), concepts[line], lubs, information, measure)
    return matrix


@helper
def _choice(values: Floats, bidder: int, prices: Floats) -> tuple[int, float, float]:
    """The option that is worth most to a bidder at its price, that worth, and the worth of the next."""
    chosen, best, second = 0, -1.0, 0.0
    for option in range(unsigned(values.shape[1])):
        worth = values[unsigned(bidder), option] - prices[option]
        second = max(second, min(worth, best))
        chosen = signed(option) if worth > best else chosen
        best = max(worth, best)
    return chosen, best, second


@helper
def _pairing_limits(values: Floats, auction: Auction) -> tuple[float, float]:
    """Limits on the best one-to-one sum of a matrix with a line for each bidder, and no fewer options.

    A bidder takes the option that is worth most to it, and raises the price until its next choice is as good
    (Bertsekas, 1988). If all hold one after a few bids each, that is the best pairing. If not, the prices
    bound the sum from above, and giving the others what is free bounds it from below.
    """
    (bidders, options), (prices, holder, waiting) = values.shape, auction
    for option in range(options):
        prices[option], holder[option] = 0.0, -1
    for bidder in range(bidders):
        waiting[bidder] = bidder
    left, turn = bidders, 0
    for _ in range(_BIDS_EACH * bidders):
        chosen, best, second = _choice(values, signed(waiting[turn]), prices)
        prices[chosen] += best - second + _LEAST_RAISE
        waiting[turn], holder[chosen] = holder[chosen], waiting[turn]
        if waiting[turn] < 0:
            left -= 1
            waiting[turn] = waiting[left]
            if not left:
                break
        turn = turn + 1 if turn + 1 < left else 0

    lower = 0.0
    for option in range(options):
        lower += values[holder[option], option] if holder[option] >= 0 else 0.0
    upper = lower + _SAME_SUM * left * (1 + lower)
    for index in range(left):
        upper += _choice(values, signed(waiting[index]), prices)[1] + _LEAST_RAISE * bidders
    for option in range(options if left else 0):
        prices[option] = np.inf if holder[option] >= 0 else 0.0
    for index in range(left):
        chosen, best, _ = _choice(values, signed(waiting[index]), prices)
        lower, prices[chosen] = lower + best, np.inf
    return lower, upper


@helper
def _best_matches(values: Floats) -> float:
    total = 0.0
    for line in range(values.shape[0]):
        best = 0.0
        for option in range(values.shape[1]):
            best = max(best, values[line, option])
        total += best
    return total


@helper
def rounded(score: float) -> float:
    return float(np.rint(score * _PRECISION) / _PRECISION)


@helper
def score_of(forward: float, backward: float, size: int, collection: Collection, formula: Formula) -> float:
    index = place_of(collection.sizes, size)
    factors = formula.factors
    return rounded(
        (factors[index, 0] * forward + factors[index, 1] * backward) / (1 - factors[index, 2] * forward)
    )


@helper
def empty_brackets(count: int, lubs: Lubs, collection: Collection) -> tuple[Brackets, Auction]:
    """The matrices have room for some to be kept, and then for one more to work in."""
    longest, asked = collection.sizes[-1] if len(collection.sizes) else 0, len(lubs.request)
    matrices = np.empty((min(_CELLS_KEPT // asked, count * longest) + 2 * longest, asked))
    rows, starts, most = np.empty(count, np.int32), np.empty(count, np.int64), max(longest, asked)
    auction = Auction(np.empty(most), np.empty(most, np.int32), np.empty(most, np.int32))
    return Brackets(rows, np.empty(count), np.empty(count), starts, matrices), auction


@helper
def first_of(count: int, brackets: Brackets) -> Brackets:
    rows, lower, upper, starts, matrices = brackets
    return Brackets(rows[:count], lower[:count], upper[:count], starts[:count], matrices)


@helper
def bracket(
    row: int,
    into: Brackets,
    index: int,
    line: int,
    auction: Auction,
    lubs: Lubs,
    information: Floats,
    collection: Collection,
    formula: Formula,
) -> int:
    """Put a row's limits at `index` and its matrix at `line`. It gives the line for the next matrix."""
    first, size = collection.starts[row], collection.starts[row + 1] - collection.starts[row]
    matrix = into.matrices[line : line + size]
    for own in range(size):
        concept = collection.concept[collection.columns[first + own]]
        _fill(matrix, unsigned(own), concept, lubs, information, formula.measure)
        for place in range(unsigned(len(lubs.request))):
            matrix[unsigned(own), place] *= formula.importance[place]

    if not formula.one_to_one:
        lower = upper = _best_matches(matrix.T)
    elif size < len(lubs.request):
        lower, upper = _pairing_limits(matrix, auction)
    else:
        lower, upper = _pairing_limits(matrix.T, auction)
    backward = _best_matches(matrix) if formula.factors[0, 1] else 0.0
    into.rows[index] = row
    into.lower[index] = score_of(lower, backward, size, collection, formula)
    into.upper[index] = score_of(upper, backward, size, collection, formula)
    kept = into.lower[index] != into.upper[index] and line + size + collection.sizes[-1] <= len(into.matrices)
    into.starts[index] = line if kept else -1
    return line + size if kept else line


@kernel
def bracket_rows(
    lubs: Lubs, information: Floats, collection: Collection, formula: Formula, rows: Ids
) -> Brackets:
    """The brackets of the first rows: as many as there is room to keep the matrices of."""
    brackets, auction = empty_brackets(len(rows), lubs, collection)
    count = line = signed(0)
    while count < len(rows) and line + 2 * collection.sizes[-1] <= len(brackets.matrices):
        line = bracket(
            signed(rows[count]), brackets, count, line, auction, lubs, information, collection, formula
        )
        count += 1
    return first_of(count, brackets)


@kernel
def paired_scores(
    matrices: Floats,
    starts: Offsets,
    sizes: Offsets,
    lines: Offsets,
    places: Offsets,
    collection: Collection,
    formula: Formula,
) -> Floats:
    """The score of each of some matrices, from its assignment. The assignments stand end to end."""
    scores, pair = np.empty(len(starts)), 0
    for index in range(len(scores)):
        paired = 0.0
        for _ in range(min(sizes[index], matrices.shape[1])):
            paired += matrices[starts[index] + lines[pair], places[pair]]
            pair += 1
        scores[index] = score_of(paired, 0.0, sizes[index], collection, formula)
    return scores
