"""The resources that are annotated near a request. The store adds up, and sends only the promising ones."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wosr_kg.annotations.pairs import Column
from wosr_kg.iterables import batched
from wosr_kg.scoring.arrays import Floats, Ids
from wosr_kg.search.live.annotation_sources import AnnotatedStore, AnnotationSources, AnnotationTable
from wosr_kg.search.live.conditions import Conditions
from wosr_kg.search.live.neighbourhood import Near
from wosr_kg.search.live.weights_copy import WeightsCopy
from wosr_kg.store import sparql
from wosr_kg.store.sparql import Term

_UNITS = 10**6  # gains are sent as integers, rounded up, so that every store adds them alike


class Candidates(NamedTuple):
    iris: Sequence[str]
    gains: Floats  # the most that each can gain
    unseen: float  # the most that another can, if a limit cut the list; else 0


class _Found(NamedTuple):
    """The near annotations of some resources, in one source."""

    iris: Sequence[str]
    resource: Ids
    concept: Ids  # a place in `Near.concepts`
    unseen: float


def candidates(
    near: Near,
    least: float,
    limit: int | None,
    copy: WeightsCopy,
    sources: AnnotationSources,
    conditions: Conditions,
) -> Candidates:
    """Those whose gains add up to `least`, or with a `limit` about that many with the greatest sums."""
    rows = [
        (sparql.iri(iri), Term(f'"{code}"'), sparql.integer(int(gain * _UNITS) + 1))
        for code, (members, gain) in enumerate(
            zip(copy.members(near.concepts.tolist()), near.gain.tolist(), strict=True)
        )
        for iri in members
    ]
    requests = [
        (store, batch) for store in sources.annotated_stores for batch in batched(rows, store.most_values)
    ]
    is_split = len(requests) + len(sources.tables) > 1
    if is_split:  # no one query sees a resource's whole sum
        least = 0

    def found() -> Iterator[_Found]:
        yield from (
            _in_store(store, batch, least, limit, conditions.joined(store)) for store, batch in requests
        )
        yield from (_in_table(table, near, least, limit, len(copy.iris)) for table in sources.tables)

    resources, concepts, unseen = Column(), [np.empty(0, np.int32)], 0.0
    for part in found():
        resources.extend_coded(part.iris, part.resource)
        concepts.append(part.concept)
        unseen = max(unseen, math.inf if is_split and part.unseen else part.unseen)
    gains = _most_gained(near, resources.array(), np.concatenate(concepts), len(resources.numbers))
    return Candidates(list(resources.numbers), gains, unseen)


def _most_gained(near: Near, resource: Ids, concept: Ids, count: int) -> Floats:
    """A score takes at most one gain for each request concept, and `near.gain` for each annotation."""
    by_request = np.zeros(count)
    for column in near.gains.T:
        best = np.zeros(count)
        np.maximum.at(best, resource, column[concept])
        by_request += best
    return np.minimum(by_request, np.bincount(resource, near.gain[concept], count))


def _in_store(
    store: AnnotatedStore, concepts: Sequence[Sequence[Term]], least: float, limit: int | None, joined: Term
) -> _Found:
    tokens = {
        ">= 9": Term(f">= {sparql.integer(int(max(least, 0) * _UNITS))}"),
        # Oxigraph would read the text of every resource for this test. A fetch drops those with no IRI.
        "FILTER(isIRI(?resource))": joined,
        "ORDER BY DESC(?wosrTotal) LIMIT 100": Term(
            f"ORDER BY DESC(?wosrTotal) LIMIT {limit}" if limit else ""
        ),
    }
    asked = sparql.query("annotated-with").bind(store.binding | tokens, concept=concepts)
    rows = list(store.select(asked))
    codes = [row[1].split() for row in rows]
    return _Found(
        [row[0] for row in rows],
        np.repeat(np.arange(len(rows), dtype=np.int32), [len(own) for own in codes]),
        np.array([int(code) for own in codes for code in own], np.int32),
        min(int(row[2]) for row in rows) / _UNITS if limit and len(rows) >= limit else 0.0,
    )


def _in_table(table: AnnotationTable, near: Near, least: float, limit: int | None, concepts: int) -> _Found:
    place = np.full(concepts + 1, -1, np.int32)  # the last is for cells that name no concept
    place[near.concepts] = np.arange(len(near.concepts))
    concept = place[table.concept][table.pairs.concept]
    resource, concept = table.pairs.resource[concept >= 0], concept[concept >= 0]
    sums = np.bincount(resource, near.gain[concept])
    unseen = float(np.partition(sums, -limit)[-limit]) if limit and limit < len(sums) else 0.0
    kept = sums[resource] >= max(least, unseen)
    numbers, places = np.unique(resource[kept], return_inverse=True)
    iris = [table.pairs.resources[number] for number in numbers.tolist()]
    return _Found(iris, places.astype(np.int32), concept[kept], unseen)
