"""The lubs and similarities of concepts: of one pair, of a list of pairs, or of all rows with all columns."""

from functools import lru_cache, partial

import numpy as np

from wosr_kg.scoring.arrays import Floats, Ids
from wosr_kg.scoring.hierarchy import Hierarchy, Weights
from wosr_kg.scoring.kernels.brackets import similarities
from wosr_kg.scoring.kernels.walks import Lubs, find_lubs, pair_similarities, part_above
from wosr_kg.scoring.measures import Measure, similarity

_COLUMNS_AT_ONCE = 64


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
        firsts, seconds = (np.require(concepts, np.int32, ["C", "W"]) for concepts in (firsts, seconds))
        return pair_similarities(self.hierarchy, self.weights, measure, firsts, seconds)

    def similarities(self, rows: Ids, columns: Ids, measure: Measure) -> Floats:
        matrix, above = np.empty((len(rows), len(columns))), part_above(self.hierarchy, rows)
        for start in range(0, len(columns), _COLUMNS_AT_ONCE):
            part = slice(start, start + _COLUMNS_AT_ONCE)
            lubs = find_lubs(above, self.weights, columns[part])
            matrix[:, part] = similarities(lubs, self.weights.information, measure, rows)
        return matrix

    def lubs_with(self, request: Ids, concepts: Ids) -> Lubs:
        """The lubs of a request with some concepts. What they say of others is not to be used."""
        return find_lubs(part_above(self.hierarchy, concepts), self.weights, request)


def _ranks_above(hierarchy: Hierarchy, weights: Weights, concept: int) -> frozenset[int]:
    starts, parents, found = hierarchy.starts.data, hierarchy.parents.data, {concept}
    pending = [concept]
    for child in pending:
        for parent in parents[starts[child] : starts[child + 1]]:
            if parent not in found:
                found.add(parent)
                pending.append(parent)
    return frozenset(map(weights.rank.data.__getitem__, found))
