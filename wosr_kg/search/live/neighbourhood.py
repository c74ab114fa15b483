"""The concepts that are near a request, found by walking down from its upper bounds."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np

from wosr_kg.reachability import closure
from wosr_kg.scoring import pruning
from wosr_kg.scoring.arrays import Floats, Ids
from wosr_kg.scoring.query import Query
from wosr_kg.scoring.similarity import Similarity
from wosr_kg.search.live.weights_copy import WeightsCopy

_LIMIT_SLACK = 1e-6
_SPREAD, _LEVELS_TRIED = 0.15, 25
_COST_OF_A_CONCEPT = 5  # in annotations


class Near(NamedTuple):
    """The terms of the bound in scoring/pruning.py, for one level."""

    granted: float
    concepts: Ids  # all that have a gain
    gains: Floats  # [concept, request concept]
    gain: Floats  # of each concept, from the whole request


class Neighbourhood:
    """A level is a share of the greatest similarity there can be, which under Resnik's measure is not 1."""

    def __init__(
        self,
        query: Query,
        bounds: Mapping[int, float],
        copy: WeightsCopy,
        excluded: set[int],
        counts: Callable[[Ids], Floats] | None,
    ) -> None:
        """No hit is annotated with an `excluded` concept. `counts` gives some concepts' annotations."""
        self._query, self._bounds, self._copy, self._excluded = query, bounds, copy, excluded
        self.counts = counts
        self._similarity = Similarity(copy.hierarchy, copy.weights)
        asked = query.concepts.tolist()
        self._above = {concept: closure(copy.parents, [concept]) for concept in asked}
        self._peaks: Floats = np.array(
            [self._similarity.similarity(each, each, query.scoring.measure) for each in asked]
        )
        self.best_score = pruning.granted(self._peaks, query.shares)

    def near(self, level: float) -> Near:
        """With counts, common request concepts get a higher level and rare ones a lower, around this one."""
        query, lowest = self._query, max(level - _SPREAD, 0) if self.counts else level
        concepts = self._within(lowest * self._peaks)
        similarity = self._similarity.similarities(concepts, query.concepts, query.scoring.measure)
        levels = level * self._peaks
        if self.counts:
            levels = self._cheapest(lowest, level, similarity, self.counts(concepts) + _COST_OF_A_CONCEPT)
        gains = pruning.gain(similarity, levels, query.shares)
        gain = reduce(
            lambda first, second: pruning.combined(first, second, query.scoring.one_to_one), gains.T
        )
        some = gain > 0
        return Near(pruning.granted(levels, query.shares), concepts[some], gains[some], gain[some])

    def _cheapest(self, lowest: float, level: float, similarity: Floats, costs: Floats) -> Floats:
        """The levels that grant no more than `level` does, and leave the fewest annotations to add up.

        Each request concept trades what it costs against what it grants, at one rate for all (Everett, 1963).
        """
        choices = np.outer(self._peaks, np.linspace(lowest, 1, _LEVELS_TRIED))
        cost = np.array(
            [costs @ (own[:, None] > tried) for own, tried in zip(similarity.T, choices, strict=True)]
        )
        grant = choices * self._query.shares[:, None]
        for rate in np.geomspace(1e2, 1e10, 400).tolist():
            chosen: Floats = np.take_along_axis(choices, (cost + rate * grant).argmin(axis=1)[:, None], 1)[
                :, 0
            ]
            if pruning.granted(chosen, self._query.shares) <= level * self.best_score:
                return chosen
        return level * self._peaks

    def _within(self, levels: Floats) -> Ids:
        """At least every concept that is nearer to a request concept than its level."""
        measure, bounds = self._query.scoring.measure, self._bounds
        limits = {
            (pruning.information_limit(measure, level, bounds[bound], bounds[concept]) + _LIMIT_SLACK, bound)
            for (concept, above), level in zip(self._above.items(), levels.tolist(), strict=True)
            for bound in above
        }
        # The widest limit goes first, so no concept need be visited twice.
        information, children, found = self._copy.information, self._copy.children, set()
        for limit, bound in sorted(limits, reverse=True):
            pending = [bound]
            while pending:
                if (concept := pending.pop()) not in found and information[concept] <= limit:
                    found.add(concept)
                    pending += children.get(concept, ())
        return np.array(sorted((found | self._above.keys()) - self._excluded), np.int32)
