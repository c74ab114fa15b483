"""The one matcher behind live and indexed search: Numba narrows the field, and SciPy solves the rest."""

from functools import cached_property
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

import numpy as np

from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids, Mask
from wosr_kg.scoring.assignment import linear_sum_assignment
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.hierarchy import Hierarchy, Weights
from wosr_kg.scoring.kernels import brackets
from wosr_kg.scoring.kernels.contenders import find_contenders
from wosr_kg.scoring.kernels.walks import Lubs, count_at_or_below, find_lubs
from wosr_kg.scoring.measures import Measure
from wosr_kg.scoring.scores import Formula, Scoring

_CELLS_AT_ONCE = 1 << 22
_REQUESTS_AT_ONCE = 64
_MAGNIFIED = 2.0**20  # a sum this much larger loses nothing when it is rounded as a score
_EVERY_ROW = np.empty(0, np.bool_)


class Pair(NamedTuple):
    requested: int
    matched: int | None
    lub: int | None = None
    similarity: float = 0.0


class Matcher:
    """Scores requests, which are ascending arrays of distinct concepts. Threads may share it."""

    def __init__(self, hierarchy: Hierarchy, weights: Weights, collection: Collection) -> None:
        self.hierarchy, self.weights, self.collection = hierarchy, weights, collection
        self._formulas: dict[tuple[Scoring, int], Formula] = {}

    @cached_property
    def _annotated(self) -> Hierarchy:
        """A scan needs the pass down only as far as there are annotations."""
        whole, concepts = self.hierarchy, self.collection.concept
        kept = count_at_or_below(whole, np.array([0, len(concepts)]), concepts)[whole.edge_child] > 0
        return whole._replace(edge_child=whole.edge_child[kept], edge_parent=whole.edge_parent[kept])

    def top(
        self, request: Ids, scoring: Scoring, top: int | None, threshold: float, allowed: Mask | None = None
    ) -> tuple[Ids, Floats]:
        """The best resources that score above `threshold`, with their scores. `allowed` masks rows."""
        collection, formula = self.collection, self._formula(scoring, len(request))
        top = len(collection.row) + 1 if top is None else min(top, len(collection.row) + 1)
        allowed = _EVERY_ROW if allowed is None else allowed
        lubs, rows, scores, upper = find_contenders(
            self._annotated, self.weights, collection, formula, request, top, float(threshold), allowed
        )

        unsolved = (scores != upper).nonzero()[0]
        batch = top
        while len(unsolved) > batch + 2:  # each batch raises the bar, which may rule the rest out
            unsolved = unsolved[np.argsort(-upper[unsolved])]
            first, rest = unsolved[:batch], unsolved[batch:]
            scores[first] = self._assigned(lubs, formula, rows[first])
            unsolved = rest[upper[rest] >= np.partition(scores, -top)[-top]]
            batch = max(len(unsolved) // 4, 4)
        if len(unsolved):
            scores[unsolved] = self._assigned(lubs, formula, rows[unsolved])

        resources = collection.resource[rows]
        order = np.lexsort((resources, -scores))[:top]
        if len(order) and scores[order[-1]] <= threshold:
            order = order[scores[order] > threshold]
        return resources[order], scores[order]

    def scores(self, request: Ids, scoring: Scoring, resources: Ids) -> Floats:
        """The score of each of `resources`."""
        return self._scores(request, self._formula(scoring, len(request)), self.collection.row[resources])

    def score_matrix(self, requests: Ids, resources: Ids, scoring: Scoring) -> Floats:
        """The score of each of `resources` for the vector of each of `requests`."""
        collection, matrix = self.collection, np.zeros((len(requests), len(resources)))
        rows = collection.row[resources]
        if not (scoring.score.one_to_one and np.array_equal(requests, resources)):
            for place, request in enumerate(map(collection.concepts_of, requests.tolist())):
                matrix[place] = self.scores(request, scoring, resources)
            return matrix

        # The best pairing of two vectors is the same both ways, so half of the sums give all the scores.
        vectors = list(map(collection.concepts_of, requests.tolist()))
        undivided = Formula(
            scoring.measure, np.tile([_MAGNIFIED, 0.0, 0.0], (len(collection.sizes), 1)), True
        )
        for place, vector in enumerate(vectors):
            matrix[place, place:] = matrix[place:, place] = self._scores(vector, undivided, rows[place:])
        sizes = np.searchsorted(collection.sizes, list(map(len, vectors)))
        for place, vector in enumerate(vectors):
            matrix[place] *= self._formula(scoring, len(vector)).factors[sizes, 0] / _MAGNIFIED
        return matrix.round(DECIMALS)

    def _scores(self, request: Ids, formula: Formula, rows: Ids) -> Floats:
        lubs = find_lubs(self.hierarchy, self.weights, request)
        scores, upper = brackets.bracket_rows(lubs, self.weights.information, self.collection, formula, rows)
        unsolved = (scores != upper).nonzero()[0]
        if len(unsolved):
            scores[unsolved] = self._assigned(lubs, formula, rows[unsolved])
        return scores

    def similarities(self, rows: Ids, columns: Ids, measure: Measure) -> Floats:
        """A matrix of the similarities of any concepts."""
        matrix = np.empty((len(rows), len(columns)))
        for start in range(0, len(columns), _REQUESTS_AT_ONCE):
            part = slice(start, start + _REQUESTS_AT_ONCE)
            lubs = find_lubs(self.hierarchy, self.weights, columns[part])
            matrix[:, part] = brackets.similarities(lubs, self.weights.information, measure, rows)
        return matrix

    def lub(self, first: int, second: int) -> int:
        lubs = find_lubs(self.hierarchy, self.weights, np.array([first], np.int32))
        return int(self.weights.by_rank[lubs.rank[lubs.group[second], 0]])

    def explain(self, request: Ids, scoring: Scoring, resources: Ids) -> list[list[Pair]]:
        """For each resource, a pair for each request concept; then any that only the resource's side adds."""
        lubs = find_lubs(self.hierarchy, self.weights, request)
        vectors = list(map(self.collection.concepts_of, resources.tolist()))
        concepts = np.concatenate([np.empty(0, np.int32), *vectors])
        # Rounded, so that equal pairings do not fall by the last bit of a quotient.
        matrix = brackets.similarities(lubs, self.weights.information, scoring.measure, concepts).round(12)
        spans = pairwise(accumulate(map(len, vectors), initial=0))
        chosen = [_pairing(matrix, start, end, scoring) for start, end in spans]

        lines, places = np.array([pair for pairs in chosen for pair in pairs], np.intp).reshape(-1, 2).T
        matched = concepts[lines]
        bounds = self.weights.by_rank[lubs.rank[lubs.group[matched], places]]
        columns = request[places], matched, bounds, matrix[lines, places].round(DECIMALS)
        found = (
            Pair(asked, other, lub, similarity) if similarity and line >= 0 else Pair(asked, None)
            for line, asked, other, lub, similarity in zip(
                lines.tolist(), *(c.tolist() for c in columns), strict=True
            )
        )
        return [list(islice(found, len(pairs))) for pairs in chosen]

    def _formula(self, scoring: Scoring, size: int) -> Formula:
        formula = self._formulas.get((scoring, size))
        if formula is None:
            formula = self._formulas[scoring, size] = scoring.formula(size, self.collection.sizes)
        return formula

    def _assigned(self, lubs: Lubs, formula: Formula, rows: Ids) -> Floats:
        """The scores of rows whose best pairing only the Hungarian method can find."""
        if len(rows) > 1 and len(rows) * len(lubs.request) * int(self.collection.sizes[-1]) > _CELLS_AT_ONCE:
            return np.concatenate([self._assigned(lubs, formula, half) for half in np.array_split(rows, 2)])
        information, collection = self.weights.information, self.collection
        matrix, starts = brackets.stacked_similarities(lubs, information, collection, formula.measure, rows)
        solved = [linear_sum_assignment(matrix[start:end], True) for start, end in pairwise(starts.tolist())]
        lines, places = map(np.concatenate, zip(*solved, strict=True))
        return brackets.paired_scores(matrix, starts, lines, places, collection, formula)


def _pairing(matrix: Floats, start: int, end: int, scoring: Scoring) -> list[tuple[int, int]]:
    """The line and the place of each pair for one resource's lines. An unpaired place has the line -1."""
    own = matrix[start:end]
    if scoring.score.one_to_one:
        places, lines = linear_sum_assignment(own.T, True)
        chosen = dict(zip(places.tolist(), (lines + start).tolist(), strict=True))
        return [(chosen.get(place, -1), place) for place in range(own.shape[1])]
    pairs = [(line + start, place) for place, line in enumerate(own.argmax(axis=0).tolist())]
    if scoring.score.backward:
        best = enumerate(own.argmax(axis=1).tolist(), start)
        pairs += [pair for pair in best if matrix[pair] and pair not in pairs]
    return pairs
