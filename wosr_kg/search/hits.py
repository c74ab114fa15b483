"""From the matcher's numbers to hits that a caller can read."""

from collections.abc import Mapping, Sequence
from itertools import chain, islice

from wosr_kg.records import Match
from wosr_kg.scoring.arrays import Ids
from wosr_kg.scoring.matcher import UNPAIRED, Matcher
from wosr_kg.scoring.query import Query
from wosr_kg.scoring.scores import Scoring

_AT_ONCE = 64


class Explainer:
    """Gives the matches of the hit at a place. Most hits are never asked, so it waits until one is."""

    def __init__(
        self,
        matcher: Matcher,
        scoring: Scoring,
        request: Sequence[int],
        resources: Ids,
        iris: Sequence[str] | Mapping[int, str],
        importance: Sequence[float] | None = None,
        absent: Sequence[int] = (),
    ) -> None:
        """`request` is in the order in which it was asked, and `importance` is that of its concepts."""
        self.matcher, self.scoring, self.request, self.resources = matcher, scoring, request, resources
        self.iris, self.importance, self.absent = iris, importance, absent
        self._block: tuple[int, list[tuple[Match, ...]]] = (-1, [])

    def __deepcopy__(self, memo: object) -> "Explainer":
        """`dataclasses.asdict`, and so pandas, would otherwise copy the whole index for each hit."""
        return self

    def __call__(self, place: int) -> tuple[Match, ...]:
        start = place - place % _AT_ONCE
        if (block := self._block)[0] != start:
            block = self._block = start, self._explain(self.resources[start : start + _AT_ONCE])
        return block[1][place - start]

    def _explain(self, resources: Ids) -> list[tuple[Match, ...]]:
        query = Query.of(self.request, self.scoring, self.importance, self.absent)
        explained = self.matcher.explain(query, resources)
        requested, matched, lubs, values = zip(*chain.from_iterable(explained), strict=True)
        iri = {concept: self.iris[int(concept)] for concept in {*requested, *matched, *lubs} - {UNPAIRED}}
        importance = dict(zip(self.request, self.importance or (), strict=False))
        ends = map(iri.__getitem__, requested), map(iri.get, matched), map(iri.get, lubs)
        matches = map(Match, *ends, values, map(importance.get, requested))
        return [tuple(islice(matches, len(pairs))) for pairs in explained]
