"""Upper bounds by property path, with the proof that the store gave them all.

Virtuoso may leave rows out of a path's answer and say nothing. An answer is whole if it is closed under one
step, so each is held against the single steps in the copy of the weights. Where it falls short, a query with
no path tells lost rows, which are then put back, from weights that were edited.
"""

import math
from collections.abc import Collection, Iterable
from contextlib import ExitStack

from pyoxigraph import RdfFormat

from wosr_kg import progress
from wosr_kg.concepts.weighted_ontology import WeightedOntology
from wosr_kg.reachability import closure
from wosr_kg.search.live.weights_copy import WeightsChangedError, WeightsCopy
from wosr_kg.store import turtle
from wosr_kg.store.dataset import select_for
from wosr_kg.store.embedded import MemoryStore
from wosr_kg.store.protocol import Row, Select
from wosr_kg.store.sparql import query


def embedded(weighted: WeightedOntology) -> Select:
    """A store in memory that answers the same queries, for sources that have no fresh weights."""
    store = MemoryStore(name="the weights")
    with progress.step("Weighing concepts"):
        store.oxigraph.load(turtle.HEADER + "".join(weighted.turtle()), RdfFormat.TURTLE, lenient=True)
    return ExitStack().enter_context(store.read()).select  # nothing writes to it, so the read need not end


def upper_bounds(select: Select, copy: WeightsCopy, concepts: Collection[int]) -> dict[int, float]:
    """Everything at or above some concepts, with its IC. Raises `WeightsChangedError`."""
    rows = select_for(select, query("upper-bounds"), "concept", (copy.iris[concept] for concept in concepts))
    bounds = {copy.numbers.get(iri, -1): number_in(information) for iri, information in rows}
    closed = closure(copy.parents, concepts)
    if bounds == {bound: copy.information[bound] for bound in closed}:
        return bounds
    return {copy.numbers[row[0]]: float(row[3]) for row in without_path(select, copy, closed)}


def without_path(select: Select, copy: WeightsCopy, concepts: Iterable[int]) -> list[Row]:
    """The rows of weights-of.rq. Raises `WeightsChangedError` unless they agree with the copy."""
    iris, rank = copy.iris, copy.weights.rank
    expected = {
        (iris[concept], parent, copy.information[concept], rank[concept])
        for concept in concepts
        for parent in [iris[parent] for parent in copy.parents.get(concept, ())] or [""]
    }
    rows = list(select_for(select, query("weights-of"), "concept", {row[0] for row in expected}))
    if {(row[0], row[1], number_in(row[3]), number_in(row[4])) for row in rows} != expected:
        raise WeightsChangedError
    return rows


def number_in(text: str) -> float:
    """NaN, which equals nothing, for a cell that holds no number."""
    try:
        return float(text)
    except ValueError:
        return math.nan
