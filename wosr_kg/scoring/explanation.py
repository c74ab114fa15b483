"""The pairs of concepts behind a score that adds up similarities. SciPy chooses a one-to-one pairing."""

from itertools import pairwise

import numpy as np

from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids, Offsets
from wosr_kg.scoring.assignment import linear_sum_assignment
from wosr_kg.scoring.kernels.brackets import similarities
from wosr_kg.scoring.matcher import UNPAIRED, Matcher, Pair
from wosr_kg.scoring.query import Query


def pairs_behind(matcher: Matcher, query: Query, rows: Ids, *, backward: bool) -> list[list[Pair]]:
    """For each row. With `backward`, the best match of each of its own concepts counts too."""
    weights, asked, lubs = matcher.weights, query.places, matcher.lubs_for(query.concepts, rows)
    concepts = matcher.collection.concepts_in(rows)
    spans = list(pairwise([0, *matcher.collection.sizes_of(rows).cumsum().tolist()]))
    # Rounded, so that equal pairings do not fall by the last bit of a quotient.
    matrix = similarities(lubs, weights.information, query.scoring.measure, concepts).round(12)

    def described(places: Offsets, columns: Offsets) -> list[Pair]:
        values, met = matrix[places, columns].round(DECIMALS) * (columns >= 0), concepts.take(columns)
        bounds, unpaired = weights.by_rank.take(lubs.rank[lubs.group.take(met), places]), values == 0
        met[unpaired] = bounds[unpaired] = UNPAIRED
        parts = query.concepts.take(places), met, bounds, values
        return list(zip(*(part.tolist() for part in parts), strict=True))

    worth = matrix if query.importance is None else matrix * query.importance[:, None]
    chosen = _chosen_columns(worth, spans, one_to_one=query.scoring.one_to_one).take(asked, axis=1)
    pairs = described(np.array(asked * len(rows), np.int64), chosen.ravel())
    explained = [pairs[start : start + len(asked)] for start in range(0, len(pairs), len(asked))]
    if backward:
        others = described(matrix.argmax(axis=0), np.arange(len(concepts)))
        for found, (start, end) in zip(explained, spans, strict=True):
            found += [pair for pair in others[start:end] if pair[3] and pair not in found]
            found.sort(key=lambda pair: query.asked.index(pair[0]))
    return explained


def _chosen_columns(worth: Floats, spans: list[tuple[int, int]], *, one_to_one: bool) -> Offsets:
    """For each span of columns and each request concept, the column that it is paired with, or -1."""
    chosen = np.full((len(spans), len(worth)), -1)
    for own, (start, end) in zip(chosen, spans, strict=True):
        if one_to_one:
            places, columns = linear_sum_assignment(worth[:, start:end], True)
            own[places] = columns + start
        else:
            own[:] = worth[:, start:end].argmax(axis=1) + start
    return chosen
