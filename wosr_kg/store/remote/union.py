"""Querying the union of a server's graphs. SPARQL has no one way to say it, so it depends on the server."""

from collections.abc import Iterable, Iterator
from functools import partial

import pyoxigraph
from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from wosr_kg import progress
from wosr_kg.errors import LimitError, StoreError
from wosr_kg.iris import escape_iri
from wosr_kg.store.embedded import MemoryStore
from wosr_kg.store.protocol import Row, Select
from wosr_kg.store.registry import REGISTRY_GRAPH, Record, Registry, without_records
from wosr_kg.store.remote.endpoint import Endpoint
from wosr_kg.store.remote.paging import AS_SERVED, Dataset
from wosr_kg.store.sparql import Query, Term, iri, query
from wosr_kg.vocabulary import WEIGHTS_GRAPH

MOST_COPIED_TRIPLES = 5_000_000
MOST_VIRTUOSO_GRAPHS = 4_000
_NO_GRAPH = "urn:wosr:nothing"
_JENA_DEFAULT_GRAPH = "urn:x-arq:DefaultGraph"
_OXIGRAPH_UNION = Dataset(parameters=[("union-default-graph", "")])


def only(endpoint: Endpoint, graphs: Iterable[str]) -> Dataset:
    """The union of some named graphs."""
    names = [escape_iri(graph) for graph in graphs] or [_NO_GRAPH]
    clauses = " ".join(f"FROM {iri(name)}" for name in names)
    if endpoint.software == "virtuoso":
        if len(names) > MOST_VIRTUOSO_GRAPHS:
            raise LimitError(
                f"{endpoint.name} has {len(names):,} graphs to read, and Virtuoso takes at most "
                f"{MOST_VIRTUOSO_GRAPHS:,} in a query; choose some with --graph"
            )
        return Dataset(clauses)
    # Said twice, since some servers heed only one: Oxigraph's --union-default-graph overrides FROM.
    return Dataset(clauses, [("default-graph-uri", name) for name in names])


def union(endpoint: Endpoint, registry: Registry) -> Select:
    """A way to query the default graph and all named graphs, less the system's and the hidden ones."""
    # No query of the union asks for weights, so their graphs need be neither in it nor out of it.
    weights = {WEIGHTS_GRAPH, registry.records.get(WEIGHTS_GRAPH, Record()).staging}
    hidden = registry.hidden - weights
    if endpoint.software == "oxigraph" and not hidden:
        return _less_records(endpoint, _OXIGRAPH_UNION)
    named = [
        graph for graph in registry.locate(registry.visible(endpoint.named_graphs())) if graph not in weights
    ]
    if endpoint.software == "virtuoso":
        # It has no default graph of its own. Its NOT FROM would be shorter, but loses rows after a path.
        return partial(endpoint.rows, dataset=only(endpoint, named))
    if not named and not hidden:
        return _less_records(endpoint, AS_SERVED)
    if not endpoint.finds("any-triple"):
        return partial(endpoint.rows, dataset=only(endpoint, named))
    return _with_default_graph(endpoint, named, hidden)


def _with_default_graph(endpoint: Endpoint, named: list[str], hidden: set[str]) -> Select:
    serves_union = not endpoint.finds("named-only-triple")
    if serves_union and not hidden:
        return _less_records(endpoint, AS_SERVED)
    if not serves_union and not named:
        return endpoint.rows
    if serves_union and not _default_has_more(endpoint):
        return partial(endpoint.rows, dataset=only(endpoint, named))
    if endpoint.finds("any-triple", only(endpoint, [_JENA_DEFAULT_GRAPH])):
        return partial(endpoint.rows, dataset=only(endpoint, [_JENA_DEFAULT_GRAPH, *named]))
    against = [*hidden, REGISTRY_GRAPH] if serves_union else []
    return _copied(endpoint, dict.fromkeys(named, len(against) + 1) | dict.fromkeys(against, -1))


def _less_records(endpoint: Endpoint, dataset: Dataset) -> Select:
    return lambda select: without_records(endpoint.rows(select, dataset))


def _default_has_more(endpoint: Endpoint) -> bool:
    surplus = any(int(number) > 0 for (number,) in endpoint.rows(query("store/default-surplus")))
    return surplus or endpoint.finds("default-only-triple")


def _copied(endpoint: Endpoint, votes: dict[str, int]) -> Select:
    """The last resort: paths must cross from the default graph to named ones, so they run here."""
    triples = query("store/union-triples").bind(graph=[(iri(g), Term(str(v))) for g, v in votes.items()])
    copy = pyoxigraph.Store()
    blanks: dict[str, BlankNode] = {}
    cure = "move the default graph's triples to a named graph, or choose graphs with --graph"
    count = 0
    with progress.step(f"Copying {endpoint.name}") as advance:
        for count, row in enumerate(endpoint.rows(triples), 1):
            if count > MOST_COPIED_TRIPLES:
                raise LimitError(
                    f"{endpoint.name} has more than {MOST_COPIED_TRIPLES:,} triples to copy; {cure}"
                )
            try:
                copy.add(_quad(row, blanks))
            except ValueError as error:
                raise StoreError(
                    f"{endpoint.name} holds a term that cannot be copied ({error}); {cure}"
                ) from None
            advance(1)
    if blanks and count > (endpoint.answers.row_cap or count):
        raise StoreError(f"{endpoint.name} cuts answers, so its blank nodes cannot be copied; {cure}")

    def select(select: Query) -> Iterator[Row]:
        with MemoryStore(copy, endpoint.name).read() as reader:
            yield from reader.select(select)

    return select


def _quad(row: Row, blanks: dict[str, BlankNode]) -> Quad:
    subject, predicate, value, *flags, language, datatype = row
    blank_subject, blank_object, is_literal = (flag in ("true", "1") for flag in flags)

    def node(text: str, is_blank: bool) -> NamedNode | BlankNode:
        return blanks.setdefault(text, BlankNode()) if is_blank else NamedNode(text)

    start, link = node(subject, blank_subject), NamedNode(predicate)
    if not is_literal:
        return Quad(start, link, node(value, blank_object))
    if language:
        return Quad(start, link, Literal(value, language=language))
    return Quad(start, link, Literal(value, datatype=NamedNode(datatype)))
