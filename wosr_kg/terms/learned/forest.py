"""The boosted trees in the models of format 1. Training makes none.

They were saved as bare arrays, which neither scikit-learn nor LightGBM has a public way to load.
"""

from typing import NamedTuple

import numpy as np

from wosr_kg.terms.statistics.stream import Array

_DEPTH = 7


class Forest(NamedTuple):
    """Arrays by tree and node. A leaf is its own child, so every walk can take the same number of steps."""

    features: Array
    thresholds: Array
    children: Array  # left and right
    values: Array

    def log_odds(self, rows: Array) -> Array:
        trees, nodes = np.arange(len(self.values)), np.zeros((len(rows), 1), int)
        for _ in range(_DEPTH):
            tested = np.take_along_axis(rows, self.features[trees, nodes], axis=1)
            nodes = self.children[trees, nodes, (tested > self.thresholds[trees, nodes]).view(np.uint8)]
        sums: Array = self.values[trees, nodes].sum(axis=1)
        return sums
