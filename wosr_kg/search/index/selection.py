"""The resources of an index that pass a request's filters."""

from functools import cached_property

import numpy as np

from wosr_kg.iterables import grouped
from wosr_kg.reachability import closure
from wosr_kg.scoring.arrays import Floats, Ids, Mask
from wosr_kg.scoring.kernels.walks import rows_at_or_below
from wosr_kg.scoring.matcher import Matcher
from wosr_kg.scoring.query import Query
from wosr_kg.search.index.snapshot import Snapshot
from wosr_kg.search.resolution import Filters

_SMALL_SHARE = 1 / 8


class Selection:
    """A mask over the rows. A small one that is used again gets a collection of its own to search."""

    def __init__(self, snapshot: Snapshot, filters: Filters[int]) -> None:
        self.allowed = _rows_passing(snapshot, filters)
        self._collection = snapshot.collection
        self._is_small = 0 < np.count_nonzero(self.allowed) <= _SMALL_SHARE * len(self.allowed)
        self._matchers: dict[type[Matcher], Matcher | None] = {}  # None after a first use

    def top(self, whole: Matcher, query: Query, top: int | None, threshold: float) -> tuple[Ids, Floats]:
        if not self._is_small or (kind := type(whole)) not in self._matchers:
            self._matchers.setdefault(type(whole))
            return whole.top(query, top, threshold, self.allowed)
        if (own := self._matchers[kind]) is None:
            own = self._matchers[kind] = whole.within(self._resources)
        places, scores = own.top(query, top, threshold)
        return self._resources[places], scores

    @cached_property
    def _resources(self) -> Ids:
        return np.sort(self._collection.resource[self.allowed])


def _rows_passing(snapshot: Snapshot, filters: Filters[int]) -> Mask:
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
