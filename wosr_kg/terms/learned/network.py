"""A small feed-forward network that scores candidates, trained to order each word's list.

The loss adds a softmax over the list (ListNet: Cao et al. 2007) to the logistic loss, which keeps the
scores comparable between words. The optimiser is AdamW (Loshchilov and Hutter 2019).

scikit-learn's networks have no loss over lists, and importing it or LightGBM takes longer than a look-up.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit

from wosr_kg import progress
from wosr_kg.terms.statistics.stream import Array

_HIDDEN = (96, 48)
_EPOCHS = 5
_LEAST_STEPS = 600
_LISTS_PER_STEP = 5
_LEARNING_RATE = 3e-3
_WEIGHT_DECAY = 0.5
_LOGISTIC_SHARE = 0.12
_MOST_DEVIATIONS = 8  # a corpus unlike the training one must not push a score out of all bounds


@dataclass(frozen=True)
class Network:
    """`scaling` holds each feature's mean and the inverse of its spread. A layer's last row is its bias."""

    scaling: Array
    layers: list[Array]

    def log_odds(self, features: Array) -> Array:
        return self.activations(features)[-1]

    def activations(self, features: Array) -> list[Array]:
        values = [((features - self.scaling[0]) * self.scaling[1]).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)]
        for layer in self.layers:
            sums = values[-1] @ layer[:-1] + layer[-1]
            values.append(sums if layer is self.layers[-1] else np.maximum(sums, 0))
        return values


@dataclass
class RankedList:
    features: Array
    labels: Array  # a column for each relation
    emphasis: Array  # on the order, for each relation; 0 where the word's answers are unknown
    shares: Array  # of the steps in which each row takes part, unless it has a label


def train(lists: Sequence[RankedList], seed: int) -> Network:
    chance = np.random.default_rng(seed)
    network = _untrained(lists, chance)
    means, squares = ([np.zeros_like(layer) for layer in network.layers] for _ in range(2))
    steps = max(_LEAST_STEPS, _EPOCHS * len(lists) // _LISTS_PER_STEP)
    rounds = steps * _LISTS_PER_STEP // len(lists) + 1
    order = np.concatenate([chance.permutation(len(lists)) for _ in range(rounds)])
    with progress.step("Training the ranker", steps) as advance:
        for step in range(steps):
            batch = [lists[index] for index in order[step * _LISTS_PER_STEP :][:_LISTS_PER_STEP]]
            rate = _LEARNING_RATE * min((step + 1) / 50, 1.01 - step / steps)
            for layer, gradient, mean, square in zip(
                network.layers, gradients(network, batch, chance), means, squares, strict=True
            ):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                layer[:-1] *= 1 - rate * _WEIGHT_DECAY
                layer -= rate * mean / (np.sqrt(square) + 1e-6)
            advance(1)
    return Network(network.scaling, [rounded(layer, 1 / 256) for layer in network.layers])


def rounded(weights: Array, step: float) -> Array:
    """Weights with few distinct values compress well, and a model's file holds them exactly."""
    return (np.round(weights / step) * step + 0.0).astype(np.float16).astype(np.float32)


def gradients(network: Network, batch: Sequence[RankedList], chance: np.random.Generator) -> list[Array]:
    """Of the loss on a sample of each list's rows, by layer."""
    samples = [_sample(ranked, chance) for ranked in batch]
    *inputs, scores = network.activations(
        np.vstack([ranked.features[rows] for ranked, rows in zip(batch, samples, strict=True)])
    )
    parts = np.split(scores, np.cumsum([len(rows) for rows in samples])[:-1])
    errors = []
    for ranked, rows, part in zip(batch, samples, parts, strict=True):
        labels = ranked.labels[rows]
        # The odds among the sample (King and Zeng 2001, prior correction).
        part = part - np.log(ranked.shares[rows, None])
        softmax = np.exp(part - part.max(axis=0))
        positives = labels.sum(axis=0)
        order = (softmax / softmax.sum(axis=0) * positives - labels) / np.sqrt(np.maximum(positives, 1))
        errors.append(
            ranked.emphasis * order + _LOGISTIC_SHARE * (ranked.emphasis > 0) * (expit(part) - labels)
        )
    error = np.vstack(errors).astype(scores.dtype)
    found = []
    for layer, values in zip(reversed(network.layers), reversed(inputs), strict=True):
        found.append(np.vstack([values.T @ error, error.sum(axis=0)]))
        if layer is not network.layers[0]:
            error = (error @ layer[:-1].T) * (values > 0)
    return found[::-1]


def _sample(ranked: RankedList, chance: np.random.Generator) -> Array:
    return np.flatnonzero(ranked.labels.any(axis=1) | (chance.random(len(ranked.labels)) < ranked.shares))


def _untrained(lists: Sequence[RankedList], chance: np.random.Generator) -> Network:
    rows = np.vstack([ranked.features[::5] for ranked in lists])
    mean, spread = rows.mean(axis=0, dtype=np.float64), rows.std(axis=0, dtype=np.float64)
    # A feature that never varied has learned nothing, so it is switched off.
    scaling = np.array([mean, (spread > 1e-4) / (spread + 0.01)], np.float32)
    sizes = (rows.shape[1], *_HIDDEN, lists[0].labels.shape[1])
    layers = [chance.normal(0, inputs**-0.5, (inputs + 1, outputs)) for inputs, outputs in pairwise(sizes)]
    layers[-1][-1] = -4  # few candidates are right
    return Network(scaling, [layer.astype(np.float32) for layer in layers])
