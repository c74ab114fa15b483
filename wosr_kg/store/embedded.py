"""Oxigraph in this process: in memory, or in a directory."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, cast

import pyoxigraph
from pyoxigraph import DefaultGraph, NamedNode, Quad, QueryResultsFormat, QuerySolutions, Triple

from wosr_kg import progress
from wosr_kg.errors import StoreError, UsageError
from wosr_kg.store import directory
from wosr_kg.store.protocol import Reader, Row
from wosr_kg.store.registry import Registry, about, update, without_records
from wosr_kg.store.rows import spool, tsv_rows
from wosr_kg.store.sparql import Query
from wosr_kg.store.writing import GraphWriter, graph_node

_BULK_TRIPLES = 500_000  # bounds the loader's memory
_PROGRESS_TRIPLES = 10_000


class _Database:
    """The only holder of a pyoxigraph store, which closes when its last reference goes."""

    def __init__(self, oxigraph: pyoxigraph.Store, name: str) -> None:
        self._oxigraph: pyoxigraph.Store | None = oxigraph
        self.name = name

    @property
    def oxigraph(self) -> pyoxigraph.Store:
        if self._oxigraph is None:
            raise StoreError(f"{self.name} was queried after its read had ended")
        return self._oxigraph

    def close(self) -> None:
        self._oxigraph = None

    def rows(self, query: Query, **dataset: Any) -> Iterator[Row]:
        with spool() as answer:
            with _reported(self.name):
                cast(QuerySolutions, self.oxigraph.query(str(query), **dataset)).serialize(
                    answer, QueryResultsFormat.TSV
                )
            yield from tsv_rows(answer)

    def update(self, update: Query) -> None:
        with _reported(self.name):
            self.oxigraph.update(str(update))

    def fill(self, graph: str, triples: Iterable[Triple | Quad]) -> None:
        node, remaining = graph_node(graph), iter(triples)
        with progress.step(f"Writing to {self.name}") as advance:

            def quads() -> Iterator[Quad]:
                while batch := [
                    Quad(triple.subject, triple.predicate, triple.object, node)
                    for triple in islice(remaining, _PROGRESS_TRIPLES)
                ]:
                    yield from batch
                    advance(len(batch))

            stream = quads()
            for first in stream:
                try:
                    self.oxigraph.bulk_extend(chain([first], islice(stream, _BULK_TRIPLES)))
                except OSError as error:
                    raise StoreError(f"cannot write to {self.name}: {error}") from error

    def copy(self, source: str, target: str) -> None:
        self.fill(target, self.oxigraph.quads_for_pattern(None, None, None, NamedNode(source)))

    def clear(self, graph: str) -> None:
        with progress.step(f"Tidying {self.name}"):
            while self.holds(NamedNode(graph)):
                self.update(update("remove-some").bind(about(graph)))
            self.update(update("drop-graph").bind(about(graph)))

    def holds(self, graph: NamedNode) -> bool:
        return next(self.oxigraph.quads_for_pattern(None, None, None, graph), None) is not None


@contextmanager
def _reported(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, SyntaxError) as error:
        raise StoreError(f"cannot use {name}: {getattr(error, 'strerror', None) or error}") from error


class _EmbeddedReader:
    def __init__(self, database: _Database, graphs: Sequence[str], version: str | None) -> None:
        self._database = database
        self._narrowed = graphs
        self.registry = Registry(database)
        self.version = version

    @property
    def written(self) -> Mapping[str, str]:
        return self.registry.written

    def graphs(self) -> Sequence[str]:
        return self.registry.visible(
            graph.value
            for graph in self._database.oxigraph.named_graphs()
            if isinstance(graph, NamedNode) and self._database.holds(graph)
        )

    def select(self, query: Query, *, graph: str | None = None) -> Iterator[Row]:
        if graphs := self._narrowed if graph is None else [graph]:
            nodes = [graph_node(place) for place in self.registry.locate(graphs)]
            return self._database.rows(query, default_graph=nodes)
        rows = self._database.rows(query, **self._union)
        return without_records(rows) if self.registry.records else rows

    @cached_property
    def _union(self) -> dict[str, Any]:
        if not self.registry.hidden:  # a list of graphs would cost a look-up in each, for every pattern
            return {"use_default_graph_as_union": True}
        named = self._database.oxigraph.named_graphs()
        return {"default_graph": [DefaultGraph(), *(g for g in named if g.value not in self.registry.hidden)]}


class _EmbeddedStore(ABC):
    @abstractmethod
    def read(self, graphs: Sequence[str] = ()) -> AbstractContextManager[Reader]: ...

    @abstractmethod
    def _writing(self, *, create: bool = False) -> AbstractContextManager[_Database]: ...

    def write(self, graph: str, triples: Iterable[Triple], digest: str) -> int:
        with self._writing(create=True) as database:
            writer = GraphWriter(database, graph)
            return writer.write(lambda place: database.fill(place, triples), digest)

    def drop(self, graph: str) -> None:
        with self._writing() as database:
            GraphWriter(database, graph).drop()

    def tidy(self, graph: str) -> None:
        with self.read() as reader:
            unfinished = cast(_EmbeddedReader, reader).registry.hidden
        if unfinished:  # merely opening a directory for writing changes its version
            with self._writing() as database:
                GraphWriter(database, graph).tidy()


class MemoryStore(_EmbeddedStore):
    """A store in memory. Its version follows `write` and `drop`, not direct changes to `oxigraph`."""

    def __init__(self, store: pyoxigraph.Store | None = None, name: str = "files") -> None:
        self.oxigraph = pyoxigraph.Store() if store is None else store
        self.name = name
        self._version: str | None = os.urandom(8).hex()

    @contextmanager
    def read(self, graphs: Sequence[str] = ()) -> Iterator[Reader]:
        reader = _EmbeddedReader(_Database(self.oxigraph, self.name), graphs, self._version)
        with reader.registry.watched():
            yield reader

    def _writing(self, *, create: bool = False) -> AbstractContextManager[_Database]:
        self._version = os.urandom(8).hex()
        return nullcontext(_Database(self.oxigraph, self.name))


class CallersStore(MemoryStore):
    """The caller's own store, read in place. Like an endpoint, it cannot tell whether it has changed."""

    def __init__(self, store: pyoxigraph.Store) -> None:
        super().__init__(store, "the pyoxigraph store")
        self._version = None

    def _writing(self, *, create: bool = False) -> AbstractContextManager[_Database]:
        raise UsageError("a pyoxigraph store is only read; write to a file, a store directory or an endpoint")


class DirectoryStore(_EmbeddedStore):
    """An Oxigraph directory, open only during a call: for many readers, or for one writer.

    With `create`, a missing or empty directory reads as empty, and the first write makes the store.
    """

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        self.name = str(path)
        self._create = create

    @contextmanager
    def read(self, graphs: Sequence[str] = ()) -> Iterator[Reader]:
        with _reported(self.name):
            unmade = not self.path.exists() or (self.path.is_dir() and not any(self.path.iterdir()))
        if self._create and unmade:
            yield _EmbeddedReader(_Database(pyoxigraph.Store(), self.name), graphs, "")
            return
        with self._opened(writing=False) as database:
            yield _EmbeddedReader(database, graphs, directory.fingerprint(self.path))

    @contextmanager
    def _writing(self, *, create: bool = False) -> Iterator[_Database]:
        with self._opened(writing=True, create=create and self._create) as database:
            yield database
            with _reported(self.name), progress.step(f"Compacting {self.name}"):
                database.oxigraph.flush()
                database.oxigraph.optimize()

    @contextmanager
    def _opened(self, *, writing: bool, create: bool = False) -> Iterator[_Database]:
        with ExitStack() as stack:
            with _reported(self.name):
                stack.enter_context(directory.held(self.path, writing=writing, create=create))
                opener = pyoxigraph.Store if writing else pyoxigraph.Store.read_only
                database = _Database(opener(str(self.path)), self.name)
            stack.callback(database.close)
            yield database
