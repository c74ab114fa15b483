"""What every score has: a description of what it takes, and a matcher that ranks a collection by it."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from wosr_kg.scoring.arrays import Floats, Ids, Mask
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.hierarchy import Hierarchy, Weights
from wosr_kg.scoring.kernels.compiled import in_threads
from wosr_kg.scoring.kernels.walks import Lubs, find_lubs, part_above
from wosr_kg.scoring.measures import Measure
from wosr_kg.scoring.query import Query
from wosr_kg.scoring.similarity import Similarity

if TYPE_CHECKING:
    from wosr_kg.scoring.scores import Scoring

Part = Literal["measure", "divisor", "importance", "absent"]
# A request concept, the annotation that it met, their lub, and what that was worth.
Pair = tuple[int, int, int, float]
UNPAIRED = -1  # in place of the annotation and the lub
# What a climb costs to start, and for each annotation, in edges of a pass down.
_CLIMB_SETUP, _CLIMB_STEP = 20_000, 20


@dataclass(frozen=True, kw_only=True)
class Score:
    summary: str  # a phrase for help texts
    matcher: type["Matcher"]
    takes: tuple[Part, ...] = ()
    measure: Measure | None = None  # its own, if it takes none and needs one
    divisors: Mapping[str, "Score"] = field(default_factory=dict)  # what it becomes with each
    one_to_one: bool = False  # it uses no concept twice
    prunable: bool = False  # the bound of pruning.py holds for it as that stands


class Matcher(Similarity, ABC):
    """Scores the resources of a collection. Threads may share it.

    A new one needs only `scores` and `explain`. With a bound on its score, it can do `top` sooner.
    """

    def __init__(self, hierarchy: Hierarchy, weights: Weights, collection: Collection) -> None:
        super().__init__(hierarchy, weights)
        self.collection = collection
        self._latest = threading.local()  # the steps of one search, and its explanation, share their lubs

    @abstractmethod
    def scores(self, query: Query, resources: Ids) -> Floats:
        """The score of each of `resources`, rounded to DECIMALS."""

    @abstractmethod
    def explain(self, query: Query, resources: Ids) -> list[list[Pair]]:
        """For each resource, a pair for each concept that was asked for; then any others that counted."""

    def top(
        self, query: Query, top: int | None, threshold: float, allowed: Mask | None = None
    ) -> tuple[Ids, Floats]:
        """The best resources that score above `threshold`, with their scores. `allowed` masks rows."""
        resources = self.collection.resource if allowed is None else self.collection.resource[allowed]
        return best(resources, self.scores(query, resources), top, threshold)

    def count(self, query: Query, threshold: float, allowed: Mask | None = None) -> int:
        """How many resources score above `threshold`."""
        return len(self.top(query, None, threshold, allowed)[0])

    def score_matrix(self, requests: Ids, resources: Ids, scoring: "Scoring") -> Floats:
        """The score of each of `resources` for the vector of each of `requests`."""
        rows = in_threads(
            lambda one: self.scores(self.query_like(one, scoring), resources), requests.tolist()
        )
        return np.array(rows).reshape(len(requests), len(resources))

    def query_like(self, resource: int, scoring: "Scoring") -> Query:
        return Query.of(self.collection.concepts_of(resource).tolist(), scoring)

    def within(self, resources: Ids) -> Self:
        """The same scores for only some resources, which it numbers by their place in `resources`."""
        return type(self)(self.hierarchy, self.weights, self.collection.subset(resources))

    def for_batch(self) -> Self:
        """One that may hold more memory, for as long as it is kept, to answer very many queries sooner."""
        return self

    def prepare(self) -> None:
        """Build now whatever only many searches repay."""

    @cached_property
    def annotated(self) -> Hierarchy:
        """A pass down the hierarchy need go only as far as there are annotations."""
        return part_above(self.hierarchy, self.collection.concept).downwards()

    def part_for(self, rows: Ids) -> Hierarchy:
        """A part of the hierarchy that holds all that is above the annotations of some rows."""
        if self._are_few(rows):
            return part_above(self.hierarchy, self.collection.concepts_in(rows))
        return self.annotated

    def all_lubs(self, request: Ids) -> Lubs:
        """The lubs of a request with every annotation."""
        lubs = self._latest.lubs = find_lubs(self.annotated, self.weights, request)
        return lubs

    def lubs_for(self, request: Ids, rows: Ids) -> Lubs:
        """The lubs of a request with at least the annotations of some rows."""
        lubs: Lubs | None = getattr(self._latest, "lubs", None)
        if lubs and lubs.request.data == request.data:
            return lubs
        if self._are_few(rows):
            return find_lubs(self.part_for(rows), self.weights, request)
        return self.all_lubs(request)

    def _are_few(self, rows: Ids) -> bool:
        """Whether a climb from their annotations is sooner done than a pass down to all."""
        collection = self.collection
        annotations = len(rows) * len(collection.columns) / max(len(collection.row), 1)
        climb = _CLIMB_SETUP + _CLIMB_STEP * annotations
        return climb < len(self.hierarchy.parents) and annotations < len(collection.concept)


def best(resources: Ids, scores: Floats, top: int | None, threshold: float) -> tuple[Ids, Floats]:
    """The order of every answer: by descending score, and then by resource."""
    if top and len(scores) > 20 * top:
        leading = scores >= np.partition(scores, -top)[-top]
        resources, scores = resources[leading], scores[leading]
    order = np.lexsort((resources, -scores))[:top]
    if len(order) and scores.item(order.item(-1)) <= threshold:
        order = order[scores[order] > threshold]
    return resources.take(order), scores.take(order)
