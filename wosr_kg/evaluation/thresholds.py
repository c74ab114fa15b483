"""The threshold at which a model's answers are best."""

import math
from collections.abc import Sequence

import numpy as np

from wosr_kg.api.models import DECIMALS, Floats, Offsets
from wosr_kg.evaluation.metrics import Ranking
from wosr_kg.evaluation.statistics import folds

_MOST_CANDIDATES = 250


def candidates(rankings: Sequence[Ranking]) -> Floats:
    """Round numbers from 0 to the highest score. The ratings have no say in them."""
    highest = max((float(each.scores[0]) for each in rankings if len(each.scores)), default=1.0)
    least = max(highest / _MOST_CANDIDATES, 10.0**-DECIMALS)
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(factor * unit for factor in (1, 2, 5, 10) if factor * unit >= least)
    return np.round(step * np.arange(math.ceil(highest / step)), DECIMALS).astype(np.float64)


def best_place(measured: Floats, weights: Floats) -> int:
    """The middle threshold of those with the best mean F. `measured` is [request, measure, threshold]."""
    means = weights @ measured[:, 2]
    best = np.flatnonzero(means >= means.max() - 1e-9)
    return int(best[len(best) // 2])


def held_out(measured: Floats, groups: Offsets, count: int, seed: int) -> Floats:
    """Each request's precision, recall and F at the threshold that is best for the other folds.

    With one group there are no others, so the threshold is its own best.
    """
    results = measured[:, :, best_place(measured, np.ones(len(groups)))].copy()
    for fold in folds(count, seed):
        inside = fold[groups] > 0
        results[inside] = measured[inside, :, best_place(measured, 1 - fold[groups])]
    return results
