"""Live top k: look at what is annotated near the request, and widen until nothing farther can matter.

A first round at a high level finds some good hits, whose k-th score is the bar. A second, at a level below
the bar, has the store add up the gains of scoring/pruning.py and name every resource that might pass it.
Those are fetched and scored, most promising first, until the bar has risen above the rest.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wosr_kg.annotations.pairs import Pairs
from wosr_kg.request import Cut
from wosr_kg.scoring.arrays import DECIMALS
from wosr_kg.scoring.matcher import Matcher
from wosr_kg.scoring.query import Query
from wosr_kg.search.live.annotation_sources import AnnotationSources
from wosr_kg.search.live.candidates import candidates
from wosr_kg.search.live.compound_queries import MOST_SORTED
from wosr_kg.search.live.conditions import Conditions
from wosr_kg.search.live.descriptions import Descriptions
from wosr_kg.search.live.neighbourhood import Near, Neighbourhood
from wosr_kg.search.live.weights_copy import WeightsCopy

# These only steer how much is read: the answer is the same with any values.
# The first level, the resources tried for each hit, and how far below a round's level the proof may start.
_SCOUTING, _SCOUTING_OF_MANY, _STEP = (0.75, 2, 0.4), (0.83, 15, 0.5), 0.25
_MARGIN, _LEAST_MARGIN, _MOST_MARGIN = 0.8, 0.02, 0.2
_SHORTLIST, _MOST_CONCEPTS, _MOST_CONCEPTS_OF_MANY = 300, 1500, 10_000

_SLACK = 1e-12  # more than the error of a sum, and less than scores are rounded by

Standing = tuple[float, str]  # a score, negated, and the resource's IRI: the lesser is the better


class Scored(NamedTuple):
    standing: Standing
    matcher: Matcher
    descriptions: Descriptions
    place: int  # in `descriptions`


@dataclass
class ThresholdSearch:
    """One search. `hits` holds the best so far, in order; if the cut asks for their total, all of them."""

    query: Query
    cut: Cut
    copy: WeightsCopy
    sources: AnnotationSources
    conditions: Conditions
    hits: list[Scored] = field(default_factory=list)
    fetched: set[str] = field(default_factory=set)
    in_triples: list[Pairs] = field(default_factory=list)  # the annotations that were met
    _passed: int = 0

    def run(self, neighbourhood: Neighbourhood) -> None:
        level, tried, longest_step = _SCOUTING_OF_MANY if neighbourhood.counts else _SCOUTING
        while self._depth:
            proving = self._proving_level(neighbourhood)
            near = self._near(neighbourhood, max(level, proving), level + _STEP / 2)
            contenders, others = self._contenders(near, min(max(_SHORTLIST, 4 * self._depth), MOST_SORTED))
            self.score([iri for _, iri in contenders[: tried * self._depth]])
            if (-others, "") >= self._bar:
                return self._settle(contenders)
            self.conditions.joins_broad |= 2 * self._passed < len(self.fetched)
            if level - self._proving_level(neighbourhood) <= longest_step:
                break
            level -= _STEP

        proving = self._proving_level(neighbourhood)
        near = self._near(neighbourhood, proving, (proving + self._bar_level(neighbourhood)) / 2)
        return self._settle(self._contenders(near, None)[0])

    def score(self, iris: Collection[str], *, frequencies: bool = False) -> None:
        """Fetch some resources, score them exactly, and keep the best so far."""
        self.fetched.update(iris)
        found = Descriptions.read(iris, self.copy, self.sources, self.conditions, frequencies=frequencies)
        self.in_triples += found.in_triples
        self._passed += len(found.passing)
        if found.passing:
            matcher = self.query.scoring.matcher(self.copy.hierarchy, self.copy.weights, found.collection)
            scores = matcher.scores(self.query, np.array(found.passing, np.int32)).tolist()
            standings = (
                (-score, found.iris[place]) for score, place in zip(scores, found.passing, strict=True)
            )
            bar = self._bar
            self.hits += (
                Scored(standing, matcher, found, place)
                for standing, place in zip(standings, found.passing, strict=True)
                if standing < bar
            )
            self.hits = sorted(self.hits, key=lambda hit: hit.standing)[: self._depth]

    @property
    def _depth(self) -> int | None:
        return None if self.cut.counted else self.cut.depth

    @property
    def _bar(self) -> Standing:
        """A new hit must be less than this."""
        return self.hits[-1].standing if len(self.hits) == self._depth else (-self.cut.threshold, "")

    def _bar_level(self, neighbourhood: Neighbourhood) -> float:
        return min(-self._bar[0] / max(neighbourhood.best_score, _SLACK), 1.0)

    def _proving_level(self, neighbourhood: Neighbourhood) -> float:
        """Any below the bar will do. A lower one has more to add up, and fewer resources to fetch."""
        bar, size = self._bar_level(neighbourhood), len(self.query.concepts)
        margin = _MARGIN * (1 - bar) * (1 - 1 / size) ** 2
        return max(bar - min(max(margin, _LEAST_MARGIN), _MOST_MARGIN), 0.0)

    def _near(self, neighbourhood: Neighbourhood, wanted: float, highest: float) -> Near:
        """At the level that is wanted, or up to the `highest` if too many concepts are that near."""
        fitting = (
            store.most_values * 3 // 4 for store in self.sources.annotated_stores
        )  # with their aliases
        most = min([_MOST_CONCEPTS_OF_MANY if neighbourhood.counts else _MOST_CONCEPTS, *fitting])
        for level in np.linspace(wanted, max(highest, wanted), 3).tolist():
            if len((near := neighbourhood.near(level)).concepts) <= most:
                break
        return near

    def _contenders(self, near: Near, limit: int | None) -> tuple[list[Standing], float]:
        """The best standing that each may reach, best first; and the most that any other resource scores."""
        least = -self._bar[0] - 10**-DECIMALS - near.granted
        found = candidates(near, least, limit, self.copy, self.sources, self.conditions)
        ceilings = (near.granted + found.gains + _SLACK).round(DECIMALS)
        bar, admit = self._bar, self.conditions.admit
        standings = zip((-ceilings).tolist(), found.iris, strict=True)
        contenders = sorted(
            each for each in standings if each < bar and each[1] not in self.fetched and admit(each[1])
        )
        return contenders, round(near.granted + found.unseen + _SLACK, DECIMALS)

    def _settle(self, contenders: list[Standing]) -> None:
        batch = 3 * self._depth if self._depth else len(contenders)
        while contenders := [each for each in contenders if each < self._bar and each[1] not in self.fetched]:
            self.score([iri for _, iri in contenders[:batch]])
            batch *= 4
