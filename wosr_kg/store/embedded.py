"""Oxigraph in this process: in memory, or in a directory."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import cached_property
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import pyoxigraph
from pyoxigraph import (
    DefaultGraph,
    NamedNode,
    Quad,
    QueryResultsFormat,
    QuerySolutions,
    RdfFormat,
    Triple,
    serialize,
)

from wosr_kg import progress
from wosr_kg.errors import StoreError, UsageError
from wosr_kg.iterables import batched
from wosr_kg.store import directory
from wosr_kg.store.graph_checksum import Checksum, checksum_of_quads
from wosr_kg.store.protocol import Content, Reader, Row
from wosr_kg.store.registry import REGISTRY_GRAPH, Record, Registry, record_triple, without_records
from wosr_kg.store.rows import spool, tsv_rows
from wosr_kg.store.sparql import Query, about, query, update
from wosr_kg.store.store_reader import StoreReader, watched
from wosr_kg.store.writing import WritableStore, Writer, graph_node

_BATCH = 10_000


class _Database:
    """A pyoxigraph store as a `Connection`. The store closes when its last reference goes."""

    def __init__(self, oxigraph: pyoxigraph.Store, name: str, *, in_memory: bool = False) -> None:
        self._oxigraph: pyoxigraph.Store | None = oxigraph
        self.name, self._in_memory = name, in_memory

    @property
    def oxigraph(self) -> pyoxigraph.Store:
        if self._oxigraph is None:
            raise StoreError(f"{self.name} was queried after its read had ended")
        return self._oxigraph

    def close(self) -> None:
        self._oxigraph = None

    def rows(self, query: Query, **dataset: Any) -> Iterator[Row]:
        with _reported(self.name):
            solutions = cast(QuerySolutions, self.oxigraph.query(str(query), **dataset))
            if self._in_memory:  # so is the answer, which is then made without Python's lock
                answer: IO[bytes] = BytesIO(solutions.serialize(format=QueryResultsFormat.TSV) or b"")
            else:
                solutions.serialize(answer := spool(), QueryResultsFormat.TSV)
            del solutions  # it keeps the store open, and may be dropped only by this thread
        with answer:
            yield from tsv_rows(answer)

    long_rows = rows

    def registry(self) -> Registry:
        return Registry(self.rows(query("store/records")), self.name)

    def update(self, update: Query) -> None:
        with _reported(self.name):
            self.oxigraph.update(str(update))

    def add(self, quads: Iterable[Quad]) -> None:
        """The bulk loader adds all of them or none."""
        try:
            self.oxigraph.bulk_extend(quads)
        except OSError as error:
            raise StoreError(f"cannot write to {self.name}: {error}") from error

    def in_graph(self, graph: str, triples: Iterable[Triple | Quad]) -> Iterator[list[Quad]]:
        with progress.step(f"Writing to {self.name}") as advance:
            for batch in _batches(graph, triples):
                yield batch
                advance(len(batch))

    def fill(self, staging: str, triples: Iterable[Triple | Quad], graph: str) -> None:
        self.add(chain.from_iterable(self.in_graph(staging, triples)))

    def copy(self, source: str, target: str, *, unless_in: str) -> None:
        asked, node = query("store/difference").bind(about(source, other=unless_in)), NamedNode(target)
        self.add(Quad(s, p, o, node) for s, p, o in cast(QuerySolutions, self.oxigraph.query(str(asked))))

    def subtract(self, scratch: str, graph: str) -> None:
        with progress.step(f"Tidying {self.name}"):
            while self.holds(NamedNode(scratch)):
                self.update(update("remove-some").bind(about(scratch, other=graph)))

    def clear(self, scratch: str) -> None:
        self.subtract(scratch, scratch)
        self.update(update("drop-graph").bind(about(scratch)))

    def holds(self, graph: NamedNode) -> bool:
        return next(self.oxigraph.quads_for_pattern(None, None, None, graph), None) is not None


def _batches(graph: str, triples: Iterable[Triple | Quad]) -> Iterator[list[Quad]]:
    node = graph_node(graph)
    return batched((Quad(each.subject, each.predicate, each.object, node) for each in triples), _BATCH)


@contextmanager
def _reported(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, SyntaxError) as error:
        raise StoreError(f"cannot use {name}: {getattr(error, 'strerror', None) or error}") from error


class _EmbeddedWriter(Writer):
    _store: _Database

    def _write(self, contents: Sequence[Content], force: bool) -> list[int]:
        """New graphs need no staging here, since one bulk load adds them together with their records.

        Their checksums are worked out while the loader writes its files, and are recorded next.
        """
        if any(content.graph in self._registry.records for content in contents):
            return super()._write(contents, force)
        records = {graph: Record(1, graph, None, digest, writer=self._id) for graph, _, digest in contents}
        blocks: dict[str, list[int]] = {graph: [] for graph in records}  # their sizes in `text`
        summing: list[Future[list[Checksum]]] = []

        def batches() -> Iterator[list[Quad]]:
            for graph, triples, _ in contents:
                for batch in self._store.in_graph(graph, triples):
                    blocks[graph].append(text.write(serialize(batch, format=RdfFormat.N_QUADS) or b""))
                    yield batch
            first = (record_triple(graph, str(record)) for graph, record in records.items())
            yield from _batches(REGISTRY_GRAPH, first)
            summing.append(thread.submit(checksums))

        def checksums() -> list[Checksum]:
            text.seek(0)
            return [checksum_of_quads(map(text.read, sizes), graph) for graph, sizes in blocks.items()]

        with _reported(self._store.name), spool() as text, ThreadPoolExecutor(1) as thread:
            self._store.add(chain.from_iterable(batches()))
            found = dict(zip(records, summing[0].result(), strict=True))
        self._refresh()
        self._advance({g: replace(records[g], triples=c.triples, checksum=str(c)) for g, c in found.items()})
        self._forget()
        return [checksum.triples for checksum in found.values()]


class _EmbeddedReader(StoreReader):
    software = "oxigraph"
    _connection: _Database

    def __init__(
        self, database: _Database, registry: Registry, graphs: Sequence[str], version: str | None
    ) -> None:
        super().__init__(database, registry, graphs)
        self.version = version

    def _named_graphs(self) -> Iterable[str]:
        named = self._connection.oxigraph.named_graphs()
        return [g.value for g in named if isinstance(g, NamedNode) and self._connection.holds(g)]

    def _select_in(self, query: Query, places: Sequence[str]) -> Iterator[Row]:
        return self._connection.rows(query, default_graph=list(map(graph_node, places)))

    def _select_in_all(self, query: Query) -> Iterator[Row]:
        rows = self._connection.rows(query, **self._union)
        return without_records(rows) if self.registry.records else rows

    @cached_property
    def _union(self) -> dict[str, Any]:
        if not self.hidden:  # a list of graphs would cost a look-up in each, for every pattern
            return {"use_default_graph_as_union": True}
        named = self._connection.oxigraph.named_graphs()
        return {"default_graph": [DefaultGraph(), *(g for g in named if g.value not in self.hidden)]}


class MemoryStore(WritableStore):
    """A store in memory. Its version follows its own writes, not direct changes to `oxigraph`."""

    def __init__(self, store: pyoxigraph.Store | None = None, name: str = "files") -> None:
        self.oxigraph = pyoxigraph.Store() if store is None else store
        self.name = name
        self._version: str | None = os.urandom(8).hex()

    @contextmanager
    def read(self, graphs: Sequence[str] = (), *, resume: bool = False) -> Iterator[Reader]:
        database = _Database(self.oxigraph, self.name, in_memory=True)
        registry = database.registry()
        with watched(self.name, lambda: database.registry().records == registry.records):
            yield _EmbeddedReader(database, registry, graphs, self._version)

    def _writer(self, graphs: Sequence[str], *, create: bool = False) -> AbstractContextManager[Writer]:
        self._version = os.urandom(8).hex()
        return nullcontext(_EmbeddedWriter(_Database(self.oxigraph, self.name), graphs))


class CallersStore(MemoryStore):
    """The caller's own store, read in place. Like an endpoint, it cannot tell whether it has changed."""

    def __init__(self, store: pyoxigraph.Store) -> None:
        super().__init__(store, "the pyoxigraph store")
        self._version = None

    def _writer(self, graphs: Sequence[str], *, create: bool = False) -> AbstractContextManager[Writer]:
        raise UsageError("a pyoxigraph store is only read; write to a file, a store directory or an endpoint")


class _Opened(NamedTuple):
    process: int
    version: str
    oxigraph: pyoxigraph.Store
    registry: Registry


class DirectoryStore(WritableStore):
    """An Oxigraph directory, locked only during a call: for many readers, or for one writer.

    With `create`, a missing or empty directory reads as empty, and the first write makes the store.
    """

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path.absolute()
        self.name = str(path)
        self._create = create
        self._opened: _Opened | None = None  # kept while the directory is unchanged, for its warm caches

    @contextmanager
    def read(self, graphs: Sequence[str] = (), *, resume: bool = False) -> Iterator[Reader]:
        with self._reading() as (database, opened):
            yield _EmbeddedReader(database, opened.registry, graphs, opened.version)

    @contextmanager
    def _reading(self) -> Iterator[tuple[_Database, _Opened]]:
        with ExitStack() as stack:
            with _reported(self.name):
                if self._create and directory.is_unmade(self.path):
                    opened = _Opened(0, "", pyoxigraph.Store(), Registry((), self.name))
                else:
                    stack.enter_context(directory.held(self.path, self.name))
                    opened = self._opened = self._read_only()
            database = _Database(opened.oxigraph, self.name)
            stack.callback(database.close)
            yield database, opened

    def tidy(self, graph: str, *, force: bool = False) -> None:
        with self._reading() as (_, opened):
            is_unfinished = opened.registry[graph].staging or len(opened.registry.texts.get(graph, ())) > 1
        if is_unfinished:  # merely opening a directory for writing changes its version
            super().tidy(graph, force=force)

    def _read_only(self) -> _Opened:
        kept, now = self._opened, (os.getpid(), directory.fingerprint(self.path))
        if kept and (kept.process, kept.version) == now:
            return kept
        oxigraph = pyoxigraph.Store.read_only(str(self.path))
        return _Opened(*now, oxigraph, _Database(oxigraph, self.name).registry())

    @contextmanager
    def _writer(self, graphs: Sequence[str], *, create: bool = False) -> Iterator[Writer]:
        self._opened = None
        with ExitStack() as stack:
            with _reported(self.name):
                holding = directory.held(self.path, self.name, writing=True, create=create and self._create)
                stack.enter_context(holding)
                database = _Database(pyoxigraph.Store(str(self.path)), self.name)
                directory.remove_unfinished_loads(self.path)
            stack.callback(database.close)
            yield _EmbeddedWriter(database, graphs)
            # The write is done, so a disk too full for this is no failure.
            with suppress(OSError), progress.step(f"Compacting {self.name}"):
                database.oxigraph.flush()
                database.oxigraph.optimize()
