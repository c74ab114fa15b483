"""The likelihood score: how much better a resource explains a request than chance does.

Each of the m request concepts q comes by chance, or from one of the resource's n annotations a, which are
drawn by their strength s = √frequency and may be reported imprecisely. A report that may fall anywhere
below c is 1 / w(c) times as likely to be q as chance is. The score is the mean, over q, of

    log(1 + scale · Σ s(a) · imprecision^steps · (w(lub(q, a))^-sharpness - 1)) + support · Σ s(a below q)

where scale = trust · n^(prior / √m) / (Σ s)^dilution, and `steps` counts those of q and a that are more
specific than their lub. The mixture with chance is that of query likelihood (Zhai and Lafferty, 2001).
"""

from typing import NamedTuple, Self

import numpy as np

from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids, Mask, Offsets
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.hierarchy import Hierarchy, Weights
from wosr_kg.scoring.kernels.evidence import find_strengths, weigh_rows
from wosr_kg.scoring.kernels.ratios import Ratios, bound_evidence, find_ratios
from wosr_kg.scoring.kernels.walks import find_lubs
from wosr_kg.scoring.matcher import UNPAIRED, Matcher, Pair, Score, best
from wosr_kg.scoring.query import Query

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


class LikelihoodMatcher(Matcher):
    def __init__(
        self,
        hierarchy: Hierarchy,
        weights: Weights,
        collection: Collection,
        parameters: Parameters = Parameters(),  # noqa: B008 (immutable)
    ) -> None:
        super().__init__(hierarchy, weights, collection)
        if np.isnan(collection.frequency).all():  # where nothing has a frequency, annotations are plain facts
            parameters = parameters._replace(unrated=1.0)
        self.parameters = parameters
        self._strengths = find_strengths(collection, parameters)

    def top(
        self, query: Query, top: int | None, threshold: float, allowed: Mask | None = None
    ) -> tuple[Ids, Floats]:
        ratios, own = self._ratios(query, self.annotated), self.parameters
        bounds = bound_evidence(ratios, self.collection, self._strengths, own.prior, own.support)
        if allowed is not None:
            bounds[~allowed] = -1.0
        bar = threshold
        if top is not None and top < len(bounds):  # the most promising rows set a bar that few others reach
            promising = np.argpartition(bounds, -top)[-top:].astype(np.int32)
            if bounds[promising[0]] > threshold:
                bar = max(bar, self._weigh(ratios, promising)[0].min())
        rows = (bounds >= bar - _STEP).nonzero()[0].astype(np.int32)
        return best(self.collection.resource[rows], self._weigh(ratios, rows)[0], top, threshold)

    def scores(self, query: Query, resources: Ids) -> Floats:
        rows = self.collection.row[resources]
        return self._weigh(self._ratios(query, self.part_for(rows)), rows)[0]

    def explain(self, query: Query, resources: Ids) -> list[list[Pair]]:
        """Each request concept has its evidence, and meets the annotation that gave the most.

        Each absent concept that counted against the resource follows, with negative evidence.
        """
        rows = self.collection.row[resources]
        ratios = self._ratios(query, self.part_for(rows))
        places = [*query.places, *range(ratios.present, len(ratios.lubs.request))]
        return [self._pairs(ratios, places, row) for row in rows.reshape(-1, 1)]

    def within(self, resources: Ids) -> Self:
        return type(self)(self.hierarchy, self.weights, self.collection.subset(resources), self.parameters)

    def _pairs(self, ratios: Ratios, places: list[int], row: Ids) -> list[Pair]:
        lubs, collection = ratios.lubs, self.collection
        _, evidence, entries = self._weigh(ratios, row)
        pairs = []
        for place in places:
            asked = int(lubs.request[place])
            if entries[place] >= 0:
                matched = int(collection.concept[collection.columns[entries[place]]])
                lub = int(self.weights.by_rank[lubs.rank[lubs.group[matched], place]])
                pairs.append((asked, matched, lub, round(float(evidence[place]), DECIMALS)))
            elif place < ratios.present:
                pairs.append((asked, UNPAIRED, UNPAIRED, 0.0))
        return pairs

    def _ratios(self, query: Query, part: Hierarchy) -> Ratios:
        lubs, own = (
            find_lubs(part, self.weights, np.concatenate((query.concepts, query.absent))),
            self.parameters,
        )
        return find_ratios(
            lubs, len(query.concepts), self.weights, self.collection, own.sharpness, own.imprecision
        )

    def _weigh(self, ratios: Ratios, rows: Ids) -> tuple[Floats, Floats, Offsets]:
        last = np.empty(len(ratios.lubs.request)), np.empty(len(ratios.lubs.request), np.int64)
        scores = weigh_rows(rows, ratios, self.collection, self._strengths, self.parameters, *last)
        return scores.round(DECIMALS), *last


LIKELIHOOD = Score(
    summary="how much better the resource explains the request than chance does",
    matcher=LikelihoodMatcher,
    takes=("absent",),
)
