"""Boosted trees (Friedman 2001), trained by scikit-learn and kept as plain arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wosr_kg import progress
from wosr_kg.errors import needs_extra
from wosr_kg.terms.statistics.stream import Array

_DEPTH = 7
_TREES = 180


@dataclass(frozen=True)
class Forest:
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


def grow(rows: Array, labels: Array, offset: float) -> Forest:
    """`offset` is added to every score."""
    with needs_extra("terms"):
        from sklearn.ensemble import HistGradientBoostingClassifier
        from threadpoolctl import threadpool_limits

    booster = HistGradientBoostingClassifier(
        max_iter=_TREES,
        max_depth=_DEPTH,
        learning_rate=0.07,
        min_samples_leaf=60,
        l2_regularization=10,
        max_features=0.15,
        max_bins=63,
        early_stopping=False,
        random_state=0,
    )
    # Its threads wait for each other at every node, so on a busy machine several are far slower than one.
    with progress.step("Growing trees"), threadpool_limits(1):
        booster.fit(rows, labels)
    return from_booster(booster, offset)


def from_booster(booster: Any, offset: float) -> Forest:
    """scikit-learn has no public view of these trees, so a test compares the two predictions."""
    trees = [predictor.nodes for (predictor,) in booster._predictors]
    nodes = np.zeros((len(trees), max(map(len, trees))), trees[0].dtype)
    for row, tree in zip(nodes, trees, strict=True):
        row[: len(tree)] = tree
    is_leaf, own = nodes["is_leaf"] > 0, np.arange(nodes.shape[1])
    children = np.stack([np.where(is_leaf, own, nodes[side]) for side in ("left", "right")], axis=-1)
    values = nodes["value"] * is_leaf
    values[0] += booster._baseline_prediction.item() + offset
    return Forest(
        nodes["feature_idx"].astype(np.uint16),
        nodes["num_threshold"].astype(np.float32),
        children.astype(np.uint8),
        values.astype(np.float32),
    )
