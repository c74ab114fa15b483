"""Querying the union of a server's graphs. SPARQL has no one way to say it, so it depends on the server."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from wosr_kg.errors import LimitError
from wosr_kg.iris import escape_iri
from wosr_kg.store.protocol import Row, Select
from wosr_kg.store.registry import REGISTRY_GRAPH, without_records
from wosr_kg.store.remote.endpoint import Endpoint, Layout
from wosr_kg.store.remote.local_copy import LocalCopy
from wosr_kg.store.remote.paging import AS_SERVED, QueryDataset
from wosr_kg.store.sparql import Query, query
from wosr_kg.store.store_reader import StoreReader
from wosr_kg.vocabulary import WEIGHTS_GRAPH

MOST_VIRTUOSO_GRAPHS = 4_000
_NO_GRAPH = "urn:wosr:nothing"
_JENA_DEFAULT_GRAPH = "urn:x-arq:DefaultGraph"
_REPEATING_PATH = re.compile(r"([>)]|:[\w.-]+)\s*[*+](?!\s*\d)")
_OXIGRAPH_UNION = QueryDataset(parameters=[("union-default-graph", "")])


def only(endpoint: Endpoint, graphs: Sequence[str], weights: str = WEIGHTS_GRAPH) -> Select:
    """The union of some named graphs. A GRAPH pattern sees each of them, and the graph of `weights`."""
    names = [escape_iri(graph) for graph in graphs] or [_NO_GRAPH]
    if endpoint.software == "virtuoso" and len(names) > MOST_VIRTUOSO_GRAPHS:
        raise LimitError(
            f"{endpoint.name} has {len(names):,} graphs to read, and Virtuoso takes at most "
            f"{MOST_VIRTUOSO_GRAPHS:,} in a query; choose some with --graph"
        )

    visible = [*dict.fromkeys([*names, weights, WEIGHTS_GRAPH])]
    copy = cache(lambda: LocalCopy(endpoint, dict.fromkeys(names, 1), 0, visible))

    def select(select: Query) -> Iterator[Row]:
        if len(names) > 1 and endpoint.splits_paths and _REPEATING_PATH.search(select.body):
            return copy().select(select)
        named = visible if select.names_graphs else []
        clauses = [*(f"FROM <{name}>" for name in names), *(f"FROM NAMED <{name}>" for name in named)]
        # Said twice, since some servers heed only one: Oxigraph's --union-default-graph overrides FROM.
        parameters = [("default-graph-uri", n) for n in names] + [("named-graph-uri", n) for n in named]
        parameters = [] if endpoint.software == "virtuoso" else parameters
        dataset = QueryDataset(" ".join(clauses), parameters, filters_distinct=not endpoint.is_known)
        return endpoint.rows(select, dataset)

    return select


def union(endpoint: Endpoint, reader: StoreReader, listed: Callable[[], Layout]) -> Select:
    """A way to query the default graph and all named graphs, less the system's and the hidden ones."""
    hidden, weights = reader.hidden, reader.place_of(WEIGHTS_GRAPH)
    if endpoint.software == "oxigraph" and not hidden:
        return _less_records(endpoint, _OXIGRAPH_UNION)
    # No query of the union asks for weights, so their graph need be neither in it nor out of it.
    layout, named = listed(), [graph for graph in reader.places(reader.graphs()) if graph != weights]
    if layout.has("jena-default"):
        return only(endpoint, [_JENA_DEFAULT_GRAPH, *named], weights)
    # Virtuoso has no default graph of its own. Its NOT FROM would be shorter, but loses rows after a path.
    if endpoint.software in ("virtuoso", "jena") or (not layout.has("default") and (named or hidden)):
        return only(endpoint, named, weights)
    if not named and not hidden:
        return _less_records(endpoint, AS_SERVED)
    serves_union = not _finds(endpoint, "named-only-triple")
    if serves_union and not hidden:
        return _less_records(endpoint, AS_SERVED)
    if not serves_union and not named:
        return endpoint.rows
    if serves_union and not _default_has_more(endpoint):
        return only(endpoint, named, weights)
    against = [*hidden, REGISTRY_GRAPH] if serves_union else []
    votes = dict.fromkeys(named, len(against) + 1) | dict.fromkeys(against, -1)
    return LocalCopy(endpoint, votes, 1, [*named, weights]).select


def _finds(endpoint: Endpoint, name: str) -> bool:
    return any(endpoint.rows(query(f"store/{name}")))


def _less_records(endpoint: Endpoint, dataset: QueryDataset) -> Select:
    return lambda select: without_records(endpoint.rows(select, dataset))


def _default_has_more(endpoint: Endpoint) -> bool:
    surplus = any(int(number) > 0 for (number,) in endpoint.rows(query("store/default-surplus")))
    return surplus or _finds(endpoint, "default-only-triple")
