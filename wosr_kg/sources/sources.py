"""What the user named with `-s`, opened, and read as one."""

import sys
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import ExitStack
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import pyoxigraph

from wosr_kg import progress
from wosr_kg.annotations.table import read_annotations
from wosr_kg.disk import file_stamp, shipped
from wosr_kg.errors import SourceError, StoreChangedError, UsageError, choose
from wosr_kg.files.documents import load_documents
from wosr_kg.files.table_rows import is_table
from wosr_kg.records import now
from wosr_kg.settings import NamedByFile, Settings
from wosr_kg.store.addresses import is_url, refuse_mistyped_url
from wosr_kg.store.dataset import Dataset, ParsedFiles
from wosr_kg.store.embedded import CallersStore, DirectoryStore, MemoryStore
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.store.protocol import Store

__all__ = ["Sources", "expand_example", "forget_scaffolding", "is_url", "open_store"]

T = TypeVar("T")

EXAMPLES = {"clothing": ("clothing.owl", "clothing-resources.owl")}
_ATTEMPTS = 3


def expand_example(source: object) -> list[object]:
    """The files behind a name such as `example:clothing`, or else the source itself."""
    if isinstance(source, str) and source.startswith("example:"):
        return [
            shipped("ontology") / name
            for name in choose("example", source.removeprefix("example:"), EXAMPLES)
        ]
    return [source]


def open_store(location: str | Path, settings: Settings, *, create: bool = False) -> Store:
    """An endpoint by its URL, or a store directory by its path."""
    if not is_url(location):
        refuse_mistyped_url(location)
        return DirectoryStore(Path(location), create=create)
    from wosr_kg.store.remote import Credentials, RemoteStore

    typed = [str(url) for url in (location, settings.update_url) if url and not isinstance(url, NamedByFile)]
    credentials = Credentials.from_environment(typed)
    update_url = settings.update_url or None
    return RemoteStore(
        str(location), update_url=update_url, timeout=settings.timeout, credentials=credentials
    )


def forget_scaffolding(triples: pyoxigraph.Store) -> None:
    """Remove the declarations that a weights module holds only for the sake of OWL tools."""
    triples.update((shipped("queries") / "forget-scaffolding.ru").read_text(encoding="utf-8"))


class Sources:
    """Files, tables and objects, with at most one store. Reading never changes any of them."""

    def __init__(
        self,
        sources: Iterable[object],
        settings: Settings,
        store: Store | None = None,
        found_prefixes: Mapping[str, str] | None = None,
    ) -> None:
        self.settings, self._found_prefixes = settings, dict(found_prefixes or {})
        self.documents: list[object] = []
        self._tables: list[Path] = []
        stores = [store] if store else []
        for source in chain.from_iterable(map(expand_example, sources)):
            if isinstance(source, pyoxigraph.Store):
                stores.append(CallersStore(source))
            elif not isinstance(source, str | PathLike):
                self.documents.append(source)
            elif is_url(source) or (source and Path(source).is_dir()):
                stores.append(open_store(source if isinstance(source, str) else Path(source), settings))
            elif not source or not Path(source).exists():
                refuse_mistyped_url(source)
                raise SourceError(f"{source}: no such file or directory")
            else:
                (self._tables if is_table(Path(source)) else self.documents).append(Path(source))
        if len(stores) > 1:
            raise UsageError(
                f"files combine with one store, not with both {stores[0].name} and {stores[1].name}"
            )
        self.store = stores[0] if stores else None
        self._given = [source for source in (*self.documents, *self._tables) if isinstance(source, Path)]
        self._imported: list[Path] = []
        self.names = [path.name for path in self._given] + [store.name for store in stores]
        self._files = self._read_files()

    @property
    def paths(self) -> list[Path]:
        """Every file that was read, those that others import too."""
        return [*self._given, *self._imported]

    def read(self, job: Callable[[Dataset], T]) -> T:
        """Do `job` on the sources as they are now, and again if they changed meanwhile."""
        for _ in range(_ATTEMPTS - 1):
            try:
                return self._read_once(job)
            except StoreChangedError:
                continue
        return self._read_once(job)

    def _read_once(self, job: Callable[[Dataset], T]) -> T:
        as_of = now()
        if self._stamp() != self._files.stamp:
            self._files = self._read_files()
        files = self._files
        graphs = [files.prefixes.graph(name) for name in self.settings.graph]
        with ExitStack() as stack:
            readers = []
            if files.triples:
                in_files = [*graphs, *files.own_graphs] if graphs else []
                readers.append(stack.enter_context(files.triples.read(in_files)))
            if self.store:
                readers.append(stack.enter_context(self.store.read(graphs)))
            known = {graph for reader in readers for graph in reader.graphs()} if graphs else set()
            if missing := [graph for graph in graphs if graph not in known]:
                raise SourceError(
                    f"no graph {missing[0]}; there are {', '.join(sorted(known)[:10]) or 'none'}"
                )
            return job(Dataset(self.settings, files, readers, readers[-1] if self.store else None, as_of))

    def _stamp(self) -> Hashable:
        return tuple(map(_stamp, (*self.documents, *self._tables, *self._imported)))

    def _read_files(self) -> ParsedFiles:
        triples, before = MemoryStore(), tuple(map(_stamp, (*self.documents, *self._tables)))
        with progress.step(f"Reading {', '.join(path.name for path in self._given) or 'the sources'}"):
            loaded = load_documents(self.documents, triples.oxigraph)
            forget_scaffolding(triples.oxigraph)
            prefixes = Prefixes(self.settings.prefix, self._found_prefixes | loaded.prefixes)
            tables = [read_annotations(path, prefixes, self.settings) for path in self._tables]
        self._imported = [
            each.path for each in loaded.documents if each.path and each.path not in self._given
        ]
        stamp = (*before, *map(_stamp, self._imported))
        own_graphs = [document.graph for document in loaded.documents]
        notices = [*loaded.notices, *(notice for table in tables for notice in table.notices)]
        return ParsedFiles(stamp, triples if self.documents else None, own_graphs, tables, prefixes, notices)


def _stamp(source: Any) -> Hashable:
    """A value that changes when a file or an object does."""
    if isinstance(source, Path):
        try:
            stamp = file_stamp(source)
        except OSError as error:
            raise SourceError(f"{source}: {error.strerror}") from error
        return stamp if source.is_file() else None  # a pipe cannot be read again
    if "rdflib" in sys.modules and isinstance(source, sys.modules["rdflib"].Graph):
        return sum(map(hash, source))
    world = getattr(source, "world", source)  # owlready2 keeps its triples in SQLite
    return getattr(getattr(getattr(world, "graph", None), "db", None), "total_changes", None)
