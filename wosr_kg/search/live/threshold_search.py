"""Live top k: look at what is annotated near the request, and widen until nothing farther can matter.

Take every concept whose consim with a request concept is above some `level`, and call the excess
its gain. A resource then scores at most `level` plus the sum of its annotations' gains, divided by
the request's size. So once `level` is below the k-th score so far, only resources with enough gains
can be hits. This is the threshold algorithm (Fagin, Lotem and Naor, 2003), with the store adding up.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from wosr_kg.annotations.pairs import Column, Pairs, collect
from wosr_kg.annotations.reader import numbered
from wosr_kg.concepts.rules import Meaning
from wosr_kg.concepts.stored_weights import StoredWeights
from wosr_kg.errors import StoreChangedError
from wosr_kg.reachability import closure
from wosr_kg.records import Cut
from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.matcher import Matcher
from wosr_kg.scoring.query import Query
from wosr_kg.scoring.scores import scoring
from wosr_kg.search.live.candidates import SUMMED_AT_ONCE, Candidates
from wosr_kg.search.live.fragment import Fragment
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.store.dataset import Dataset

# These only steer how much is read: the answer is the same with any values.
_FIRST_LEVEL, _STEP = 0.85, 0.15
_LEAST_MARGIN, _MARGIN_STEP, _MOST_MARGIN = 0.01, 0.075, 0.15
_BOUNDS_WALKED = 200

_SLACK = 1e-12  # more than the error of a sum, and less than scores are rounded by
_NOTHING = Collection.of(np.empty(0, np.int32), np.empty(0, np.int32))

Contender = tuple[float, str]  # the most that it can score, negated, and its IRI: the lesser is the better


class ThresholdSearch:
    """One search by the paper's score. `hits` and `matcher` use the numbers of `resources` and `concepts`."""

    def __init__(
        self,
        request: Sequence[str],
        cut: Cut,
        paths: StoredWeights,
        dataset: Dataset,
        cells: Mapping[str, Meaning],
    ) -> None:
        self._request, self._cut, self._paths, self._cells = sorted(request), cut, paths, cells
        self._annotations = KnowledgeBase(dataset).annotations
        self._candidates = Candidates(dataset, self._annotations, cells)
        self._fragment = Fragment(paths, request)
        self._bounds = self._bounds_of_request()
        self._included = math.inf  # the level that the fragment is complete down to

        self._fetched: set[str] = set()
        self.fetched_triples: list[Pairs] = []
        self.meanings: dict[str, Meaning] = {}  # of the IRIs in those
        self._leaders = Pairs.of([])
        self._bar: Contender = (-cut.threshold, "")  # a hit is less than this
        self.resources: Sequence[str] = []
        self.matcher, self.concepts = self._matcher(_NOTHING), self._fragment.iris
        self.hits: tuple[Ids, Floats] = np.empty(0, np.int32), np.empty(0)

    def run(self) -> None:
        top, level = self._cut.top, _FIRST_LEVEL
        while top and level > 0:  # scout for good hits, which set a high bar
            self._fetch(self._contenders(level, shortlist=max(min(50 * top, 1000), 2 * top))[: 2 * top])
            if (level := level - _STEP) < -self._bar[0]:
                break

        contenders = self._contenders(self._proving_level())
        batch = top or len(contenders)
        while contenders := [contender for contender in contenders if contender < self._bar]:
            self._fetch(contenders[:batch])
            contenders, batch = contenders[batch:], 2 * batch

    def any_nearby(self) -> bool:
        """Whether anything is annotated close to the request, hit or not."""
        concepts, _ = self._near(_FIRST_LEVEL)
        found = self._candidates.near(dict.fromkeys(concepts, 1.0), self._paths.members(concepts), 0, 1)
        return any(len(pairs.resource) for pairs in found)

    def _proving_level(self) -> float:
        """Any below the bar will do. A lower one has more to add up, and fewer vectors to fetch."""
        bar, size = -self._bar[0], len(self._request)
        needed = max(min(3, (size - 1) / 2), size / 4)  # about how many exact matches a contender will need
        lowest = bar - min(max(needed * (1 - bar) / (size - needed), _LEAST_MARGIN), _MOST_MARGIN)
        level = bar
        while level > lowest:
            level = max(level - _MARGIN_STEP, lowest)
            nearness = np.sort(self._near(max(level, 0))[1].max(axis=1))[::-1]
            if len(nearness) > (most := SUMMED_AT_ONCE * 2 // 3):  # their aliases must fit too
                return max(min(float(nearness[most]) + 1e-6, bar - _LEAST_MARGIN), level, 0)
        return max(level, 0)

    def _bounds_of_request(self) -> dict[str, tuple[float, float]]:
        """The IC of each upper bound that has any, and the least IC of a request concept below it."""
        information = dict(zip(self._fragment.iris, self._fragment.weights.information.tolist(), strict=True))
        bounds: dict[str, tuple[float, float]] = {}
        for concept in sorted(self._request, key=information.__getitem__, reverse=True):
            above = closure(self._fragment.parents, [concept])
            bounds |= {
                bound: (information[bound], information[concept]) for bound in above if information[bound]
            }
        return bounds

    def _near(self, level: float) -> tuple[list[str], Floats]:
        """Every concept that is nearer than `level` to a request concept, and its similarity to each.

        One that meets request concept q at bound b is that near if its IC is below 2 IC(b) / level - IC(q).
        """
        if level < self._included:
            limits = {
                bound: limit
                for bound, (own, asked) in self._bounds.items()
                if (limit := 2 * own / max(level, _SLACK) - asked + 1e-6) >= own
            }
            # Nested bounds have the store walk a branch over and over.
            if len(limits) > _BOUNDS_WALKED or not level:
                highest = (b for b in limits if limits.keys().isdisjoint(self._fragment.parents[b]))
                limits = dict.fromkeys(highest, max(limits.values(), default=0.0))
            self._fragment.include(self._paths.below(limits))
            self._included = level
        iris = self._fragment.iris
        rows, columns = np.arange(len(iris), dtype=np.int32), self._fragment.numbered(self._request)
        similarity = self._matcher(_NOTHING).similarities(rows, columns, scoring().measure)
        near = np.flatnonzero(similarity.max(axis=1) > level)
        return [iris[concept] for concept in near.tolist()], similarity[near]

    def _contenders(self, level: float, shortlist: int | None = None) -> list[Contender]:
        """The unfetched resources that may be hits, most promising first."""
        concepts, similarity = self._near(level)
        gains, size = similarity - level, len(self._request)
        greatest = gains.max(axis=1)
        least = 0 if shortlist else size * (-self._bar[0] - 10**-DECIMALS - level)
        seen, near = Column(), Column()
        near.extend_coded(concepts, np.empty(0, np.int32))
        by_concept = dict(zip(concepts, greatest.tolist(), strict=True))
        for pairs in self._candidates.near(by_concept, self._paths.members(concepts), least, shortlist):
            seen.extend_coded(pairs.resources, pairs.resource)
            near.extend_coded(pairs.concepts, pairs.concept)

        # A pairing takes at most one gain for each annotation, and one for each request concept.
        resource, concept = seen.array(), near.array()
        by_request = np.zeros(len(seen.numbers))
        for column in gains.T:
            best = np.zeros(len(by_request))
            np.maximum.at(best, resource, column[concept])
            by_request += best
        gain = np.minimum(by_request, np.bincount(resource, greatest[concept], len(by_request)))
        ceilings = zip((-(level + gain / size + _SLACK).round(DECIMALS)).tolist(), seen.numbers, strict=True)
        return sorted(each for each in ceilings if each < self._bar and each[1] not in self._fetched)

    def _fetch(self, contenders: Sequence[Contender]) -> None:
        """Read whole vectors, score them exactly, and keep the best so far."""
        if not (iris := [iri for _, iri in contenders]):
            return
        in_triples, in_tables = self._annotations.vectors(iris)
        if {iri for pairs in (*in_triples, *in_tables) for iri in pairs.resources} != set(iris):
            raise StoreChangedError("the annotations kept changing while they were read")
        self._fetched.update(iris)
        self.fetched_triples += in_triples
        unseen = {iri for pairs in in_triples for iri in pairs.concepts} - self.meanings.keys()
        self.meanings |= self._paths.meanings(unseen)
        parts: list[tuple[Pairs, Mapping[str, Meaning]]] = [(pairs, self.meanings) for pairs in in_triples]
        parts += [(pairs, self._cells) for pairs in in_tables]
        parts.append((self._leaders, {iri: Meaning(iri) for iri in self._leaders.concepts}))

        fragment = self._fragment
        named = {
            meanings[text].concept for pairs, meanings in parts for text in pairs.concepts if text in meanings
        }
        fragment.include(named - {""})
        vectors = [numbered(pairs, meanings, fragment.numbers) for pairs, meanings in parts]
        self.resources, collection = collect(vectors, fragment.hierarchy)
        self.matcher, self.concepts = self._matcher(collection), fragment.iris
        self.hits = hits, scores = self.matcher.top(
            Query.of(fragment.numbered(self._request).tolist(), scoring()), *self._cut[:2]
        )

        kept = ((self.resources[hit], collection.concepts_of(hit).tolist()) for hit in hits.tolist())
        self._leaders = Pairs.of((iri, self.concepts[concept]) for iri, vector in kept for concept in vector)
        if len(hits) == self._cut.top:
            self._bar = (-float(scores[-1]), self.resources[hits[-1]])

    def _matcher(self, collection: Collection) -> Matcher:
        return scoring().matcher(self._fragment.hierarchy, self._fragment.weights, collection)
