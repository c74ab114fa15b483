"""Operations on sixteen numbers at once. A table is a C-contiguous array that is LANES wide.

Numba will not put loops this short into vector registers, so instructions.py gives it these operations.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wosr_kg.scoring.arrays import Ids, Singles

LANES = 16

Bytes = NDArray[np.uint8]


def load(table: Bytes, row: Any) -> Bytes:
    return np.array(table.reshape(-1, LANES)[row])


def store(table: Bytes, row: Any, lanes: Bytes) -> None:
    table.reshape(-1, LANES)[row] = lanes


def prefetch(numbers: NDArray[np.integer], place: int) -> None:
    """Say that a cell will soon be read."""


def filled(byte: int) -> Bytes:
    return np.full(LANES, byte, np.uint8)


def greater(first: Bytes, second: Bytes) -> Bytes:
    return np.maximum(first, second)


def lesser(first: Bytes, second: Bytes) -> Bytes:
    return np.minimum(first, second)


def excess(first: Bytes, second: Bytes) -> Bytes:
    """The first less the second, or 0."""
    return first - np.minimum(first, second)


def above(first: Bytes, second: Bytes) -> int:
    """A bit for each lane in which the first is the greater."""
    return int((first > second) @ (1 << np.arange(LANES)))


def first_mark(marks: int) -> int:
    """The lane of the lowest bit."""
    return (marks & -marks).bit_length() - 1


def greatest(lanes: Bytes) -> int:
    return int(lanes.max())


def total(lanes: Bytes) -> int:
    return int(lanes.sum())


def quotients(dividends: Singles, divisors: Singles, row: Any, extra: np.float32) -> Bytes:
    """Rounded up to bytes of at most 255."""
    whole: Singles = np.ceil(dividends[row] / (divisors[row] + extra))
    return whole.clip(0, 255).astype(np.uint8)


def weighted_sums(
    table: Singles, kind: Ids, columns: Ids, weights: Singles, start: int, end: int, extra: np.float32
) -> tuple[int, float]:
    """Weigh and add the table's rows for some columns, and its last row.

    It gives the total of the bits of every lane's sum but the last, and the last.
    """
    sums = weights[start:end] @ table[kind[columns[start:end]]] + table[-1] * extra
    return int(sums[:-1].view(np.uint32).sum()), float(sums[-1])
