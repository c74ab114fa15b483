"""Querying the union of a server's graphs. SPARQL has no one way to say it, so it depends on the server."""

import re
from collections.abc import Callable, Iterator, Sequence

import pyoxigraph
from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from wosr_kg import progress
from wosr_kg.errors import LimitError, StoreError
from wosr_kg.iris import escape_iri
from wosr_kg.store.embedded import MemoryStore
from wosr_kg.store.protocol import Row, Select
from wosr_kg.store.registry import REGISTRY_GRAPH, without_records
from wosr_kg.store.remote.endpoint import Endpoint, Layout
from wosr_kg.store.remote.paging import AS_SERVED, Dataset
from wosr_kg.store.sparql import Query, Term, iri, query
from wosr_kg.store.store_reader import StoreReader
from wosr_kg.vocabulary import WEIGHTS_GRAPH

MOST_COPIED_TRIPLES = 5_000_000
MOST_VIRTUOSO_GRAPHS = 4_000
_NO_GRAPH = "urn:wosr:nothing"
_JENA_DEFAULT_GRAPH = "urn:x-arq:DefaultGraph"
_OXIGRAPH_UNION = Dataset(parameters=[("union-default-graph", "")])


def only(endpoint: Endpoint, graphs: Sequence[str], weights: str = WEIGHTS_GRAPH) -> Select:
    """The union of some named graphs. A GRAPH pattern sees each of them, and the graph of `weights`."""
    names = [escape_iri(graph) for graph in graphs] or [_NO_GRAPH]
    if endpoint.software == "virtuoso" and len(names) > MOST_VIRTUOSO_GRAPHS:
        raise LimitError(
            f"{endpoint.name} has {len(names):,} graphs to read, and Virtuoso takes at most "
            f"{MOST_VIRTUOSO_GRAPHS:,} in a query; choose some with --graph"
        )

    def select(select: Query) -> Iterator[Row]:
        named = (
            [*dict.fromkeys([*names, weights, WEIGHTS_GRAPH])]
            if re.search(r"(?i)\bGRAPH\b", select.body)
            else []
        )
        clauses = [*(f"FROM <{name}>" for name in names), *(f"FROM NAMED <{name}>" for name in named)]
        # Said twice, since some servers heed only one: Oxigraph's --union-default-graph overrides FROM.
        parameters = [("default-graph-uri", n) for n in names] + [("named-graph-uri", n) for n in named]
        dataset = Dataset(" ".join(clauses), () if endpoint.software == "virtuoso" else parameters)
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
    return _copied(endpoint, dict.fromkeys(named, len(against) + 1) | dict.fromkeys(against, -1))


def _finds(endpoint: Endpoint, name: str) -> bool:
    return any(endpoint.rows(query(f"store/{name}")))


def _less_records(endpoint: Endpoint, dataset: Dataset) -> Select:
    return lambda select: without_records(endpoint.rows(select, dataset))


def _default_has_more(endpoint: Endpoint) -> bool:
    surplus = any(int(number) > 0 for (number,) in endpoint.rows(query("store/default-surplus")))
    return surplus or _finds(endpoint, "default-only-triple")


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
