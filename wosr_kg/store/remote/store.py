"""The store protocol, on an endpoint."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property

from pyoxigraph import Triple

from wosr_kg import progress
from wosr_kg.errors import UsageError
from wosr_kg.store.addresses import endpoint_url
from wosr_kg.store.protocol import Reader, Row, Select
from wosr_kg.store.registry import Registry
from wosr_kg.store.remote.credentials import Credentials
from wosr_kg.store.remote.endpoint import Endpoint
from wosr_kg.store.remote.paging import FIRST_ROWS
from wosr_kg.store.remote.union import only, union
from wosr_kg.store.remote.update_lines import statements
from wosr_kg.store.rows import spool
from wosr_kg.store.sparql import Query
from wosr_kg.store.writing import GraphWriter, graph_node

_LONGEST_TIMEOUT = 7 * 24 * 3600  # stands in for infinity, which timers refuse


class _RemoteReader:
    version = None

    def __init__(self, endpoint: Endpoint, graphs: Sequence[str]) -> None:
        self._endpoint = endpoint
        self._narrowed = graphs
        self.registry = Registry(endpoint)

    @property
    def written(self) -> Mapping[str, str]:
        return self.registry.written

    def graphs(self) -> Sequence[str]:
        return self.registry.visible(self._endpoint.named_graphs())

    def select(self, query: Query, *, graph: str | None = None) -> Iterator[Row]:
        if graphs := self._narrowed if graph is None else [graph]:
            places = self.registry.locate(graph_node(name).value for name in graphs)
            return self._endpoint.rows(query, only(self._endpoint, places))
        return self._union(query)

    @cached_property
    def _union(self) -> Select:
        return union(self._endpoint, self.registry)


class RemoteStore:
    """A SPARQL 1.1 endpoint. `timeout` is in seconds, for each request as a whole."""

    def __init__(
        self,
        url: str,
        *,
        update_url: str | None = None,
        timeout: float = 60,
        credentials: Credentials | None = None,
    ) -> None:
        if not timeout > 0:
            raise UsageError(f"the time-out must be more than 0 seconds, not {timeout}")
        timeout = min(timeout, _LONGEST_TIMEOUT)
        update_url = endpoint_url(update_url) if update_url else None
        self._endpoint = Endpoint(endpoint_url(url), update_url, timeout, credentials)
        self.name = self._endpoint.name

    @property
    def row_cap(self) -> int | None:
        """The number of rows at which the server has been seen to cut an answer."""
        return self._endpoint.answers.row_cap

    def probe_row_cap(self) -> int | None:
        """Look for a cap of up to 50,000 rows, with one query that reads no data."""
        if self.row_cap is None:
            self._endpoint.answers.probe(FIRST_ROWS + 1)
        return self.row_cap

    @contextmanager
    def read(self, graphs: Sequence[str] = ()) -> Iterator[Reader]:
        reader = _RemoteReader(self._endpoint, graphs)
        with reader.registry.watched():
            yield reader

    def write(self, graph: str, triples: Iterable[Triple], digest: str) -> int:
        writer = GraphWriter(self._endpoint, graph)
        # All the triples are taken first, so a fault in their source never reaches the server.
        with spool() as lines:
            total = 0
            with progress.step(f"Preparing {graph}") as advance:
                for batch in self._endpoint.batches(statements(graph, triples)):
                    lines.write(b"".join(batch))
                    total += len(batch)
                    advance(len(batch))

            def fill(staging: str) -> None:
                lines.seek(0)
                with progress.step(f"Writing to {self.name}", total) as advance:
                    for batch in self._endpoint.batches(lines):
                        self._endpoint.insert(staging, batch)
                        writer.check_not_overtaken()
                        advance(len(batch))

            return writer.write(fill, digest)

    def drop(self, graph: str) -> None:
        GraphWriter(self._endpoint, graph).drop()

    def tidy(self, graph: str) -> None:
        GraphWriter(self._endpoint, graph).tidy()
