"""Exact similarities, and close limits on a resource's score without solving its assignment."""

import numpy as np

from wosr_kg.scoring import measures
from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids, Offsets
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.compiled import helper, kernel, place_of, signed, unsigned
from wosr_kg.scoring.measures import Measure
from wosr_kg.scoring.scores import Formula
from wosr_kg.scoring.walks import Lubs

_similarity = helper(measures.similarity)
_PRECISION = 10.0**DECIMALS
_SAME_SUM = 1e-13  # two sums this close differ only by the order of their terms


@helper
def _fill(matrix: Floats, line: int, concept: int, lubs: Lubs, information: Floats, measure: Measure) -> None:
    """Set one line of `matrix` to the similarities of `concept` and the request."""
    group, own = np.uint32(lubs.group[concept]), information[concept]
    for place in range(len(lubs.request)):
        asked = np.uint32(lubs.request[place])
        lub = lubs.information[group, place]
        matrix[line, place] = _similarity(measure, lub, information[asked], own, asked == concept)


@kernel
def similarities(lubs: Lubs, information: Floats, measure: Measure, concepts: Ids) -> Floats:
    """A line for each of `concepts`, and a column for each concept of the request."""
    matrix = np.empty((len(concepts), len(lubs.request)))
    for line in range(len(concepts)):
        _fill(matrix, unsigned(line), concepts[line], lubs, information, measure)
    return matrix


@helper
def _pairing_limits(
    cells: Floats, choosers: int, options: int, down: int, across: int, space: Floats
) -> tuple[float, float, float]:
    """Let each concept of one side choose its best match. Gives the sum of those, and a lower
    and an upper limit on the best one-to-one sum.

    Where several choose the same option, the one that would lose most keeps it. The others can
    do no better than their second choice, and can at least have the best option that is free.
    """
    regret, keeper, choice = 0, options, 2 * options  # three arrays within `space`
    for option in range(options):
        space[regret + option] = -1.0
    best_sum = upper = 0.0
    for chooser in range(choosers):
        best, second, chosen = 0.0, 0.0, 0
        for option in range(options):
            value = cells[unsigned(chooser * down + option * across)]
            second = max(second, min(best, value))
            chosen = option if value > best else chosen
            best = max(best, value)
        best_sum += best
        upper += second
        space[choice + chooser] = chosen if best else -1
        if best and best - second > space[regret + chosen]:
            upper += best - second - max(space[regret + chosen], 0.0)
            space[regret + chosen], space[keeper + chosen] = best - second, chooser

    lower = 0.0
    for chooser in range(choosers):
        chosen = int(space[choice + chooser])
        if chosen >= 0 and space[keeper + chosen] == chooser:
            lower += cells[chooser * down + chosen * across]
        elif chosen >= 0:
            best = 0.0
            for option in range(options):
                value = cells[unsigned(chooser * down + option * across)]
                if value > best and space[unsigned(regret + option)] < 0:
                    best, chosen = value, option
            lower += best
            space[regret + chosen] = 0.0
    return best_sum, lower, upper


@helper
def workspace(lubs: Lubs, collection: Collection) -> tuple[Floats, Floats]:
    """Room for `bracket`, made once for all rows."""
    longest = collection.sizes[-1] if len(collection.sizes) else 0
    return np.empty((longest, len(lubs.request))), np.empty(3 * max(longest, len(lubs.request)))


@helper
def rounded(score: float) -> float:
    return float(np.rint(score * _PRECISION) / _PRECISION)


@helper
def _score(forward: float, backward: float, size: int, collection: Collection, formula: Formula) -> float:
    index = place_of(collection.sizes, size)
    factors = formula.factors
    return rounded(
        (factors[index, 0] * forward + factors[index, 1] * backward) / (1 - factors[index, 2] * forward)
    )


@helper
def bracket(
    row: int,
    lubs: Lubs,
    information: Floats,
    collection: Collection,
    formula: Formula,
    room: tuple[Floats, Floats],
) -> tuple[float, float]:
    """The least and the most that a row can score. They are equal unless an assignment must be solved."""
    matrix, space = room
    first, asked = collection.starts[row], len(lubs.request)
    size = collection.starts[row + 1] - first
    for line in range(size):
        concept = collection.concept[collection.columns[first + line]]
        _fill(matrix, unsigned(line), concept, lubs, information, formula.measure)

    cells = matrix.reshape(matrix.size)
    forward = backward = lower = 0.0
    upper = np.inf
    for turn in range(2):  # the smaller side chooses first: it has fewer clashes, and often settles it
        by_request = (asked <= size) != turn
        shape = (asked, size, 1, asked) if by_request else (size, asked, asked, 1)
        best_sum, least, most = _pairing_limits(cells, shape[0], shape[1], shape[2], shape[3], space)
        forward, backward = (best_sum, backward) if by_request else (forward, best_sum)
        lower, upper = max(lower, least), min(upper, most)
        if formula.one_to_one and upper - lower <= _SAME_SUM * upper:
            upper = lower
            break
    if not formula.one_to_one:
        lower = upper = forward
    return _score(lower, backward, size, collection, formula), _score(
        upper, backward, size, collection, formula
    )


@kernel
def bracket_rows(
    lubs: Lubs, information: Floats, collection: Collection, formula: Formula, rows: Ids
) -> tuple[Floats, Floats]:
    room = workspace(lubs, collection)
    lower, upper = np.empty(len(rows)), np.empty(len(rows))
    for index in range(len(rows)):
        lower[index], upper[index] = bracket(
            signed(rows[index]), lubs, information, collection, formula, room
        )
    return lower, upper


@kernel
def stacked_similarities(
    lubs: Lubs, information: Floats, collection: Collection, measure: Measure, rows: Ids
) -> tuple[Floats, Offsets]:
    """The matrices of `rows`, one below the other, and where each starts."""
    starts = np.zeros(len(rows) + 1, np.int64)
    for index, row in enumerate(rows):
        starts[index + 1] = starts[index] + collection.starts[row + 1] - collection.starts[row]
    matrix = np.empty((starts[-1], len(lubs.request)))
    for index, row in enumerate(rows):
        for line in range(starts[index], starts[index + 1]):
            concept = collection.concept[collection.columns[collection.starts[row] + line - starts[index]]]
            _fill(matrix, unsigned(line), concept, lubs, information, measure)
    return matrix, starts


@kernel
def paired_scores(
    matrix: Floats, starts: Offsets, lines: Offsets, places: Offsets, collection: Collection, formula: Formula
) -> Floats:
    """The score of each stacked matrix, from its assignment. The assignments stand end to end."""
    scores = np.empty(len(starts) - 1)
    pair = 0
    for index in range(len(scores)):
        size, paired = starts[index + 1] - starts[index], 0.0
        for _ in range(min(size, matrix.shape[1])):
            paired += matrix[starts[index] + lines[pair], places[pair]]
            pair += 1
        scores[index] = _score(paired, 0.0, size, collection, formula)
    return scores
