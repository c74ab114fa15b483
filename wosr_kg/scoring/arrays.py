"""Array types, and the few operations on them that several modules share."""

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]
Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Mask = NDArray[np.bool_]

# Scores and ICs are compared at this precision, so that the order of a sum never decides a tie.
DECIMALS = 9


def offsets(lengths: NDArray[np.integer]) -> Offsets:
    """Where each run starts when runs of these lengths are laid end to end, and where the last ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def positions(order: NDArray[np.integer]) -> Ids:
    """The inverse of a permutation."""
    inverse = np.empty(len(order), np.int32)
    inverse[order] = np.arange(len(order), dtype=np.int32)
    return inverse
