"""The least upper bound of two concepts, as queries/least-upper-bound.rq answers it."""

import math
from contextlib import suppress
from typing import NamedTuple

from wosr_kg.reachability import closure
from wosr_kg.search.live.upper_bounds import without_path
from wosr_kg.search.live.weights_copy import WeightsChangedError, WeightsCopy
from wosr_kg.store import sparql
from wosr_kg.store.protocol import Select


class Bound(NamedTuple):
    iri: str
    weight: float
    information: float


def least_upper_bound(select: Select, copy: WeightsCopy, first: str, second: str) -> Bound:
    """The store's answer stands if its path lost no row. Raises `WeightsChangedError`."""
    pair = [(sparql.iri(first), sparql.integer(1)), (sparql.iri(second), sparql.integer(2))]
    rows = list(select(sparql.query("least-upper-bound").bind(concept=pair)))

    above_first, above_second = (closure(copy.parents, [copy.numbers[iri]]) for iri in (first, second))
    closed = {
        f"{copy.weights.rank[bound]}:{(bound in above_first) + 2 * (bound in above_second)}"
        for bound in above_first | above_second
    }
    if len(rows) == 1 and set(rows[0][3].split()) == closed:
        return _checked(copy, *rows[0][:3])

    steps = without_path(select, copy, above_first | above_second)
    common = (row for row in steps if copy.numbers[row[0]] in above_first & above_second)
    iri, _, weight, information, _ = max(common, key=lambda row: int(row[4]))
    return _checked(copy, iri, weight, information)


def _checked(copy: WeightsCopy, iri: str, weight: str, information: str) -> Bound:
    with suppress(KeyError, ValueError):
        bound = Bound(iri, float(weight), float(information))
        fits = math.isclose(bound.weight, math.exp(-bound.information), rel_tol=1e-6, abs_tol=1e-300)
        if fits and bound.information == copy.information[copy.numbers[iri]]:
            return bound
    raise WeightsChangedError
