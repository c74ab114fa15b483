"""The matcher of scores that add up similarities: Numba narrows the field, and SciPy solves the rest."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, cast

import numpy as np

from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids, Mask, Offsets, offsets
from wosr_kg.scoring.assignment import linear_sum_assignment
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.hierarchy import Hierarchy, Weights
from wosr_kg.scoring.kernels.brackets import Brackets, Formula, bracket_rows, paired_scores, similarities
from wosr_kg.scoring.kernels.contenders import find_contenders
from wosr_kg.scoring.kernels.walks import Lubs, find_lubs
from wosr_kg.scoring.matcher import UNPAIRED, Matcher, Pair, Score, best
from wosr_kg.scoring.query import Query

if TYPE_CHECKING:
    from wosr_kg.scoring.scores import Scoring

Factor = Callable[[float, Floats], Floats | float]  # of the request's size m, and of resources' sizes n

_MAGNIFIED = 2.0**20  # a sum this much larger loses nothing when it is rounded as a score
_EVERY_ROW = np.empty(0, np.bool_)


class PairingMatcher(Matcher):
    def __init__(self, hierarchy: Hierarchy, weights: Weights, collection: Collection) -> None:
        super().__init__(hierarchy, weights, collection)
        self._formulas: dict[tuple[Scoring, int], Formula] = {}

    def top(
        self, query: Query, top: int | None, threshold: float, allowed: Mask | None = None
    ) -> tuple[Ids, Floats]:
        formula = self._formula(query)
        lubs, contenders = self._contenders(query, formula, top, threshold, allowed)
        scores = self._settled(lubs, formula, contenders, contenders.lower != contenders.upper)
        return best(self.collection.resource[contenders.rows], scores, top, threshold)

    def count(self, query: Query, threshold: float, allowed: Mask | None = None) -> int:
        formula = self._formula(query)
        lubs, contenders = self._contenders(query, formula, None, threshold, allowed)
        return int(
            (self._settled(lubs, formula, contenders, contenders.lower <= threshold) > threshold).sum()
        )

    def scores(self, query: Query, resources: Ids) -> Floats:
        rows = self.collection.row[resources]
        return self._scores(self.lubs_for(query.concepts, rows), self._formula(query), rows)

    def score_matrix(self, requests: Ids, resources: Ids, scoring: "Scoring") -> Floats:
        if not (scoring.one_to_one and np.array_equal(requests, resources)):
            return super().score_matrix(requests, resources, scoring)
        # The best pairing of two vectors is the same both ways, so half of the sums give all the scores.
        collection, matrix = self.collection, np.zeros((len(requests), len(resources)))
        rows, queries = (
            collection.row[resources],
            [self.query_like(one, scoring) for one in requests.tolist()],
        )
        undivided = np.tile([_MAGNIFIED, 0.0, 0.0], (len(collection.sizes), 1))
        for place, query in enumerate(queries):
            lubs, formula = (
                self.lubs_for(query.concepts, rows),
                self._formula(query)._replace(factors=undivided),
            )
            matrix[place, place:] = matrix[place:, place] = self._scores(lubs, formula, rows[place:])
        sizes = np.searchsorted(collection.sizes, [len(query.concepts) for query in queries])
        for place, query in enumerate(queries):
            matrix[place] *= self._formula(query).factors[sizes, 0] / _MAGNIFIED
        return matrix.round(DECIMALS)

    def explain(self, query: Query, resources: Ids) -> list[list[Pair]]:
        rows = self.collection.row[resources]
        concepts, starts = self.collection.concepts_in(rows), offsets(self.collection.sizes_of(rows)).tolist()
        lubs, formula = self.lubs_with(query.concepts, concepts), self._formula(query)
        # Rounded, so that equal pairings do not fall by the last bit of a quotient.
        matrix = similarities(lubs, self.weights.information, formula.measure, concepts).round(12)
        worth, asked = matrix * formula.importance, query.places
        chosen = [_pairing(worth, start, end, asked, formula) for start, end in pairwise(starts)]

        lines, places = np.array([pair for pairs in chosen for pair in pairs], np.intp).reshape(-1, 2).T
        values = matrix[lines, places].round(DECIMALS) * (lines >= 0)
        met = concepts[lines], self.weights.by_rank[lubs.rank[lubs.group[concepts[lines]], places]]
        matched, bounds = np.where(values > 0, met, UNPAIRED).tolist()
        pairs = list(zip(query.concepts[places].tolist(), matched, bounds, values.tolist(), strict=True))
        return [pairs[start:end] for start, end in pairwise(np.cumsum([0, *map(len, chosen)]).tolist())]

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
        collection, lubs = self.collection, find_lubs(self.annotated, self.weights, query.concepts)
        top = len(collection.row) + 1 if top is None else min(top, len(collection.row) + 1)
        allowed = _EVERY_ROW if allowed is None else allowed
        information = self.weights.information
        return lubs, find_contenders(lubs, information, collection, formula, top, float(threshold), allowed)

    def _scores(self, lubs: Lubs, formula: Formula, rows: Ids) -> Floats:
        """Rows are taken as many at a time as there is room for the matrices of."""
        scores, done = np.empty(len(rows)), 0
        while done < len(rows):
            found = bracket_rows(lubs, self.weights.information, self.collection, formula, rows[done:])
            settled = self._settled(lubs, formula, found, found.lower != found.upper)
            scores[done : (done := done + len(settled))] = settled
        return scores

    def _settled(self, lubs: Lubs, formula: Formula, brackets: Brackets, wanted: Mask) -> Floats:
        """The lower limits, with the exact score in place of each that is wanted."""
        rows, scores, _, starts, matrices = brackets
        unsolved: Offsets = wanted.nonzero()[0]
        if not len(unsolved):
            return scores
        if len(lost := unsolved[starts[unsolved] < 0]):
            scores[lost] = self._scores(lubs, formula, rows[lost])
        if len(unsolved := unsolved[starts[unsolved] >= 0]):
            firsts, sizes = starts[unsolved], self.collection.sizes_of(rows[unsolved])
            spans = zip(firsts.tolist(), (firsts + sizes).tolist(), strict=True)
            solved = [linear_sum_assignment(matrices[first:end], True) for first, end in spans]
            lines, places = map(np.concatenate, zip(*solved, strict=True))
            scores[unsolved] = paired_scores(matrices, firsts, sizes, lines, places, self.collection, formula)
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


def _pairing(
    matrix: Floats, start: int, end: int, asked: list[int], formula: Formula
) -> list[tuple[int, int]]:
    """The line and the place of each pair for one resource's lines. An unpaired place has the line -1."""
    own = matrix[start:end]
    if formula.one_to_one:
        places, lines = linear_sum_assignment(own.T, True)
        chosen = dict(zip(places.tolist(), (lines + start).tolist(), strict=True))
        return [(chosen.get(place, -1), place) for place in asked]
    pairs = list(zip((own.argmax(axis=0)[asked] + start).tolist(), asked, strict=True))
    if formula.factors[0, 1]:
        backward = enumerate(own.argmax(axis=1).tolist(), start)
        pairs += [pair for pair in backward if matrix[pair] and pair not in pairs]
        pairs.sort(key=lambda pair: asked.index(pair[1]))
    return pairs
