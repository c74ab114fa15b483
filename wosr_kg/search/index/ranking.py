"""A request in numbers, and its ranking. This is the part of a search that a cluster's workers run."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from wosr_kg.reachability import closure, grouped
from wosr_kg.scoring.arrays import Floats, Ids, Mask
from wosr_kg.scoring.scores import Scoring
from wosr_kg.search.index.snapshot import Snapshot
from wosr_kg.search.resolution import Filters, ResolvedRequest

if TYPE_CHECKING:
    from wosr_kg.scoring.likelihood import LikelihoodMatcher
    from wosr_kg.scoring.matcher import Matcher

Job = ResolvedRequest[int]
Found = tuple[Ids, Floats]  # resources and their scores


class Ranker:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._allowed = lru_cache(8)(partial(_rows_passing, snapshot))  # a batch tends to repeat its filters

    @cached_property
    def matcher(self) -> "Matcher":
        """It brings Numba and SciPy with it, which building and saving an index do without."""
        from wosr_kg.scoring.matcher import Matcher

        return Matcher(self._snapshot.hierarchy, self._snapshot.weights, self._snapshot.collection)

    @cached_property
    def _likelihood(self) -> "LikelihoodMatcher":
        from wosr_kg.scoring.likelihood import LikelihoodMatcher

        return LikelihoodMatcher(self._snapshot.hierarchy, self._snapshot.weights, self._snapshot.collection)

    def matcher_for(self, scoring: Scoring, absent: Sequence[int] = ()) -> "Matcher | LikelihoodMatcher":
        if not scoring.is_likelihood:
            return self.matcher
        return self._likelihood.given(np.array(sorted(absent), np.int32)) if absent else self._likelihood

    def rank(self, job: Job) -> Found:
        """The hits down to the cut's depth, so those before its offset too."""
        request, top, threshold = np.array(sorted(job.concepts), np.int32), job.cut.depth, job.cut.threshold
        allowed = self._allowed(job.filters) if job.filters else None
        resources, scores = self.matcher_for(job.scoring, job.absent).top(
            request, job.scoring, top and top + len(job.left_out), threshold, allowed
        )
        for own in job.left_out:
            others = resources != own
            resources, scores = resources[others], scores[others]
        return (resources[:top], scores[:top]) if job.left_out else (resources, scores)

    def count(self, job: Job) -> int:
        """How many resources score above the threshold."""
        return len(self.rank(job._replace(cut=job.cut._replace(top=None)))[0])

    def scores(self, job: Job, resources: Ids) -> Floats:
        """The score of each of `resources`, whatever the cut. It is 0 for one that could not be a hit."""
        request = np.array(sorted(job.concepts), np.int32)
        scores = self.matcher_for(job.scoring, job.absent).scores(request, job.scoring, resources)
        if job.filters:
            scores *= self._allowed(job.filters)[self._snapshot.collection.row[resources]]
        return np.where(np.isin(resources, job.left_out), 0.0, scores)

    def rank_all(self, jobs: Sequence[Job]) -> list[Found]:
        return list(map(self.rank, jobs))


def _rows_passing(snapshot: Snapshot, filters: Filters[int]) -> Mask:
    from wosr_kg.scoring.kernels.walks import rows_at_or_below

    hierarchy, collection, types = snapshot.hierarchy, snapshot.collection, snapshot.types
    allowed = np.full(len(collection.row), not filters.types)
    if filters.types:
        below = closure(grouped(zip(types.parent.tolist(), types.child.tolist(), strict=True)), filters.types)
        allowed[collection.row[types.resource[np.isin(types.type, list(below))]]] = True
    if filters.among is not None:
        chosen = np.zeros(len(allowed), np.bool_)
        chosen[collection.row[np.fromiter(filters.among, np.int32, len(filters.among))]] = True
        allowed &= chosen
    for concept in filters.require:
        allowed &= rows_at_or_below(hierarchy, collection, concept)
    for concept in filters.without:
        allowed &= ~rows_at_or_below(hierarchy, collection, concept)
    return allowed
