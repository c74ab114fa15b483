"""A request as the matchers take it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wosr_kg.scoring.arrays import Floats, Ids

if TYPE_CHECKING:
    from wosr_kg.scoring.scores import Scoring

_NO_CONCEPTS = np.empty(0, np.int32)


class Query(NamedTuple):
    concepts: Ids  # ascending, so that equal pairings fall the same way however they were asked for
    scoring: "Scoring"
    importance: Floats | None  # beside `concepts`, with 1 for the greatest; None if all are equal
    absent: Ids  # ascending; a score that has no use for them passes them over
    asked: Sequence[int]  # the concepts, in the order that explanations keep

    @classmethod
    def of(
        cls,
        concepts: Sequence[int],
        scoring: "Scoring",
        importance: Sequence[float] | None = None,
        absent: Sequence[int] = (),
    ) -> "Query":
        """From distinct concepts. Raises `UsageError` for importance that the score has no use for."""
        scaled = None
        if importance is not None and min(importance) < max(importance):
            scoring.require("importance")
            scaled = np.array([own for _, own in sorted(zip(concepts, importance, strict=True))]) / max(
                importance
            )
        lacking = np.array(sorted(absent), np.int32) if len(absent) else _NO_CONCEPTS
        return cls(np.array(sorted(concepts), np.int32), scoring, scaled, lacking, concepts)

    @property
    def shares(self) -> Floats:
        """Each concept's part of the whole importance."""
        importance = np.ones(len(self.concepts)) if self.importance is None else self.importance
        return importance / float(importance.sum())

    @property
    def places(self) -> list[int]:
        """Where each of `asked` stands in `concepts`."""
        places: list[int] = self.concepts.searchsorted(self.asked).tolist()
        return places
