"""Live top k: read what is annotated near the request, and widen until nothing unread can matter.

This is the threshold algorithm (Fagin, Lotem and Naor, 2003). Once every concept whose consim with
a request concept is at least `level` has been read, an unseen resource scores below `level`, and a
seen one at most the mean, over the request, of its best match or `level`.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from wosr_kg.errors import StoreChangedError
from wosr_kg.graph.annotations import Annotations, numbered
from wosr_kg.graph.fragment import Fragment
from wosr_kg.graph.links import closure
from wosr_kg.graph.pairs import Column, Pairs, collect
from wosr_kg.graph.paths import WeightPaths
from wosr_kg.graph.rules import Meaning
from wosr_kg.model import Cut
from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.matcher import Matcher
from wosr_kg.scoring.scores import scoring

_STEP = 0.05
_LOOK_AHEAD = 0.15  # concepts are cheap beside annotations, so they are fetched a few steps early
_BOUNDS_WALKED = 200
_SLACK = 1e-12  # more than the error of a sum, and less than scores are rounded by
_NOTHING = Collection.of(np.empty(0, np.int32), np.empty(0, np.int32))


class Widening:
    """One search by the paper's score. `hits` and `matcher` use the numbers of `resources` and `concepts`."""

    def __init__(
        self,
        request: Sequence[str],
        cut: Cut,
        paths: WeightPaths,
        annotations: Annotations,
        cells: Mapping[str, Meaning],
    ) -> None:
        self._request, self._cut = sorted(request), cut
        self._paths, self._annotations, self._cells = paths, annotations, cells
        self.fragment = Fragment(paths, request)
        self._bounds = self._bounds_of_request()
        self._included = math.inf  # the level that the fragment is complete down to

        self._seen, self._near = Column(), Column()  # the resource and concept of each annotation read
        self._near_similarity = np.empty((0, len(request)))
        self._fetched: set[int] = set()

        self.meanings: dict[str, Meaning] = {}  # of the IRIs in fetched annotations
        self.fetched_triples: list[Pairs] = []
        self._vector_size = 10.0
        self._leaders = Pairs.of([])
        self._bar = (-cut.threshold, "")  # a hit's (-score, IRI) is less than this
        self.resources: Sequence[str] = []
        self.matcher, self.concepts = self._matcher(_NOTHING), self.fragment.iris
        self.hits: tuple[Ids, Floats] = np.empty(0, np.int32), np.empty(0)

    def run(self) -> None:
        level = 1.0 if self._cut.top else min(self._cut.threshold, 1.0)
        while True:
            cost = self._read_down_to(level)
            contenders = self._contenders(level)
            closed = level <= self._cut.threshold or level < -self._bar[0] - 10**-DECIMALS
            # Widening lowers the bounds of the seen too, which may cost less than fetching their vectors.
            if level == 0 or (closed and len(contenders) * self._vector_size <= 2 * cost + 200):
                break
            if self._cut.top or not self._fetched:
                self._fetch([number for _, _, number in contenders[: self._cut.top or 10]])
            level = max(round(level - _STEP, DECIMALS), 0.0)

        batch = 2 * self._cut.top if self._cut.top else len(contenders)
        while contenders := [entry for entry in contenders if entry[:2] < self._bar]:
            self._fetch([number for _, _, number in contenders[:batch]])
            contenders, batch = contenders[batch:], 2 * batch

    def _bounds_of_request(self) -> dict[str, tuple[float, float]]:
        """The IC of each upper bound that has any, and the least IC of a request concept below it."""
        information = dict(zip(self.fragment.iris, self.fragment.weights.information.tolist(), strict=True))
        bounds: dict[str, tuple[float, float]] = {}
        for concept in sorted(self._request, key=information.__getitem__, reverse=True):
            above = closure(self.fragment.parents, [concept])
            bounds |= {
                bound: (information[bound], information[concept]) for bound in above if information[bound]
            }
        return bounds

    def _include_down_to(self, level: float) -> None:
        """Have every concept that is at least this near in the fragment.

        One that meets request concept q at bound b is that near if its IC is at most 2 IC(b) / level - IC(q).
        """
        limits = {
            bound: 2 * own / max(level, _SLACK) - asked + 1e-6 for bound, (own, asked) in self._bounds.items()
        }
        limits = {bound: limit for bound, limit in limits.items() if limit >= self._bounds[bound][0]}
        if (
            len(limits) > _BOUNDS_WALKED or not level
        ):  # nested bounds would have the store walk a branch over and over
            highest = (bound for bound in limits if limits.keys().isdisjoint(self.fragment.parents[bound]))
            limits = dict.fromkeys(highest, max(limits.values(), default=0.0))
        self.fragment.include(self._paths.below(limits))
        self._included = level

    def _read_down_to(self, level: float) -> int:
        """Read the annotations of every concept that is at least this near, and count the new ones."""
        if level < self._included:
            self._include_down_to(max(round(level - _LOOK_AHEAD, DECIMALS), 0.0))
        similarity = self._similarities(self.fragment.iris)
        near = similarity.max(axis=1) >= max(level - _SLACK, 1e-300)
        unread = {iri for iri in compress(self.fragment.iris, near.tolist()) if iri not in self._near.numbers}
        if not unread:
            return 0
        self._near.extend_coded(sorted(unread), np.empty(0, np.int32))
        self._near_similarity = similarity[self.fragment.numbered(self._near.numbers)]

        members = self._paths.members(sorted(unread))
        cells = {cell: meaning for cell, meaning in self._cells.items() if meaning.concept in unread}
        count = 0
        for pairs, meanings in self._annotations.annotated_with(members, cells):
            self._seen.extend_coded(pairs.resources, pairs.resource)
            self._near.extend_coded([meanings[text].concept for text in pairs.concepts], pairs.concept)
            count += len(pairs.resource)
        return count

    def _contenders(self, level: float) -> list[tuple[float, str, int]]:
        """The seen and unfetched resources that may still be hits, most promising first."""
        resource, concept = self._seen.array(), self._near.array()
        ceiling = np.zeros(len(self._seen.numbers))
        for similarity in self._near_similarity.T:
            best = np.full(len(ceiling), level)
            np.maximum.at(best, resource, similarity[concept])
            ceiling += best
        ceiling = (ceiling / len(self._request) + _SLACK).round(DECIMALS)
        ceiling[list(self._fetched)] = -1
        numbers = np.flatnonzero(ceiling >= -self._bar[0])
        iris = list(self._seen.numbers)
        entries = zip(
            (-ceiling[numbers]).tolist(),
            map(iris.__getitem__, numbers.tolist()),
            numbers.tolist(),
            strict=True,
        )
        return sorted(entry for entry in entries if entry[:2] < self._bar)

    def _fetch(self, numbers: list[int]) -> None:
        """Read whole vectors, score them exactly, and keep the best so far."""
        if not numbers:
            return
        iris = list(self._seen.numbers)
        in_triples, in_tables = self._annotations.vectors([iris[number] for number in numbers])
        self._fetched.update(numbers)
        self.fetched_triples += in_triples
        self.meanings |= self._paths.meanings(
            {iri for pairs in in_triples for iri in pairs.concepts} - self.meanings.keys()
        )
        parts = [(pairs, self.meanings) for pairs in in_triples] + [
            (pairs, self._cells) for pairs in in_tables
        ]
        self._vector_size = sum(len(pairs.resource) for pairs, _ in parts) / len(numbers)
        self._check_against_seen(numbers, parts)

        parts.append((self._leaders, {iri: Meaning(iri) for iri in self._leaders.concepts}))
        named = {
            meanings[text].concept for pairs, meanings in parts for text in pairs.concepts if text in meanings
        }
        self.fragment.include(named - {""})
        numbers_now = self.fragment.numbers
        self.resources, collection = collect(
            [numbered(pairs, meanings, numbers_now) for pairs, meanings in parts], self.fragment.hierarchy
        )
        self.matcher, self.concepts = self._matcher(collection), self.fragment.iris
        self.hits = hits, scores = self.matcher.top(
            self.fragment.numbered(self._request), scoring(), *self._cut
        )

        vectors = ((self.resources[hit], collection.concepts_of(hit).tolist()) for hit in hits.tolist())
        self._leaders = Pairs.of(
            (iri, self.concepts[concept]) for iri, vector in vectors for concept in vector
        )
        if len(hits) == self._cut.top:
            self._bar = (-float(scores[-1]), self.resources[hits[-1]])

    def _check_against_seen(
        self, numbers: list[int], parts: Sequence[tuple[Pairs, Mapping[str, Meaning]]]
    ) -> None:
        """A vector must hold just the near concepts that its resource was seen with."""
        resource, concept = self._seen.array(), self._near.array()
        chosen = np.isin(resource, numbers)
        seen = set(zip(resource[chosen].tolist(), concept[chosen].tolist(), strict=True))
        fetched = set()
        for pairs, meanings in parts:
            _, near = numbered(pairs, meanings, self._near.numbers)
            for owner, text in zip(pairs.resource.tolist(), pairs.concept.tolist(), strict=True):
                if near[text] >= 0:
                    fetched.add((self._seen.numbers.get(pairs.resources[owner]), int(near[text])))
        if fetched != seen:
            raise StoreChangedError("the annotations kept changing while they were read")

    def _matcher(self, collection: Collection) -> Matcher:
        return Matcher(self.fragment.hierarchy, self.fragment.weights, collection)

    def _similarities(self, concepts: Sequence[str]) -> Floats:
        rows, columns = self.fragment.numbered(concepts), self.fragment.numbered(self._request)
        return self._matcher(_NOTHING).similarities(rows, columns, scoring().measure)
