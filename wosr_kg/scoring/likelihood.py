"""The likelihood score: how much better a resource explains a request than chance does.

Each of the m request concepts q comes by chance, or from one of the resource's n annotations a, which are
drawn by their strength s = √frequency and may be reported imprecisely. A report that may fall anywhere
below c is 1 / w(c) times as likely to be q as chance is. The score is the mean, over q, of

    log(1 + scale · Σ s(a) · imprecision^steps · (w(lub(q, a))^-sharpness - 1)) + support · Σ s(a below q)

where scale = trust · n^(prior / √m) / (Σ s)^dilution, and `steps` counts those of q and a that are more
specific than their lub. The mixture with chance is that of query likelihood (Zhai and Lafferty, 2001).
"""

import math
from copy import copy
from typing import NamedTuple, Self

import numpy as np

from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids, Mask, Offsets
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.hierarchy import Hierarchy, Weights
from wosr_kg.scoring.kernels.compiled import helper, kernel, unsigned
from wosr_kg.scoring.kernels.ratios import Ratios, Strengths, bound_evidence, find_ratios, log_prior
from wosr_kg.scoring.kernels.walks import find_lubs
from wosr_kg.scoring.matcher import Pair
from wosr_kg.scoring.scores import Scoring

LEAST_FREQUENCY = 0.01  # a feature that was never seen is rare, not impossible
_STEP = 10.0**-DECIMALS


class Parameters(NamedTuple):
    """`python -m benchmarks.likelihood` fits all but the last."""

    trust: float = 300.0  # the weight of the annotations against that of chance
    sharpness: float = 1.75  # how much more a rare shared concept says than a common one
    imprecision: float = 0.15  # the cost of a report that is too general, and again of one too specific
    dilution: float = 1.75  # how much each annotation loses by having many others beside it
    prior: float = 1.5  # how much a short request favours well-described resources
    support: float = 1.0  # what each annotation at or below a request concept adds, however common
    unrated: float = 0.05  # the frequency of an annotation that states none, among some that do
    absence: float = 2.0  # the evidence lost by a resource that always shows all the absent concepts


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
        if len(collection.frequency) and np.isnan(collection.frequency).all():
            self.collection = collection._replace(frequency=collection.frequency[:0])
        self._strengths = _strengths(self.collection, parameters)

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
        bounds = bound_evidence(
            ratios, self.collection, self._strengths, self.parameters.prior, self.parameters.support
        )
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
        _, evidence, entries = self._weigh(ratios, np.array([row], np.int64))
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

    def _scores(self, ratios: Ratios, rows: Offsets) -> Floats:
        return self._weigh(ratios, rows)[0].round(DECIMALS)

    def _weigh(self, ratios: Ratios, rows: Offsets) -> tuple[Floats, Floats, Offsets]:
        last = np.empty(len(ratios.lubs.request)), np.empty(len(ratios.lubs.request), np.int64)
        return _weigh_rows(rows, ratios, self.collection, self._strengths, self.parameters, *last), *last


@helper
def _strength(collection: Collection, entry: int, parameters: Parameters) -> float:
    if not len(collection.frequency):  # where nothing has a frequency, annotations are plain facts
        return 1.0
    frequency = np.float64(collection.frequency[entry])
    return math.sqrt(parameters.unrated if math.isnan(frequency) else max(float(frequency), LEAST_FREQUENCY))


@kernel
def _strengths(collection: Collection, parameters: Parameters) -> Strengths:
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
    row: int, place: int, log_scale: float, ratios: Ratios, collection: Collection, parameters: Parameters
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
def _weigh_rows(
    rows: Offsets,
    ratios: Ratios,
    collection: Collection,
    strengths: Strengths,
    parameters: Parameters,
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
