"""The likelihood ratios of one request, and from them a quick upper bound on every resource's score."""

import math
from typing import NamedTuple

import numpy as np

from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids, Mask, Singles
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.hierarchy import Weights
from wosr_kg.scoring.kernels.compiled import helper, kernel, signed, unsigned
from wosr_kg.scoring.kernels.lanes import LANES, weighted_sums
from wosr_kg.scoring.kernels.walks import Lubs

_WIDTH = LANES - 1
_SAME = 10.0**-DECIMALS  # ICs that are this close are equal
_LEAST_LOG, _LEAST_CHANCE = -55.0, 1e-12  # rounding up to these keeps every product in single precision
# Read as an integer, a float x is 2^23 (log2(x) + 127), less at most 2^23 · 0.0861 (Mitchell, 1962).
_NATS_PER_BIT, _BIAS = math.log(2) / 2**23, (127 - 0.0861) * math.log(2)


class Strengths(NamedTuple):
    """The part of the model that no request changes."""

    each: Singles  # of each annotation
    log_scales: Floats  # of each row: log(trust / (Σ strength)^dilution)
    inverse_scales: Floats


class Ratios(NamedTuple):
    """Annotations of one kind have the same ratio to each request concept. There are a few hundred kinds."""

    lubs: Lubs  # of the request's concepts, and then of the absent ones
    present: int  # how many are the request's
    kind: Ids  # of each column
    logs: Floats  # [kind, place]: the log of the ratio; for an absent concept, 0 at or below it, else -inf
    below: Mask  # [kind, place]: whether the kind is at or below the concept


@kernel
def find_ratios(
    lubs: Lubs, present: int, weights: Weights, collection: Collection, sharpness: float, imprecision: float
) -> Ratios:
    """imprecision^steps · (w(lub)^-sharpness - 1), for every annotation and request concept."""
    groups, step = len(lubs.rank), math.log(imprecision)
    deepest = np.zeros(groups)
    for group in range(groups):
        for place in range(present):
            deepest[group] = max(deepest[group], lubs.information[group, place])

    # A group is one kind, but for the few of its concepts that are no more specific than one of its lubs.
    kind = np.empty(len(collection.concept), np.int32)
    general = np.empty(len(kind), np.int32)
    kinds = groups
    for column in range(len(kind)):
        concept = unsigned(collection.concept[column])
        kind[column] = lubs.group[concept]
        if weights.information[concept] <= deepest[unsigned(kind[column])] + _SAME:
            general[kinds - groups], kind[column] = concept, kinds
            kinds += 1

    logs = np.empty((kinds, len(lubs.request)))
    below = np.empty(logs.shape, np.bool_)
    for place in range(len(lubs.request)):
        asked, last, shared = lubs.request[place], -1.0, 0.0
        for index in range(kinds):
            group, own = index, math.inf
            if index >= groups:
                group, own = lubs.group[general[index - groups]], weights.information[general[index - groups]]
            lub = lubs.information[group, place]
            below[index, place] = lubs.rank[group, place] == weights.rank[asked]
            if place >= present:
                logs[index, place] = 0.0 if below[index, place] else -math.inf
            elif lub <= _SAME:
                logs[index, place] = -math.inf
            else:
                if lub != last:  # neighbouring groups mostly share a lub
                    last, shared = lub, sharpness * lub + math.log(-math.expm1(-sharpness * lub))
                steps = signed(own > lub + _SAME) + signed(weights.information[asked] > lub + _SAME)
                logs[index, place] = shared + steps * step
    return Ratios(lubs, present, kind, logs, below)


@helper
def log_prior(size: int, asked: int, prior: float) -> float:
    """log(n^(prior / √m)). It counts in each of the m concepts' evidence, and so fades as they add up."""
    return prior * math.log(size) / math.sqrt(asked)


@helper
def _fill(table: Singles, first: int, ratios: Ratios) -> float:
    """A lane for each of _WIDTH request concepts, with chance's ratio of 1 in the last row.

    Each lane is scaled to at most 1; it gives the sum of the logs that undo that. One more lane counts the
    concepts that a kind is at or below.
    """
    table[:] = 0.0
    offset = 0.0
    for place in range(first, min(first + _WIDTH, ratios.present)):
        scale = 0.0
        for index in range(len(ratios.logs)):
            scale = max(scale, ratios.logs[index, place])
        for index in range(len(ratios.logs)):
            if ratios.logs[index, place] > -math.inf:
                table[index, place - first] = math.exp(max(ratios.logs[index, place] - scale, _LEAST_LOG))
                table[index, _WIDTH] += ratios.below[index, place]
        table[-1, place - first] = math.exp(max(-scale, _LEAST_LOG))
        offset += scale - _BIAS
    return offset


@kernel
def bound_evidence(
    ratios: Ratios, collection: Collection, strengths: Strengths, prior: float, support: float
) -> Floats:
    """No row scores above its bound. Absent concepts only lower a score, so they play no part.

    It takes log(1 + scale · sum) as log(scale) + log(1 / scale + sum), with the last read from its bits.
    """
    starts, columns, asked = collection.starts, collection.columns, ratios.present
    bounds = np.zeros(len(collection.row))
    table = np.empty((len(ratios.logs) + 1, _WIDTH + 1), np.float32)
    for first in range(0, asked, _WIDTH):
        offset, lanes = _fill(table, first, ratios), min(_WIDTH, asked - first)
        for index, size in enumerate(collection.sizes):
            favour = log_prior(size, asked, prior)
            inverse, error = math.exp(-favour), 1 + 1e-7 * (size + 8)  # of a sum in single precision
            shared = offset + lanes * (favour + error - 1)
            for row in range(collection.size_starts[index], collection.size_starts[index + 1]):
                chance = np.float32(max(strengths.inverse_scales[row] * inverse, _LEAST_CHANCE))
                bits, below = weighted_sums(
                    table, ratios.kind, columns, strengths.each, starts[row], starts[row + 1], chance
                )
                logs = bits * _NATS_PER_BIT + lanes * strengths.log_scales[row] + shared
                bounds[row] += (logs + support * error * below) * (1 / asked)
    return bounds
