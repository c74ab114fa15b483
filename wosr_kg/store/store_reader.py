"""What a reader of any store makes of the registry: it sees each write whole or not at all."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from wosr_kg.errors import StoreChangedError, StoreError
from wosr_kg.records import Notice
from wosr_kg.store.graph_checksum import stored_checksum
from wosr_kg.store.protocol import Connection, Row
from wosr_kg.store.registry import Registry, is_bookkeeping, outdated_graph
from wosr_kg.store.sparql import Query, about, query
from wosr_kg.vocabulary import WEIGHTS_GRAPH


class StoreReader(ABC):
    """The part of `Reader` that all stores share."""

    version: str | None = None
    software: str

    def __init__(self, connection: Connection, registry: Registry, narrowed: Sequence[str]) -> None:
        self._connection, self._narrowed = connection, narrowed
        self.registry = registry
        self.written: Mapping[str, str] = registry.written
        self.hidden: set[str] = set()  # the graphs that hold parts of unfinished writes
        self._places: dict[str, list[str]] = {}
        for graph, record in registry.records.items():
            if record.staging:
                places = self._places[graph] = self._while_moving(graph) if record.is_moving else [graph]
                self.hidden |= {graph, record.staging, outdated_graph(record.staging)}.difference(places)
        self.notices: Sequence[Notice] = Notice.about(
            "interrupted-write",
            "graphs that wosr 0.1.0 left half-written, so that triples may be missing; load them again",
            [g for g, record in registry.records.items() if record.partial and g not in registry.empty],
        )

    @abstractmethod
    def _named_graphs(self) -> Iterable[str]:
        """Those that hold a triple, less the system's."""

    @abstractmethod
    def _select_in(self, query: Query, places: Sequence[str]) -> Iterator[Row]: ...

    @abstractmethod
    def _select_in_all(self, query: Query) -> Iterator[Row]: ...

    def graphs(self) -> Sequence[str]:
        stored = (graph for graph in self._named_graphs() if not is_bookkeeping(graph))
        return sorted({*stored}.difference(self.hidden).union(self.written))

    def select(self, query: Query, *, graph: str | None = None) -> Iterator[Row]:
        if graphs := self._narrowed if graph is None else [graph]:
            return self._select_in(query, self.places(graphs))
        return self._select_in_all(query)

    def places(self, graphs: Iterable[str]) -> list[str]:
        """The stored graphs that hold the content of these."""
        return list(dict.fromkeys(place for graph in graphs for place in self._places.get(graph, [graph])))

    def place_of(self, graph: str) -> str:
        return self.places([graph])[0]

    def checksum(self, graph: str) -> str:
        return str(stored_checksum(self._connection.long_rows, self.place_of(graph)))

    def is_intact(self, graph: str) -> bool | None:
        recorded = self.registry[graph].checksum
        return None if recorded is None else self.checksum(graph) == recorded

    def _while_moving(self, graph: str) -> list[str]:
        """The graph itself is read too if someone else has put triples there."""
        record = self.registry[graph]
        staging = str(record.staging)
        if graph == WEIGHTS_GRAPH or record.partial or graph in self.registry.empty:
            return [staging]
        asked = query("store/unstaged-triples").bind(
            about(graph, source=staging, other=outdated_graph(staging))
        )
        kinds = {kind for (kind,) in self._connection.long_rows(asked)}
        if kinds == {"foreign", "outdated"}:
            raise StoreChangedError(
                f"<{graph}> in {self._connection.name} was changed during an unfinished write; "
                "run the command that was interrupted again, which keeps the change"
            )
        return [staging, graph] if "foreign" in kinds else [staging]


@contextmanager
def watched(store_name: str, is_unchanged: Callable[[], bool]) -> Iterator[None]:
    """Raise `StoreChangedError` if a write came between, also in the place of an error that it caused."""
    fault = None
    try:
        yield
    except StoreError:
        raise
    except Exception as error:
        fault = error
    if not is_unchanged():
        raise StoreChangedError(f"{store_name} was written to while it was being read") from fault
    if fault:
        raise fault
