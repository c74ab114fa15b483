"""The lubs and similarities of concepts: of one pair, of a list of pairs, or of all rows with all columns."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from wosr_kg.scoring.arrays import Floats, Ids
from wosr_kg.scoring.hierarchy import Hierarchy, Weights
from wosr_kg.scoring.kernels.brackets import similarities
from wosr_kg.scoring.kernels.compiled import cores, in_threads
from wosr_kg.scoring.kernels.walks import find_lubs, pair_similarities, part_above
from wosr_kg.scoring.measures import Measure, similarity

_ROWS_AT_ONCE = 64
_PAIRS_FOR_A_THREAD = 200_000


class Similarity:
    def __init__(self, hierarchy: Hierarchy, weights: Weights) -> None:
        self.hierarchy, self.weights = hierarchy, weights
        self._ranks_above = lru_cache(1 << 16)(partial(_ranks_above, hierarchy, weights))
        # One cell comes sooner from a memory view than from an array.
        self._by_rank, self._information = weights.by_rank.data, weights.information.data

    def lub(self, first: int, second: int) -> int:
        """The common upper bound of the greatest rank."""
        return self._by_rank[max(self._ranks_above(first) & self._ranks_above(second))]

    def similarity(self, first: int, second: int, measure: Measure) -> float:
        own = self._information
        return similarity(measure, own[self.lub(first, second)], own[first], own[second], first == second)

    def pair_similarities(self, firsts: Ids, seconds: Ids, measure: Measure) -> Floats:
        """The similarity of each of `firsts` and the concept beside it in `seconds`."""

        def of_part(part: Sequence[Ids]) -> Floats:
            a, b = (np.require(concepts, np.int32, ["C", "W"]) for concepts in part)
            return pair_similarities(self.hierarchy, self.weights, measure, a, b)

        count = min(cores(), len(firsts) // _PAIRS_FOR_A_THREAD + 1)
        parts = list(zip(np.array_split(firsts, count), np.array_split(seconds, count), strict=True))
        return np.concatenate(in_threads(of_part, parts, least=2))

    def similarities(self, rows: Ids, columns: Ids, measure: Measure) -> Floats:
        if len(rows) > len(columns):  # the work is less with the shorter side as the request
            return np.ascontiguousarray(self.similarities(columns, rows, measure).T)
        matrix, above = np.empty((len(rows), len(columns))), part_above(self.hierarchy, columns)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            matrix[part] = similarities(
                find_lubs(above, self.weights, rows[part]), self.weights.information, measure, columns
            )
        return matrix


def _ranks_above(hierarchy: Hierarchy, weights: Weights, concept: int) -> frozenset[int]:
    return frozenset(map(weights.rank.data.__getitem__, hierarchy.at_or_above(concept)))
