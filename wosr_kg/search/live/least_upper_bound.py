"""The least upper bound of two concepts, as queries/least-upper-bound.rq answers it."""

import math
from typing import NamedTuple

from wosr_kg.reachability import closure
from wosr_kg.search.live.compound_queries import MOST_SORTED
from wosr_kg.search.live.upper_bounds import number_in, without_path
from wosr_kg.search.live.weights_copy import WeightsChangedError, WeightsCopy
from wosr_kg.store import sparql
from wosr_kg.store.protocol import Select
from wosr_kg.store.sparql import Term


class Bound(NamedTuple):
    iri: str
    weight: float
    information: float


def least_upper_bound(select: Select, copy: WeightsCopy, first: str, second: str) -> Bound:
    """The first row is the answer, if the rest show that the path lost none. Raises `WeightsChangedError`."""
    above_first, above_second = (closure(copy.parents, [copy.numbers[iri]]) for iri in (first, second))
    rank, information = copy.weights.rank, copy.information
    closed = [
        ((bound in above_first) + 2 * (bound in above_second), rank[bound], information[bound])
        for bound in above_first | above_second
    ]
    pair = [(sparql.iri(first), sparql.integer(1)), (sparql.iri(second), sparql.integer(2))]
    limit = {"LIMIT 1": Term(f"LIMIT {min(len(closed) + 1, MOST_SORTED)}")}
    rows = list(select(sparql.query("least-upper-bound").bind(limit, concept=pair)))
    if [tuple(map(number_in, (row[3], row[4], row[2]))) for row in rows] == sorted(closed, reverse=True):
        return _checked(*rows[0][:3])

    steps = without_path(select, copy, above_first | above_second)
    common = (row for row in steps if copy.numbers[row[0]] in above_first & above_second)
    lub = max(common, key=lambda row: int(row[4]))
    return _checked(lub[0], lub[2], lub[3])


def _checked(iri: str, weight: str, information: str) -> Bound:
    bound = Bound(iri, number_in(weight), float(information))
    if not math.isclose(bound.weight, math.exp(-bound.information), rel_tol=1e-6, abs_tol=1e-300):
        raise WeightsChangedError
    return bound
