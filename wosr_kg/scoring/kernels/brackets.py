"""Exact similarities, and limits on a resource's score, which mostly meet."""

from typing import NamedTuple

import numpy as np

from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids, Offsets
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.kernels.compiled import borrowing_helper, helper, kernel, place_of, signed, unsigned
from wosr_kg.scoring.kernels.pairings import Market, Offers, best_matches, empty_market, pairing_limits
from wosr_kg.scoring.kernels.walks import Lubs
from wosr_kg.scoring.measures import Measure, similarity

_PRECISION = 10.0**DECIMALS
_CELLS_KEPT = 1 << 16


class Formula(NamedTuple):
    """A `PairingScore` as compiled code reads it, for one request."""

    measure: Measure
    importance: Floats  # of each request concept: at most 1
    factors: Floats  # forward, backward and overlap, for each size of resource
    one_to_one: bool


class Annotations(NamedTuple):
    """What a similarity needs of some concepts, side by side."""

    concept: Ids
    information: Floats
    group: Ids


class Room(NamedTuple):
    annotations: Annotations
    market: Market


class Brackets(NamedTuple):
    """The least and the most that some rows can score."""

    rows: Ids
    lower: Floats
    upper: Floats
    starts: Offsets  # where the limits differ, where its matrix starts in `cells`, or -1 if there was no room
    cells: Floats  # of matrices [place in the request, annotation] of importance · similarity


@helper
def _note(annotations: Annotations, line: int, concept: int, lubs: Lubs, information: Floats) -> None:
    annotations.concept[line], annotations.information[line] = concept, information[unsigned(concept)]
    annotations.group[line] = lubs.group[unsigned(concept)]


@helper
def _fill(
    cells: Floats, start: int, size: int, annotations: Annotations, lubs: Lubs, formula: Formula
) -> None:
    """From `start` on, importance · similarity of each request concept with each of `size` annotations."""
    concepts, information, groups = annotations
    for place in range(len(lubs.request)):
        asked, own, importance = lubs.request[place], lubs.own[place], formula.importance[place]
        first = start + place * size
        for line in range(size):  # gathered apart, so that the next loop is vectorised
            cells[unsigned(first + line)] = lubs.information[unsigned(groups[line]), place]
        for line in range(size):
            lub, same = cells[unsigned(first + line)], concepts[line] == asked
            cells[unsigned(first + line)] = importance * similarity(
                formula.measure, lub, own, information[line], same
            )


@helper
def _empty_annotations(size: int) -> Annotations:
    return Annotations(np.empty(size, np.int32), np.empty(size), np.empty(size, np.int32))


@kernel
def similarities(lubs: Lubs, information: Floats, measure: Measure, concepts: Ids) -> Floats:
    """A line for each concept of the request, and a column for each of `concepts`."""
    matrix, annotations = np.empty((len(lubs.request), len(concepts))), _empty_annotations(len(concepts))
    for line in range(len(concepts)):
        _note(annotations, line, signed(concepts[line]), lubs, information)
    alike = Formula(measure, np.ones(len(lubs.request)), matrix, False)
    _fill(matrix.ravel(), signed(0), len(concepts), annotations, lubs, alike)
    return matrix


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
def empty_brackets(count: int, lubs: Lubs, collection: Collection) -> tuple[Brackets, Room]:
    """There are cells for some matrices to be kept, and then for one more to work in."""
    longest, asked = collection.sizes[-1] if len(collection.sizes) else 0, len(lubs.request)
    cells = np.empty(min(_CELLS_KEPT, count * longest * asked) + 2 * longest * asked)
    rows, starts = np.empty(count, np.int32), np.empty(count, np.int64)
    room = Room(_empty_annotations(longest), empty_market(max(longest, asked)))
    return Brackets(rows, np.empty(count), np.empty(count), starts, cells), room


@helper
def first_of(count: int, brackets: Brackets) -> Brackets:
    rows, lower, upper, starts, cells = brackets
    return Brackets(rows[:count], lower[:count], upper[:count], starts[:count], cells)


@borrowing_helper
def bracket(
    row: int,
    into: Brackets,
    index: int,
    start: int,
    room: Room,
    lubs: Lubs,
    information: Floats,
    collection: Collection,
    formula: Formula,
) -> int:
    """Put a row's limits at `index` and its matrix at `start`. It gives the start for the next matrix."""
    first, asked = collection.starts[row], len(lubs.request)
    size = collection.starts[row + 1] - first
    for line in range(size):
        concept = collection.concept[unsigned(collection.columns[unsigned(first + line)])]
        _note(room.annotations, line, signed(concept), lubs, information)
    _fill(into.cells, start, size, room.annotations, lubs, formula)

    forward, backward = Offers(start, asked, size, size, 1), Offers(start, size, asked, 1, size)
    if formula.one_to_one:
        lower, upper = pairing_limits(into.cells, forward if asked <= size else backward, room.market)
    else:
        lower = upper = best_matches(into.cells, forward)
    from_the_row = best_matches(into.cells, backward) if formula.factors[0, 1] else 0.0
    into.rows[index] = row
    into.lower[index] = least = score_of(lower, from_the_row, size, collection, formula)
    into.upper[index] = most = least if upper == lower else score_of(upper, 0.0, size, collection, formula)
    kept = least != most and start + (size + collection.sizes[-1]) * asked <= len(into.cells)
    into.starts[index] = start if kept else -1
    return start + size * asked if kept else start


@kernel
def bracket_rows(
    lubs: Lubs, information: Floats, collection: Collection, formula: Formula, rows: Ids
) -> Brackets:
    """The brackets of the first rows: as many as there is room to keep the matrices of."""
    brackets, room = empty_brackets(len(rows), lubs, collection)
    count = start = signed(0)
    while count < len(rows) and start + 2 * collection.sizes[-1] * len(lubs.request) <= len(brackets.cells):
        start = bracket(
            signed(rows[count]), brackets, count, start, room, lubs, information, collection, formula
        )
        count += 1
    return first_of(count, brackets)
