"""The ranking of a request in numbers. This is the part of a search that a cluster's workers run."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property, lru_cache, partial
from typing import Self

import numpy as np

from wosr_kg.scoring.arrays import Floats, Ids
from wosr_kg.scoring.kernels.compiled import always_compile
from wosr_kg.scoring.matcher import Matcher
from wosr_kg.scoring.query import Query
from wosr_kg.scoring.scores import Scoring, scoring
from wosr_kg.search.index.selection import Selection
from wosr_kg.search.index.snapshot import Snapshot
from wosr_kg.search.resolution import ResolvedRequest

Job = ResolvedRequest[int]
Found = tuple[Ids, Floats]  # resources and their scores


class Ranker:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._matchers: dict[type[Matcher], Matcher] = {}
        self._selection = lru_cache(8)(partial(Selection, snapshot))  # applications tend to repeat filters

    @cached_property
    def matcher(self) -> Matcher:
        """That of the paper's score. Any gives the lubs and similarities of concepts."""
        return self.matcher_for(scoring())

    def matcher_for(self, chosen: Scoring) -> Matcher:
        if (matcher := self._matchers.get(chosen.score.matcher)) is None:
            own = self._snapshot
            matcher = self._matchers[chosen.score.matcher] = chosen.matcher(
                own.hierarchy, own.weights, own.collection
            )
        return matcher

    def for_batch(self) -> Self:
        """One that may hold more memory, for as long as it is kept, to rank very many requests sooner."""
        batch = copy(self)
        batch._matchers = self._matchers | {type(self.matcher): self.matcher.for_batch()}
        return batch

    def prepare(self) -> None:
        """Get ready for many requests now, and not once they have shown that it pays."""
        always_compile()
        self.matcher.prepare()

    def rank(self, job: Job) -> Found:
        """The hits down to the cut's depth, so those before its offset too."""
        matcher, top = self.matcher_for(job.scoring), job.cut.depth
        asked = query_of(job), top and top + len(job.left_out), job.cut.threshold
        resources, scores = (
            self._selection(job.filters).top(matcher, *asked) if job.filters else matcher.top(*asked)
        )
        for own in job.left_out:
            others = resources != own
            resources, scores = resources[others], scores[others]
        return (resources[:top], scores[:top]) if job.left_out else (resources, scores)

    def rank_all(self, jobs: Sequence[Job]) -> list[Found]:
        return list(map(self.rank, jobs))

    def count(self, job: Job) -> int:
        """How many resources score above the threshold."""
        allowed = self._selection(job.filters).allowed if job.filters else None
        if job.left_out:
            rows = self._snapshot.collection.row
            allowed = np.ones(len(rows), np.bool_) if allowed is None else allowed.copy()
            allowed[rows[list(job.left_out)]] = False
        return self.matcher_for(job.scoring).count(query_of(job), job.cut.threshold, allowed)

    def scores(self, job: Job, resources: Ids | None = None) -> Floats:
        """The score of each of `resources`, or of all, whatever the cut. One that is left out has 0."""
        rows = self._snapshot.collection.row
        resources = np.arange(len(rows), dtype=np.int32) if resources is None else resources
        scores = self.matcher_for(job.scoring).scores(query_of(job), resources)
        if job.filters:
            scores *= self._selection(job.filters).allowed[rows[resources]]
        if job.left_out:
            scores[np.isin(resources, job.left_out)] = 0.0
        return scores


def query_of(job: Job) -> Query:
    return Query.of(job.concepts, job.scoring, job.importance(job.concepts), job.absent)
