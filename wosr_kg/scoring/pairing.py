"""The matcher of scores that add up similarities: Numba narrows the field, and SciPy solves the rest."""

import sys
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, cast

import numpy as np

from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids, Mask
from wosr_kg.scoring.assignment import linear_sum_assignment
from wosr_kg.scoring.batch_table import NO_SUMS, BatchTable
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.explanation import pairs_behind
from wosr_kg.scoring.hierarchy import Hierarchy, Weights
from wosr_kg.scoring.kernels.brackets import Brackets, Formula, bracket_rows, score_of
from wosr_kg.scoring.kernels.compiled import in_threads
from wosr_kg.scoring.kernels.contenders import find_contenders
from wosr_kg.scoring.kernels.walks import Lubs, find_lubs, part_above
from wosr_kg.scoring.matcher import Matcher, Pair, Score, best
from wosr_kg.scoring.postings_search import PostingsSearch
from wosr_kg.scoring.query import Query

if TYPE_CHECKING:
    from wosr_kg.scoring.scores import Scoring

Factor = Callable[[float, Floats], Floats | float]  # of the request's size m, and of resources' sizes n

_MAGNIFIED = 2.0**20  # a sum this much larger loses nothing when it is rounded as a score
_EVERY_ROW = np.empty(0, np.int32)


class PairingMatcher(Matcher):
    def __init__(self, hierarchy: Hierarchy, weights: Weights, collection: Collection) -> None:
        super().__init__(hierarchy, weights, collection)
        self._formulas: dict[tuple[Scoring, int], Formula] = {}
        self._postings = PostingsSearch()
        self._table: BatchTable | None = None

    def for_batch(self) -> Self:
        batch = copy(self)
        batch._table = BatchTable()
        return batch

    def prepare(self) -> None:
        self._postings.prepare(self)

    def top(
        self, query: Query, top: int | None, threshold: float, allowed: Mask | None = None
    ) -> tuple[Ids, Floats]:
        formula = self._formula(query)
        lubs, contenders = self._contenders(query, formula, top, threshold, allowed)
        scores = self._settled(lubs, formula, contenders, contenders.lower != contenders.upper)
        return best(self.collection.resource.take(contenders.rows), scores, top, threshold)

    def count(self, query: Query, threshold: float, allowed: Mask | None = None) -> int:
        formula = self._formula(query)
        lubs, contenders = self._contenders(query, formula, None, threshold, allowed)
        scores = self._settled(lubs, formula, contenders, contenders.lower <= threshold)
        return int(np.count_nonzero(scores > threshold))

    def scores(self, query: Query, resources: Ids) -> Floats:
        rows = self.collection.row[resources]
        return self._scores(self.lubs_for(query.concepts, rows), self._formula(query), rows)

    def score_matrix(self, requests: Ids, resources: Ids, scoring: "Scoring") -> Floats:
        if not (scoring.one_to_one and np.array_equal(requests, resources)):
            return super().score_matrix(requests, resources, scoring)
        # The best pairing of two vectors is the same both ways, so half of the sums give all the scores.
        collection, matrix = self.collection, np.zeros((len(requests), len(resources)))
        rows = collection.row[resources]
        queries = [self.query_like(one, scoring) for one in requests.tolist()]
        undivided = np.tile([_MAGNIFIED, 0.0, 0.0], (len(collection.sizes), 1))
        part = part_above(self.hierarchy, collection.concepts_in(rows)).downwards()

        def fill(place: int) -> None:
            formula = self._formula(queries[place])._replace(factors=undivided)
            sums = self._scores(find_lubs(part, self.weights, queries[place].concepts), formula, rows[place:])
            matrix[place, place:] = matrix[place:, place] = sums

        in_threads(fill, range(len(queries)))
        sizes = np.searchsorted(collection.sizes, [len(query.concepts) for query in queries])
        for place, query in enumerate(queries):
            matrix[place] *= self._formula(query).factors[sizes, 0] / _MAGNIFIED
        return matrix.round(DECIMALS)

    def explain(self, query: Query, resources: Ids) -> list[list[Pair]]:
        backward = cast(PairingScore, query.scoring.score).backward is not None
        return pairs_behind(self, query, self.collection.row.take(resources), backward=backward)

    def _formula(self, query: Query) -> Formula:
        scoring, size = query.scoring, len(query.concepts)
        if query.importance is not None:
            return _formula(scoring, query.importance, self.collection.sizes)
        if (formula := self._formulas.get((scoring, size))) is None:
            formula = self._formulas[scoring, size] = _formula(scoring, np.ones(size), self.collection.sizes)
        return formula

    def _contenders(
        self, query: Query, formula: Formula, top: int | None, threshold: float, allowed: Mask | None
    ) -> tuple[Lubs, Brackets]:
        """The rows that may be hits: from a batch's table, else by postings, else by a scan."""
        request, given = query.concepts, (self.weights.information, self.collection, formula)
        top = min(top or sys.maxsize, len(self.collection.row) + 1)
        sums = self._table.sums(self, request, formula) if self._table and allowed is None else NO_SUMS
        rows = (
            None if len(sums) else self._postings.candidates(self, request, formula, top, threshold, allowed)
        )
        if rows is None and allowed is not None:
            rows = allowed.nonzero()[0].astype(np.int32)
        if rows is None:
            lubs, rows = self.all_lubs(request), _EVERY_ROW
        elif len(rows):
            lubs = self.lubs_for(request, rows)
        else:
            return (lubs := self.lubs_for(request, rows)), bracket_rows(lubs, *given, rows)
        return lubs, find_contenders(lubs, *given, top, float(threshold), rows, sums)

    def _scores(self, lubs: Lubs, formula: Formula, rows: Ids) -> Floats:
        """Rows are taken as many at a time as there is room for the matrices of."""
        scores, done = np.empty(len(rows)), 0
        while done < len(rows):
            found = bracket_rows(lubs, self.weights.information, self.collection, formula, rows[done:])
            scores[done:][: len(found.rows)] = self._settled(lubs, formula, found, found.lower != found.upper)
            done += len(found.rows)
        return scores

    def _settled(self, lubs: Lubs, formula: Formula, brackets: Brackets, wanted: Mask) -> Floats:
        """The lower limits, with the exact score in place of each that is wanted."""
        (rows, scores, _, starts, cells), collection = brackets, self.collection
        if not len(unsolved := wanted.nonzero()[0]):
            return scores
        lost, kept = unsolved[starts[unsolved] < 0], unsolved[starts[unsolved] >= 0]
        scores[lost] = self._scores(lubs, formula, rows[lost])
        for index, size in zip(kept.tolist(), collection.sizes_of(rows[kept]).tolist(), strict=True):
            matrix = cells[starts[index] :][: len(lubs.request) * size].reshape(-1, size)
            paired = matrix[linear_sum_assignment(matrix, True)].sum()
            scores[index] = score_of(paired, 0.0, size, collection, formula)
        return scores


@dataclass(frozen=True, kw_only=True)
class PairingScore(Score):
    """(forward · F + backward · B) / (1 - overlap · F).

    F sums the best match of each request concept, and B that of each resource concept. With `one_to_one`, F
    is instead the greatest sum in which no concept is used twice. Importance multiplies the terms of F, and m
    is then its sum.
    """

    matcher: type[Matcher] = PairingMatcher
    forward: Factor
    backward: Factor | None = None
    overlap: Factor | None = None


def _formula(scoring: "Scoring", importance: Floats, sizes: Ids) -> Formula:
    score, factors = cast(PairingScore, scoring.score), np.zeros((len(sizes), 3))
    for column, factor in enumerate((score.forward, score.backward, score.overlap)):
        if factor:
            factors[:, column] = factor(float(importance.sum()), sizes.astype(np.float64))
    return Formula(scoring.measure, importance, factors, score.one_to_one)
