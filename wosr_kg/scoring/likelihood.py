"""The likelihood score: how much better a resource explains a request than chance does.

Each request concept q comes either by chance, or from one of the resource's annotations a, which are
drawn by their frequency f and may be reported imprecisely. A report that falls anywhere below a concept
c is 1 / w(c) times as likely to be q as chance is, so the evidence for q is the log of a likelihood ratio:

    log(1 + trust · Σ f(a) · imprecision^steps · (w(lub(q, a))^-sharpness - 1) / (Σ f(a))^dilution)

`steps` counts those of q and a that are more specific than their lub. The mixture with chance is that of
query likelihood (Zhai and Lafferty, 2001); the frequencies are used as by Robinson et al. (2020).
"""

import math
from copy import copy
from typing import NamedTuple, Self

import numpy as np

from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids, Mask
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.compiled import helper, kernel, unsigned
from wosr_kg.scoring.hierarchy import Hierarchy, Weights
from wosr_kg.scoring.matcher import Pair
from wosr_kg.scoring.ratios import Ratios, bound_evidence, find_ratios
from wosr_kg.scoring.scores import Scoring
from wosr_kg.scoring.walks import find_lubs

LEAST_FREQUENCY = 0.01  # a feature that was never seen is rare, not impossible
_STEP = 10.0**-DECIMALS


class Parameters(NamedTuple):
    """`python -m benchmarks.likelihood` fits them."""

    trust: float = 1000.0  # the weight of the annotations against that of chance
    sharpness: float = 2.0  # how much more a rare shared concept says than a common one
    imprecision: float = 0.1  # the cost of a report that is too general, and again of one too specific
    dilution: float = 1.5  # how much each annotation loses by having many others beside it
    unrated: float = 0.1  # the frequency of an annotation that states none
    absence: float = 1.0  # the evidence lost for an absent concept that the resource always shows


class LikelihoodMatcher:
    """Scores as `Matcher` does, with the same methods. Threads may share it."""

    def __init__(
        self,
        hierarchy: Hierarchy,
        weights: Weights,
        collection: Collection,
        parameters: Parameters = Parameters(),  # noqa: B008 (immutable)
    ) -> None:
        self.hierarchy, self.weights, self.collection = hierarchy, weights, collection
        self.parameters = parameters
        self._absent: Ids = np.empty(0, np.int32)
        self._log_scales, self._shares = _shares(collection, parameters)

    def given(self, absent: Ids) -> Self:
        """The same matcher, with these distinct concepts known not to hold."""
        informed = copy(self)
        informed._absent = absent
        return informed

    def top(
        self, request: Ids, scoring: Scoring, top: int | None, threshold: float, allowed: Mask | None = None
    ) -> tuple[Ids, Floats]:
        """The best resources that score above `threshold`, with their scores. `allowed` masks rows."""
        ratios = self._ratios(request)
        bounds = bound_evidence(ratios, self.collection, self._shares)
        if allowed is not None:
            bounds[~allowed] = -1.0
        bar = threshold
        if top is not None and top < len(bounds):  # the most promising rows set a bar that few others reach
            promising = np.argpartition(bounds, -top)[-top:]
            if bounds[promising[0]] > threshold:
                bar = max(bar, self._scores(ratios, promising).min())
        rows = (bounds >= bar - _STEP).nonzero()[0]
        scores, resources = self._scores(ratios, rows), self.collection.resource[rows]
        order = np.lexsort((resources, -scores))[:top]
        order = order[scores[order] > threshold]
        return resources[order], scores[order]

    def scores(self, request: Ids, scoring: Scoring, resources: Ids) -> Floats:
        """The score of each of `resources`."""
        return self._scores(self._ratios(request), self.collection.row[resources].astype(np.int64))

    def score_matrix(self, requests: Ids, resources: Ids, scoring: Scoring) -> Floats:
        """The score of each of `resources` for the vector of each of `requests`."""
        rows = [self.scores(self.collection.concepts_of(one), scoring, resources) for one in requests]
        return np.array(rows).reshape(len(requests), len(resources))

    def explain(self, request: Ids, scoring: Scoring, resources: Ids) -> list[list[Pair]]:
        """For each resource, each request concept with its evidence and the annotation that gave the most.

        Each absent concept that counted against the resource follows, with negative evidence.
        """
        ratios = self._ratios(request)
        return [self._pairs(ratios, row) for row in self.collection.row[resources].tolist()]

    def _pairs(self, ratios: Ratios, row: int) -> list[Pair]:
        lubs, collection = ratios.lubs, self.collection
        evidence, entries = _explain_row(row, ratios, collection, self._log_scales, self.parameters)
        pairs = []
        for place, asked in enumerate(lubs.request.tolist()):
            if entries[place] >= 0:
                matched = int(collection.concept[collection.columns[entries[place]]])
                lub = int(self.weights.by_rank[lubs.rank[lubs.group[matched], place]])
                pairs.append(Pair(asked, matched, lub, round(float(evidence[place]), DECIMALS)))
            elif place < ratios.present:
                pairs.append(Pair(asked, None))
        return pairs

    def _ratios(self, request: Ids) -> Ratios:
        lubs = find_lubs(self.hierarchy, self.weights, np.concatenate((request, self._absent)))
        own = self.parameters
        return find_ratios(lubs, len(request), self.weights, self.collection, own.sharpness, own.imprecision)

    def _scores(self, ratios: Ratios, rows: np.ndarray) -> Floats:
        return _score_rows(rows, ratios, self.collection, self._log_scales, self.parameters).round(DECIMALS)


@helper
def _frequency(collection: Collection, entry: int, unrated: float) -> float:
    if len(collection.frequency) and not math.isnan(collection.frequency[entry]):
        return max(float(np.float64(collection.frequency[entry])), LEAST_FREQUENCY)
    return unrated


@kernel
def _shares(collection: Collection, parameters: Parameters) -> tuple[Floats, np.ndarray]:
    """log(trust / (Σ f)^dilution) for each row, and that factor times f for each annotation."""
    log_scales = np.empty(len(collection.row))
    shares = np.empty(len(collection.columns), np.float32)
    for row in range(len(log_scales)):
        total = 0.0
        for entry in range(collection.starts[row], collection.starts[row + 1]):
            shares[entry] = frequency = _frequency(collection, entry, parameters.unrated)
            total += frequency
        log_scales[row] = math.log(parameters.trust) - parameters.dilution * math.log(total)
        scale = math.exp(log_scales[row])
        for entry in range(collection.starts[row], collection.starts[row + 1]):
            shares[entry] *= scale
    return log_scales, shares


@helper
def _evidence(
    row: int, place: int, ratios: Ratios, collection: Collection, log_scales: Floats, parameters: Parameters
) -> tuple[float, int]:
    """For one request concept, with the annotation that says the most, or -1 if none says anything."""
    # The sum is kept as total · e^peak, since a deep concept's ratio is past the range of a float.
    peak, total, most, best = -math.inf, 0.0, 0.0, -1
    for entry in range(collection.starts[row], collection.starts[row + 1]):
        log_ratio = ratios.logs[unsigned(ratios.kind[unsigned(collection.columns[entry])]), place]
        if log_ratio == -math.inf:
            continue
        if log_ratio > peak:
            shrink = math.exp(peak - log_ratio)
            peak, total, most = log_ratio, total * shrink, most * shrink
        term = _frequency(collection, entry, parameters.unrated) * math.exp(log_ratio - peak)
        total += term
        if term > most:
            most, best = term, entry
    if best < 0:
        return 0.0, -1
    if place >= ratios.present:
        return -parameters.absence * _frequency(collection, best, parameters.unrated), best
    log_odds = log_scales[row] + peak + math.log(total)
    return max(log_odds, 0.0) + math.log1p(math.exp(-abs(log_odds))), best


@kernel
def _score_rows(
    rows: np.ndarray, ratios: Ratios, collection: Collection, log_scales: Floats, parameters: Parameters
) -> Floats:
    scores = np.empty(len(rows))
    for index in range(len(rows)):
        total = 0.0
        for place in range(len(ratios.lubs.request)):
            total += _evidence(rows[index], place, ratios, collection, log_scales, parameters)[0]
        scores[index] = max(total, 0.0) / ratios.present
    return scores


@kernel
def _explain_row(
    row: int, ratios: Ratios, collection: Collection, log_scales: Floats, parameters: Parameters
) -> tuple[Floats, np.ndarray]:
    evidence = np.empty(len(ratios.lubs.request))
    entries = np.empty(len(evidence), np.int64)
    for place in range(len(evidence)):
        evidence[place], entries[place] = _evidence(row, place, ratios, collection, log_scales, parameters)
    return evidence, entries
