"""wosr:consim, wosr:lub and wosr:semsim, as functions inside a pyoxigraph or rdflib query.

Each gives None for a bad argument, which leaves the query's variable unbound. A query has nowhere to show a
notice, so a name must be exact here.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from pyoxigraph import Literal, NamedNode

from wosr_kg.errors import WosrError
from wosr_kg.request import Request
from wosr_kg.scoring.arrays import DECIMALS, Floats
from wosr_kg.scoring.scores import scoring
from wosr_kg.search.index.numbering import Numbering
from wosr_kg.search.index.ranking import Ranker
from wosr_kg.search.index.snapshot import Snapshot
from wosr_kg.search.resolution import ResolvedRequest, resolve
from wosr_kg.settings import Settings
from wosr_kg.vocabulary import WOSR

Function = Callable[..., float | str | None]  # of names; text is an IRI
_SCORED_IN_THE_TIME_OF_ONE = 100  # resources, when all are scored at once


class _Scores:
    """One request's scores. They are worked out singly until so many were asked for that all are cheaper."""

    def __init__(self, ranker: Ranker, request: ResolvedRequest[int], resources: int) -> None:
        self._ranker, self._request = ranker, request
        self._singles_left = resources // _SCORED_IN_THE_TIME_OF_ONE
        self._every: Floats | None = None

    def of(self, resource: int) -> float:
        if self._every is None:
            if self._singles_left > 0:
                self._singles_left -= 1
                return float(self._ranker.scores(self._request, np.array([resource], np.int32))[0])
            self._every = self._ranker.scores(self._request)
        return self._every.data[resource]


class SparqlFunctions:
    def __init__(self, snapshot: Snapshot, numbers: Numbering, ranker: Ranker, settings: Settings) -> None:
        self._snapshot, self._numbers, self._ranker, self._settings = snapshot, numbers, ranker, settings
        self._measure = scoring(measure=settings.measure).measure
        self._concept = lru_cache(1 << 16)(self._find_concept)
        self._scores = lru_cache(64)(self._start_scores)

    def consim(self, *names: str) -> float | None:
        if (pair := self._pair(names)) is None:
            return None
        return round(self._ranker.matcher.similarity(*pair, self._measure), DECIMALS)

    def lub(self, *names: str) -> str | None:
        pair = self._pair(names)
        return None if pair is None else self._snapshot.lexicon.iris[self._ranker.matcher.lub(*pair)]

    def semsim(self, resource: str = "", *concepts: str) -> float | None:
        if (scores := self._scores(concepts)) is None:
            return None
        if (number := self._resources.get(resource)) is None:
            try:
                number = self._numbers.resource(resource)
            except WosrError:
                return None
        return scores.of(number)

    def for_pyoxigraph(self) -> dict[NamedNode, Callable[..., Any]]:
        def adapted(function: Function) -> Callable[..., Any]:
            def call(*terms: Any) -> Literal | NamedNode | None:
                value = function(
                    *[term.value if type(term) in (NamedNode, Literal) else "" for term in terms]
                )
                return None if value is None else NamedNode(value) if type(value) is str else Literal(value)

            return call

        return {NamedNode(iri): adapted(function) for iri, function in self._by_iri.items()}

    def register_with_rdflib(self) -> None:
        import rdflib
        from rdflib.plugins.sparql.operators import register_custom_function
        from rdflib.plugins.sparql.sparql import SPARQLError

        def adapted(function: Function) -> Callable[..., Any]:
            def call(*terms: object) -> rdflib.URIRef | rdflib.Literal:
                named = rdflib.URIRef | rdflib.Literal
                value = function(*[str(term) if isinstance(term, named) else "" for term in terms])
                if value is None:
                    raise SPARQLError
                return rdflib.URIRef(value) if isinstance(value, str) else rdflib.Literal(value)

            return call

        for iri, function in self._by_iri.items():
            register_custom_function(rdflib.URIRef(iri), adapted(function), override=True)

    @property
    def _by_iri(self) -> Mapping[str, Function]:
        return {WOSR + "consim": self.consim, WOSR + "lub": self.lub, WOSR + "semsim": self.semsim}

    @cached_property
    def _resources(self) -> Mapping[str, int]:
        """A query may ask for every one, and a search of the sorted IRIs would take most of a row's time."""
        return {iri: number for number, iri in enumerate(self._snapshot.resources.iris)}

    def _pair(self, names: Sequence[str]) -> tuple[int, int] | None:
        if len(names) != 2:
            return None
        first, second = map(self._concept, names)
        return None if first is None or second is None else (first, second)

    def _find_concept(self, name: str) -> int | None:
        try:
            return self._numbers.concepts([name])[0] if name and self._numbers.is_concept(name) else None
        except WosrError:
            return None

    def _start_scores(self, concepts: tuple[str, ...]) -> _Scores | None:
        if any(self._concept(name) is self._concept(name.rpartition("^")[0]) is None for name in concepts):
            return None
        try:
            request = resolve(Request.of(concepts, Request(score="semsim")), self._numbers, self._settings)
        except WosrError:
            return None
        return _Scores(self._ranker, request, len(self._resources))
