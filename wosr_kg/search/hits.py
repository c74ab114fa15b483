"""From the matcher's numbers to hits that a caller can read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from wosr_kg.records import Match
from wosr_kg.scoring.arrays import Ids
from wosr_kg.scoring.scores import Scoring

if TYPE_CHECKING:
    from wosr_kg.scoring.likelihood import LikelihoodMatcher
    from wosr_kg.scoring.matcher import Matcher

_AT_ONCE = 64


@dataclass(slots=True)
class Explainer:
    """Gives the matches of the hit at a place. Most hits are never asked, so it waits until one is."""

    matcher: "Matcher | LikelihoodMatcher"
    scoring: Scoring
    request: Sequence[int]  # in the order in which it was asked
    resources: Ids
    iris: Sequence[str]
    importance: Sequence[float] | None = None  # of each concept of `request`
    _block: tuple[int, list[tuple[Match, ...]]] = (-1, [])

    def __deepcopy__(self, memo: object) -> "Explainer":
        """`dataclasses.asdict`, and so pandas, would otherwise copy the whole index for each hit."""
        return self

    def __call__(self, place: int) -> tuple[Match, ...]:
        start = place - place % _AT_ONCE
        if (block := self._block)[0] != start:
            block = self._block = start, self._explain(self.resources[start : start + _AT_ONCE])
        return block[1][place - start]

    def _explain(self, resources: Ids) -> list[tuple[Match, ...]]:
        asked = {concept: place for place, concept in enumerate(self.request)}
        explained = self.matcher.explain(np.array(sorted(asked), np.int32), self.scoring, resources)
        named = {concept for pairs in explained for pair in pairs for concept in pair[:3]}
        iri = {concept: self.iris[concept] for concept in named if concept is not None}
        importance = dict(zip(self.request, self.importance or (), strict=False))
        return [
            tuple(
                Match(iri[requested], iri.get(matched), iri.get(lub), similarity, importance.get(requested))  # type: ignore[arg-type]
                for requested, matched, lub, similarity in sorted(
                    pairs, key=lambda pair: asked.get(pair[0], len(asked))
                )
            )
            for pairs in explained
        ]
