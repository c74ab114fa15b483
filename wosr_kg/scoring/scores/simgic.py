"""simGIC: the Jaccard index of two sets' upper bounds, weighted by their IC.

simgic = Σ IC(c) over the concepts at or above both sets / Σ IC(c) over those at or above either

Pesquita et al. (2008), doi:10.1186/1471-2105-9-S5-S4.
"""

from functools import cached_property

import numpy as np

from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids
from wosr_kg.scoring.kernels.closures import shared_information, total_information, upper_bounds
from wosr_kg.scoring.matcher import UNPAIRED, Matcher, Pair, Score
from wosr_kg.scoring.query import Query


class SimgicMatcher(Matcher):
    def scores(self, query: Query, resources: Ids) -> Floats:
        both, either = self._sums(query, resources)
        return (both / either).round(DECIMALS)

    def explain(self, query: Query, resources: Ids) -> list[list[Pair]]:
        """Each request concept meets the annotation with which it has the most specific lub.

        The values add up to the score: a shared bound's IC is divided among the request concepts below it.
        """
        bounds = self._above(query.concepts)
        below = np.array([np.isin(bounds, self._above(np.array([own], np.int32))) for own in query.asked])
        credits = below * self.weights.information[bounds] / below.sum(axis=0)
        lubs, explained = self.lubs_for(query.concepts, self.collection.row[resources]), []
        for resource, either in zip(resources.tolist(), self._sums(query, resources)[1], strict=True):
            vector = self.collection.concepts_of(resource)
            values = (credits @ np.isin(bounds, self._above(vector)) / either).round(DECIMALS)
            vector = vector[self.weights.rank[vector].argsort()]  # of equals, the nearest to the lub is met
            ranks = lubs.rank[lubs.group[vector]][:, query.places]
            met = vector[ranks.argmax(axis=0)], self.weights.by_rank[ranks.max(axis=0)]
            matched, lub = np.where(values > 0, met, UNPAIRED).tolist()
            explained.append(list(zip(query.asked, matched, lub, values.tolist(), strict=True)))
        return explained

    def _sums(self, query: Query, resources: Ids) -> tuple[Floats, Floats]:
        """Of the IC above both, and above either. Sets with no information score 0."""
        information, rows = self.weights.information, self.collection.row[resources]
        bounds = self._above(query.concepts)
        both = shared_information(self.part_for(rows), information, self.collection, bounds, rows)
        return both, np.maximum(information[bounds].sum() + self._totals[rows] - both, 1e-300)

    def _above(self, concepts: Ids) -> Ids:
        return upper_bounds(self.hierarchy, concepts)

    @cached_property
    def _totals(self) -> Floats:
        return total_information(self.hierarchy, self.weights.information, self.collection)


SIMGIC = Score(summary="the information above both sets, over that above either", matcher=SimgicMatcher)
