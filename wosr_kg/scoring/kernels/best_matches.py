"""A table with a line for each column, which holds every row's best match for that concept."""

import numpy as np

from wosr_kg.scoring.arrays import Floats, Ids, Singles
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.kernels import lanes
from wosr_kg.scoring.kernels.brackets import Formula
from wosr_kg.scoring.kernels.compiled import kernel, signed, unsigned
from wosr_kg.scoring.kernels.lanes import LANES, Bytes
from wosr_kg.scoring.kernels.scan import fill_bytes
from wosr_kg.scoring.kernels.walks import Lubs

MOST_LINES = 2**16 // 255  # whose sum fits in two bytes
_BLOCK = 2048  # rows that stay in the processor's nearest cache


@kernel
def fill_lines(
    lines: Bytes, lubs: Lubs, information: Floats, collection: Collection, formula: Formula
) -> None:
    """For at most LANES concepts, each row's best similarity in 255ths, rounded up."""
    table, block = np.empty((len(collection.concept), LANES), np.uint8), np.empty((_BLOCK, LANES), np.uint8)
    fill_bytes(table, signed(0), lubs, information, collection, formula, collection.columns[:0])
    for first in range(0, len(collection.row), _BLOCK):
        count = min(_BLOCK, len(collection.row) - first)
        for index in range(count):
            best = lanes.filled(0)
            for entry in range(collection.starts[first + index], collection.starts[first + index + 1]):
                best = lanes.greater(best, lanes.load(table, collection.columns[unsigned(entry)]))
            lanes.store(block, index, best)
        for lane in range(len(lines)):
            for index in range(count):
                lines[lane, unsigned(first + index)] = block[index, lane]


@kernel
def add_lines(table: Bytes, columns: Ids) -> Singles:
    """For each row, the sum that a scan would find."""
    sums, block = np.empty(table.shape[1], np.float32), np.empty(_BLOCK, np.uint16)
    for first in range(0, len(sums), _BLOCK):
        count = min(_BLOCK, len(sums) - first)
        block[:] = 0
        for column in columns:
            for index in range(count):
                block[index] += table[column, unsigned(first + index)]
        for index in range(count):
            sums[unsigned(first + index)] = block[index]
    return sums
