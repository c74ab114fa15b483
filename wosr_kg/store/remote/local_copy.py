"""The last resort for a server that cannot follow paths across its graphs: querying a copy in memory."""

import threading
from collections.abc import Iterator, Mapping, Sequence

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from wosr_kg import progress
from wosr_kg.errors import LimitError, StoreError
from wosr_kg.store.embedded import MemoryStore
from wosr_kg.store.protocol import Row
from wosr_kg.store.remote.endpoint import Endpoint
from wosr_kg.store.sparql import Query, Term, integer, iri, query

MOST_COPIED_TRIPLES = 5_000_000
_UNION = "urn:wosr:union"
_CURE = "keep the triples in one named graph, or choose graphs with --graph"


class LocalCopy:
    """`votes` choose the triples, as queries/store/union-triples.rq explains. GRAPH patterns see `named`."""

    def __init__(
        self, endpoint: Endpoint, votes: Mapping[str, int], default_vote: int, named: Sequence[str]
    ) -> None:
        self._endpoint = endpoint
        self._store = MemoryStore(name=endpoint.name)
        self._uncopied = {_UNION: (votes, default_vote), **{graph: ({graph: 1}, 0) for graph in named}}
        self._blanks: dict[str, BlankNode] = {}
        self._lock = threading.Lock()

    def select(self, select: Query) -> Iterator[Row]:
        with self._lock:
            for graph in [each for each in self._uncopied if each == _UNION or select.names_graphs]:
                self._copy(NamedNode(graph), *self._uncopied[graph])
                del self._uncopied[graph]
        with self._store.read([_UNION]) as reader:
            yield from reader.select(select)

    def _copy(self, target: NamedNode, votes: Mapping[str, int], default_vote: int) -> None:
        name, count = self._endpoint.name, 0
        triples = query("store/union-triples").bind(
            {"1 AS ?vote": Term(f"{default_vote} AS ?vote")},
            graph=[(iri(graph), integer(vote)) for graph, vote in votes.items()],
        )
        with progress.step(f"Copying {name}") as advance:
            for count, row in enumerate(self._endpoint.rows(triples), 1):
                if count > MOST_COPIED_TRIPLES:
                    raise LimitError(f"{name} has more than {MOST_COPIED_TRIPLES:,} triples to copy; {_CURE}")
                try:
                    self._store.oxigraph.add(self._quad(row, target))
                except ValueError as error:
                    raise StoreError(
                        f"{name} holds a term that cannot be copied ({error}); {_CURE}"
                    ) from None
                advance(1)
        if self._blanks and count > (self._endpoint.pager.row_cap or count):
            raise StoreError(f"{name} cuts answers, so its blank nodes cannot be copied; {_CURE}")

    def _quad(self, row: Row, graph: NamedNode) -> Quad:
        subject, predicate, value, *flags, language, datatype = row
        blank_subject, blank_object, is_literal = (flag in ("true", "1") for flag in flags)

        def node(text: str, is_blank: bool) -> NamedNode | BlankNode:
            return self._blanks.setdefault(text, BlankNode()) if is_blank else NamedNode(text)

        start, link = node(subject, blank_subject), NamedNode(predicate)
        if not is_literal:
            return Quad(start, link, node(value, blank_object), graph)
        if language:
            return Quad(start, link, Literal(value, language=language), graph)
        return Quad(start, link, Literal(value, datatype=NamedNode(datatype)), graph)
