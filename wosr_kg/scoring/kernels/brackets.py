"""Exact similarities, and close limits on a resource's score without solving its assignment."""

import numpy as np
from numpy.typing import NDArray

from wosr_kg.scoring import measures
from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids, Offsets
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.kernels.compiled import helper, kernel, place_of, signed, unsigned
from wosr_kg.scoring.kernels.walks import Lubs
from wosr_kg.scoring.measures import Measure
from wosr_kg.scoring.scores import Formula

_similarity = helper(measures.similarity)
_PRECISION = 10.0**DECIMALS
_BEST, _SECOND, _CHOICE, _REGRET, _KEEPER = range(5)  # the lines of the space that a bracket works in
_SAME_SUM = 1e-13  # two sums this close differ only by the order of their terms

Room = tuple[Ids, Floats, Floats, Floats]


@helper
def _fill(matrix: Floats, line: int, concept: int, lubs: Lubs, information: Floats, measure: Measure) -> None:
    """Set one line of `matrix` to the similarities of `concept` and the request."""
    group, own = np.uint32(lubs.group[concept]), information[concept]
    for place in range(unsigned(len(lubs.request))):
        same = lubs.request[place] == concept
        matrix[line, place] = _similarity(measure, lubs.information[group, place], lubs.own[place], own, same)


@kernel
def similarities(lubs: Lubs, information: Floats, measure: Measure, concepts: Ids) -> Floats:
    """A line for each of `concepts`, and a column for each concept of the request."""
    matrix = np.empty((len(concepts), len(lubs.request)))
    for line in range(len(concepts)):
        _fill(matrix, unsigned(line), concepts[line], lubs, information, measure)
    return matrix


@helper
def _pairing_limits(matrix: Floats, options: int, choosers: int, space: Floats) -> tuple[float, float, float]:
    """Let each column of a matrix choose its best line. Gives the sum of those, and a lower and an
    upper limit on the best one-to-one sum.

    Where several choose the same line, the one that would lose most keeps it. The others can do
    no better than their second choice, and can at least have the best line that is free.
    """
    for chooser in range(unsigned(choosers)):
        space[_BEST, chooser] = space[_SECOND, chooser] = space[_CHOICE, chooser] = 0.0
    for option in range(unsigned(options)):
        space[_REGRET, option] = -1.0
        for chooser in range(unsigned(choosers)):  # no branches, so that it is vectorised
            value, best, second = matrix[option, chooser], space[_BEST, chooser], space[_SECOND, chooser]
            lesser = best if value > best else value
            space[_CHOICE, chooser] = max(space[_CHOICE, chooser], (value > best) * np.float64(option))
            space[_SECOND, chooser] = lesser if lesser > second else second
            space[_BEST, chooser] = value if value > best else best

    best_sum = upper = lower = 0.0
    for chooser in range(choosers):
        best, second, chosen = space[_BEST, chooser], space[_SECOND, chooser], int(space[_CHOICE, chooser])
        best_sum += best
        upper += second
        if best and best - second > space[_REGRET, chosen]:
            upper += best - second - max(space[_REGRET, chosen], 0.0)
            space[_REGRET, chosen], space[_KEEPER, chosen] = best - second, chooser

    for chooser in range(unsigned(choosers)):
        best, chosen = space[_BEST, chooser], int(space[_CHOICE, chooser])
        if best and space[_KEEPER, chosen] != chooser:
            best = 0.0
            for option in range(unsigned(options)):
                if matrix[option, chooser] > best and space[_REGRET, option] < 0:
                    best, chosen = matrix[option, chooser], signed(option)
            space[_REGRET, chosen] = 0.0
        lower += best
    return best_sum, lower, upper


@helper
def workspace(lubs: Lubs, collection: Collection) -> Room:
    """Room for `bracket`, made once for all rows."""
    longest, asked = collection.sizes[-1] if len(collection.sizes) else 0, len(lubs.request)
    space = np.empty((_KEEPER + 1, max(longest, asked)))
    return np.empty(longest, np.int32), np.empty((longest, asked)), np.empty((asked, longest)), space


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
def list_concepts(collection: Collection, row: int, wanted: NDArray[np.uint8], found: Ids) -> int:
    """Put the concepts of a row for which `wanted` is not 0 into `found`, and count them."""
    first, count = collection.starts[row], 0
    for line in range(collection.starts[row + 1] - first):
        found[count] = collection.concept[collection.columns[first + line]]
        count += wanted[line] > 0
    return count


@helper
def bracket(
    size: int,
    listed: int,
    lubs: Lubs,
    information: Floats,
    collection: Collection,
    formula: Formula,
    room: Room,
) -> tuple[float, float]:
    """The least and the most that a row can score. They are equal unless an assignment must be solved.

    The room lists all `size` concepts of the row, or at least each best and second best match.
    """
    concepts, matrix, transposed, space = room
    asked = len(lubs.request)
    for line in range(listed):
        _fill(matrix, unsigned(line), concepts[line], lubs, information, formula.measure)

    forward, lower, upper = _pairing_limits(matrix, listed, asked, space)
    backward = 0.0
    # The resource's side has more to say only if its concepts are too few to go round.
    crowded = upper - lower > _SAME_SUM * upper and listed == size
    if crowded if formula.one_to_one else formula.factors[0, 1]:
        for line in range(unsigned(size)):
            for place in range(unsigned(asked)):
                transposed[place, line] = matrix[line, place]
        backward, least, most = _pairing_limits(transposed, asked, size, space)
        lower, upper = max(lower, least), min(upper, most)
    if not formula.one_to_one:
        lower = upper = forward
    elif upper - lower <= _SAME_SUM * upper:
        upper = lower
    return score_of(lower, backward, size, collection, formula), score_of(
        upper, backward, size, collection, formula
    )


@kernel
def bracket_rows(
    lubs: Lubs, information: Floats, collection: Collection, formula: Formula, rows: Ids
) -> tuple[Floats, Floats]:
    room = workspace(lubs, collection)
    everything = np.ones(len(room[0]), np.uint8)
    lower, upper = np.empty(len(rows)), np.empty(len(rows))
    for index in range(len(rows)):
        size = list_concepts(collection, signed(rows[index]), everything, room[0])
        lower[index], upper[index] = bracket(size, size, lubs, information, collection, formula, room)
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
        scores[index] = score_of(paired, 0.0, size, collection, formula)
    return scores
