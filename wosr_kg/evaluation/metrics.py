"""The measures of one ranking. The order within a tie is never used, so ties earn no luck."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wosr_kg.api.models import Floats, Mask, Offsets


@dataclass(frozen=True)
class Ranking:
    """The hits of one request, best first. It needs at least one relevant resource, found or not."""

    scores: Floats
    ratings: Floats  # of each hit; NaN if it was not judged
    judged: Floats  # every rating of the request
    relevant_from: float  # the least rating that is relevant

    def reciprocal_rank(self) -> float:
        """1 / the mean rank of the first relevant hit, over every order of its tie."""
        before, tied, relevant = self._first_relevant
        return 1 / (before + (tied + 1) / (relevant + 1)) if relevant else 0.0

    # The next three are means over every order of the ties (McSherry and Najork, 2008).

    def success(self, k: int) -> float:
        """The chance that a relevant hit is among the first k."""
        before, tied, relevant = self._first_relevant
        drawn = np.arange(min(k - before, tied))
        return float(1 - np.prod(1 - relevant / (tied - drawn)))

    def average_precision(self) -> float:
        starts, sizes, relevant = self._ties
        tie = np.repeat(np.arange(len(sizes)), sizes)
        ranks = np.arange(1, len(tie) + 1)
        earlier_in_tie = (ranks - 1 - starts[tie]) * ((relevant - 1) / np.maximum(sizes - 1, 1))[tie]
        found = (np.cumsum(relevant) - relevant)[tie] + earlier_in_tie + 1
        return float(((relevant / sizes)[tie] * found / ranks).sum() / self._wanted)

    def ndcg(self, k: int) -> float:
        """A rating is its gain, discounted by log2(1 + rank) (Järvelin and Kekäläinen, 2002)."""
        starts, sizes, _ = self._ties
        gains = np.repeat(np.add.reduceat(np.fmax(self.ratings, 0), starts) / sizes, sizes)
        ideal = _discounted(np.sort(np.fmax(self.judged, 0))[::-1][:k])
        return _discounted(gains[:k]) / ideal if ideal else 0.0

    def above(self, thresholds: Floats) -> Floats:
        """A row each of precision, recall and F, for the hits that score strictly above each threshold."""
        retrieved = np.searchsorted(-self.scores, -thresholds, side="left")
        found = np.concatenate(([0], np.cumsum(self._relevant)))[retrieved]
        wanted = self._wanted
        return np.array([found / np.maximum(retrieved, 1), found / wanted, 2 * found / (retrieved + wanted)])

    @cached_property
    def _relevant(self) -> Mask:
        return self.ratings >= self.relevant_from

    @cached_property
    def _wanted(self) -> int:
        return int((self.judged >= self.relevant_from).sum())

    @cached_property
    def _ties(self) -> tuple[Offsets, Offsets, Offsets]:
        """For each run of equal scores: the hits before it, its size, and its relevant hits."""
        _, starts, sizes = np.unique(-self.scores, return_index=True, return_counts=True)
        return starts, sizes, np.add.reduceat(self._relevant.astype(np.int64), starts)

    @cached_property
    def _first_relevant(self) -> tuple[int, int, int]:
        starts, sizes, relevant = self._ties
        for tie in np.flatnonzero(relevant):
            return int(starts[tie]), int(sizes[tie]), int(relevant[tie])
        return 0, 0, 0


def _discounted(gains: Floats) -> float:
    return float((gains / np.log2(np.arange(len(gains)) + 2)).sum())
