"""The store protocol, on an endpoint."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property

from wosr_kg.errors import UsageError
from wosr_kg.store.addresses import endpoint_url
from wosr_kg.store.protocol import Reader, Row, Select
from wosr_kg.store.remote.credentials import Credentials
from wosr_kg.store.remote.endpoint import Endpoint, Layout
from wosr_kg.store.remote.paging import FIRST_ROWS
from wosr_kg.store.remote.union import only, union
from wosr_kg.store.sparql import Query
from wosr_kg.store.store_reader import StoreReader, watched
from wosr_kg.store.writing import WritableStore, Writer, graph_node
from wosr_kg.vocabulary import WEIGHTS_GRAPH

_LONGEST_TIMEOUT = 7 * 24 * 3600  # stands in for infinity, which timers refuse


class _RemoteReader(StoreReader):
    _connection: Endpoint

    def __init__(self, endpoint: Endpoint, layout: Layout, graphs: Sequence[str]) -> None:
        super().__init__(endpoint, layout.registry, graphs)
        self._layout = layout
        self._narrowings: dict[tuple[str, ...], Select] = {}
        self.software = endpoint.software

    @cached_property
    def _listed(self) -> Layout:
        return self._layout if self._layout.is_listed else self._connection.layout(listed=True)

    def _named_graphs(self) -> Iterable[str]:
        return self._listed.graphs

    def _select_in(self, query: Query, places: Sequence[str]) -> Iterator[Row]:
        names = tuple(graph_node(place).value for place in places)
        if names not in self._narrowings:
            self._narrowings[names] = only(self._connection, names, self.place_of(WEIGHTS_GRAPH))
        return self._narrowings[names](query)

    def _select_in_all(self, query: Query) -> Iterator[Row]:
        return self._union(query)

    @cached_property
    def _union(self) -> Select:
        return union(self._connection, self, lambda: self._listed)


class RemoteStore(WritableStore):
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
        self._last_layout: Layout | None = None
        self.name = self._endpoint.name

    @property
    def row_cap(self) -> int | None:
        """The number of rows at which the server has been seen to cut an answer."""
        return self._endpoint.pager.row_cap

    def probe_row_cap(self) -> int | None:
        """Look for a cap of up to 50,000 rows, with one query that reads no data."""
        if self.row_cap is None:
            self._endpoint.pager.probe(FIRST_ROWS + 1)
        return self.row_cap

    @contextmanager
    def read(self, graphs: Sequence[str] = (), *, resume: bool = False) -> Iterator[Reader]:
        assumed = self._last_layout if resume else None
        layout = assumed or self._endpoint.layout(listed=bool(graphs))
        self._last_layout = None if layout.is_mid_write else layout

        def is_unchanged() -> bool:
            # A graph that another program adds during a read is no reason to start again.
            now = self._endpoint.layout(listed=layout.is_listed) if assumed else self._endpoint.records()
            same = now.rows == layout.rows if assumed else now.registry.records == layout.registry.records
            if not same:
                self._last_layout = None
            return same

        with watched(self.name, is_unchanged):
            yield _RemoteReader(self._endpoint, layout, graphs)

    def _writer(self, graphs: Sequence[str], *, create: bool = False) -> AbstractContextManager[Writer]:
        self._last_layout = None
        return nullcontext(Writer(self._endpoint, graphs))
