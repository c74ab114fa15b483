"""Intervals, paired tests and folds. The unit is a group of requests that are not independent."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wosr_kg.api.models import Floats, Offsets

RESAMPLES = 1000
FEWEST_GROUPS = 5  # with fewer, resampling says nothing
FOLDS = 5
_SAMPLES_AT_ONCE = 100


@dataclass(frozen=True)
class Mean:
    """The mean of a measure over requests."""

    values: Floats
    groups: Offsets  # of each value, from 0 to `count`
    count: int

    def __call__(self, weights: Floats) -> float:
        """Its value when each group is counted `weights` times; NaN if it has none."""
        return float(self.for_each(weights[None])[0]) if weights[self.groups].any() else math.nan

    def for_each(self, weights: Floats) -> Floats:
        """Its value for each row of `weights`."""
        sums, sizes = (np.bincount(self.groups, values, self.count) for values in (self.values, None))
        return np.asarray(weights @ sums / (weights @ sizes))


@dataclass(frozen=True)
class Correlation:
    """Pearson's correlation of scores with ratings; or Spearman's, which is that of their mean ranks."""

    scores: Floats
    ratings: Floats
    groups: Offsets
    count: int
    ranked: bool = False

    def __call__(self, weights: Floats) -> float:
        counted = weights[self.groups]
        deviations = []
        for values, order in self._levels:
            held = np.bincount(order, counted, len(values))
            if np.count_nonzero(held) < 2:
                return math.nan
            levels = np.cumsum(held) - held / 2 if self.ranked else values / np.abs(values).max()
            deviations.append((levels - levels @ held / held.sum())[order])
        x, y = deviations
        return float(np.clip((x * y) @ counted / math.sqrt((x * x) @ counted * ((y * y) @ counted)), -1, 1))

    def for_each(self, weights: Floats) -> Floats:
        return np.array(list(map(self, weights)))

    @cached_property
    def _levels(self) -> list[tuple[Floats, Offsets]]:
        return [np.unique(values, return_inverse=True) for values in (self.scores, self.ratings)]


Statistic = Mean | Correlation


def value(statistic: Statistic) -> float:
    return statistic(np.ones(statistic.count))


def resampled(statistic: Statistic, seed: int) -> Floats:
    """Its value on bootstrap samples of the groups (Efron, 1979). One seed draws the same for every model."""
    # scipy.stats.bootstrap draws alike, but importing it takes longer than evaluating a small collection.
    rng, count = np.random.default_rng(seed), statistic.count
    samples = [np.empty(0)]
    for _ in range(RESAMPLES // _SAMPLES_AT_ONCE if count >= FEWEST_GROUPS else 0):
        drawn = (
            rng.integers(count, size=(_SAMPLES_AT_ONCE, count)) + count * np.arange(_SAMPLES_AT_ONCE)[:, None]
        )
        times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        samples.append(statistic.for_each(times.astype(np.float64)))
    return np.concatenate(samples)


def interval(samples: Floats) -> tuple[float, float]:
    """The middle 95% of the samples that have a value."""
    known = samples[~np.isnan(samples)]
    low, high = np.percentile(known, [2.5, 97.5]).tolist() if len(known) else (math.nan, math.nan)
    return low, high


def randomisation_test(first: Mean, second: Mean, seed: int) -> float:
    """The two-sided p of a difference, by swapping the models within groups (Smucker et al., 2007)."""
    if first.count < FEWEST_GROUPS:
        return math.nan
    rng = np.random.default_rng(seed)
    differences = np.bincount(first.groups, first.values - second.values, first.count)
    signs = 2 * rng.integers(2, size=(RESAMPLES, first.count), dtype=np.int8) - 1
    return _share_as_far(np.einsum("ij,j", signs, differences), differences.sum())


def bootstrap_test(differences: Floats, observed: float) -> float:
    """The two-sided p of a difference, from its paired resamples moved to a mean of 0."""
    known = differences[~np.isnan(differences)]
    return _share_as_far(known - known.mean(), observed) if len(known) else math.nan


def _share_as_far(under_chance: Floats, observed: float) -> float:
    return float((1 + (np.abs(under_chance) >= abs(observed) - 1e-12).sum()) / (1 + len(under_chance)))


def folds(count: int, seed: int) -> Iterator[Floats]:
    """For each fold, a weight of 1 for the groups that it holds out. One group gives no folds."""
    fold = np.random.default_rng(seed).permutation(count) % FOLDS
    for held_out in range(min(count, FOLDS) if count > 1 else 0):
        yield (fold == held_out).astype(np.float64)


def best_of(candidates: Sequence[Statistic], weights: Floats) -> int:
    """The first that has the greatest value."""
    return int(np.nan_to_num([each(weights) for each in candidates], nan=-math.inf).round(12).argmax())


def cross_validated(candidates: Sequence[Statistic], seed: int) -> tuple[float, list[int]]:
    """What choosing the best candidate scores on groups that had no say in it, and each fold's choice."""
    chosen, total, counted = [], 0.0, 0.0
    for held_out in folds(candidates[0].count, seed):
        chosen.append(best_of(candidates, 1 - held_out))
        winner = candidates[chosen[-1]]
        if not math.isnan(score := winner(held_out)):
            size = float(held_out[winner.groups].sum())
            total, counted = total + score * size, counted + size
    return total / counted if counted else math.nan, chosen
