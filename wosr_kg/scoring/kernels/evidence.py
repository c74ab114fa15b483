"""The exact likelihood score of some rows. scores/likelihood.py gives the formula."""

import math
from typing import TYPE_CHECKING

import numpy as np

from wosr_kg.scoring.arrays import Floats, Ids, Offsets
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.kernels.compiled import helper, kernel, unsigned
from wosr_kg.scoring.kernels.ratios import Ratios, Strengths, log_prior

if TYPE_CHECKING:
    from wosr_kg.scoring.scores.likelihood import Parameters

LEAST_FREQUENCY = 0.01  # a feature that is hardly ever seen is rare, not impossible


@helper
def _strength(collection: Collection, entry: int, parameters: "Parameters") -> float:
    frequency = np.float64(collection.frequency[entry]) if len(collection.frequency) else math.nan
    return math.sqrt(parameters.unrated if math.isnan(frequency) else max(float(frequency), LEAST_FREQUENCY))


@kernel
def find_strengths(collection: Collection, parameters: "Parameters") -> Strengths:
    log_scales = np.empty(len(collection.row))
    strengths = np.empty(len(collection.columns), np.float32)
    for row in range(len(log_scales)):
        total = 0.0
        for entry in range(collection.starts[row], collection.starts[row + 1]):
            strengths[entry] = strength = _strength(collection, entry, parameters)
            total += strength
        log_scales[row] = math.log(parameters.trust) - parameters.dilution * math.log(total)
    return Strengths(strengths, log_scales, np.exp(-log_scales))


@helper
def _evidence(
    row: int, place: int, log_scale: float, ratios: Ratios, collection: Collection, parameters: "Parameters"
) -> tuple[float, int]:
    """For one concept, with the annotation that says the most, or -1 if none says anything."""
    # The sum is kept as total · e^peak, since a deep concept's ratio is past the range of a float.
    peak, total, below, most, best = -math.inf, 0.0, 0.0, 0.0, -1
    for entry in range(collection.starts[row], collection.starts[row + 1]):
        kind = unsigned(ratios.kind[unsigned(collection.columns[unsigned(entry)])])
        log_ratio = ratios.logs[kind, place]
        if log_ratio == -math.inf:
            continue
        if log_ratio > peak:
            shrink = math.exp(peak - log_ratio)
            peak, total, most = log_ratio, total * shrink, most * shrink
        strength = _strength(collection, entry, parameters)
        term = strength * math.exp(log_ratio - peak)
        total += term
        below += strength * ratios.below[kind, place]
        if term > most:
            most, best = term, entry
    if best < 0:
        return 0.0, -1
    if place >= ratios.present:  # `most` is the greatest strength at or below it
        return -parameters.absence * most**2 / (len(ratios.lubs.request) - ratios.present), best
    log_odds = log_scale + peak + math.log(total)
    return max(log_odds, 0.0) + math.log1p(math.exp(-abs(log_odds))) + parameters.support * below, best


@kernel
def weigh_rows(
    rows: Ids,
    ratios: Ratios,
    collection: Collection,
    strengths: Strengths,
    parameters: "Parameters",
    evidence: Floats,
    entries: Offsets,
) -> Floats:
    """The score of each row. Each concept's evidence and best annotation are left as the last row's."""
    scores = np.empty(len(rows))
    for index, row in enumerate(rows):
        size = collection.starts[row + 1] - collection.starts[row]
        log_scale = strengths.log_scales[row] + log_prior(size, ratios.present, parameters.prior)
        total = 0.0
        for place in range(len(evidence)):
            evidence[place], entries[place] = _evidence(row, place, log_scale, ratios, collection, parameters)
            total += evidence[place]
        scores[index] = max(total, 0.0) / ratios.present
    return scores
