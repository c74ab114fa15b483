"""The sources that are not a store. Each is parsed again only when it has changed."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Lock

from pyoxigraph import NamedNode

from wosr_kg import progress
from wosr_kg.annotations.table import Table, read_annotations
from wosr_kg.concepts.weights_file import drop_module_declarations
from wosr_kg.files.documents import Document, LoadedDocuments, load_documents, open_document, prefixes_of
from wosr_kg.files.formats import holds_annotations
from wosr_kg.files.imports import CATALOG_NAME
from wosr_kg.settings import Settings
from wosr_kg.sources.background import beside
from wosr_kg.sources.stamps import stamp_of
from wosr_kg.store.dataset import ParsedFiles
from wosr_kg.store.embedded import MemoryStore
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.vocabulary import OWL


class FileSources:
    """Ontologies and other RDF go into one store in memory, and tables stay columns."""

    def __init__(
        self, sources: Sequence[object], settings: Settings, found_prefixes: Mapping[str, str]
    ) -> None:
        self._settings, self._found_prefixes = settings, dict(found_prefixes)
        is_table = [holds_annotations(source, settings) for source in sources]
        self.documents = [source for source, flag in zip(sources, is_table, strict=True) if not flag]
        self._tables = [source for source, flag in zip(sources, is_table, strict=True) if flag]
        self._lock = Lock()
        self._triples, self._loaded = MemoryStore(), LoadedDocuments()
        self._imported: list[Path] = []
        self._document_stamps: Sequence[Hashable] = ()
        self._read_tables: list[tuple[Hashable, Table | None]] = [(None, None)] * len(self._tables)
        self.parsed()
        # Messages name a file as it was typed, but it must be found again from any working directory.
        self.documents, self._tables = (
            [_anchored(each) for each in own] for own in (self.documents, self._tables)
        )

    @property
    def given(self) -> list[Path]:
        return [source for source in (*self.documents, *self._tables) if isinstance(source, Path)]

    @property
    def paths(self) -> list[Path]:
        """Every file that is read: those that others import too, and the catalogs that name them."""
        return [*self.given, *self._imported]

    def parsed(self) -> tuple[ParsedFiles, Sequence[Table]]:
        """The sources as they are now."""
        with self._lock:
            stamps = [stamp_of(source) for source in (*self.documents, *self._imported)]
            if stamps != list(self._document_stamps):
                self._read_documents(stamps)
            self._read_changed_tables()
            loaded = self._loaded
            prefixes = Prefixes(self._settings.prefix, self._found_prefixes | loaded.prefixes)
            tables = [table for _, table in self._read_tables if table]
            files = ParsedFiles(
                stamp=(*self._document_stamps, *(stamp for stamp, _ in self._read_tables)),
                triples=self._triples if self.documents else None,
                own_graphs=[document.graph for document in loaded.documents],
                prefixes=prefixes,
                notices=[*loaded.notices, *(notice for table in tables for notice in table.notices)],
            )
            return files, tables

    def has_replaced(self, files: ParsedFiles) -> bool:
        """Whether another thread has changed, in place, the triples that `parsed` gave."""
        old, new = files.triples, self._triples
        return old is not None and old is not new and old.oxigraph is new.oxigraph

    def _read_changed_tables(self) -> None:
        prefixes = Prefixes(self._settings.prefix)  # only those that the user gave expand a resource
        for place, source in enumerate(self._tables):
            if (stamp := stamp_of(source)) != self._read_tables[place][0]:
                self._read_tables[place] = stamp, read_annotations(source, prefixes, self._settings)

    def _read_documents(self, stamps: list[Hashable]) -> None:
        names = ", ".join(source.name for source in self.documents if isinstance(source, Path))
        with progress.step(f"Reading {names or 'the sources'}"):
            if not self._replace_changed(stamps):
                triples, opened = MemoryStore(), list(map(self._open, self.documents))
                load = partial(load_documents, opened, triples.oxigraph, self._settings)
                self._loaded = beside(self._read_changed_tables, load)
                self._triples = triples
            drop_module_declarations(self._triples.oxigraph)
        read = [document.path.absolute() for document in self._loaded.documents if document.path]
        self._imported = [path for path in read if path not in map(_anchored, self.documents)]
        if self._imports_any():  # the catalogs decide what is imported, and need not exist yet
            self._imported += sorted({path.resolve().parent / CATALOG_NAME for path in read})
        self._document_stamps = [*stamps[: len(self.documents)], *map(stamp_of, self._imported)]

    def _replace_changed(self, stamps: Sequence[Hashable]) -> bool:
        """Parse only the documents that have changed, if each document is one graph and imports nothing."""
        store, documents = self._triples.oxigraph, list(self._loaded.documents)
        graphs = {NamedNode(document.graph) for document in documents}
        is_apart = len(graphs) == len(stamps) == len(self.documents) and graphs.issuperset(
            store.named_graphs()
        )
        if not is_apart or self._imports_any():
            return False
        changed = [place for place, stamp in enumerate(stamps) if stamp != self._document_stamps[place]]
        if len(changed) == len(documents):
            return False
        self._triples = MemoryStore(store)
        # A document that fails to parse has lost its old triples, so it counts as changed until it is read.
        self._document_stamps = [None if place in changed else stamp for place, stamp in enumerate(stamps)]
        for place in changed:
            store.remove_graph(NamedNode(documents[place].graph))
            documents[place] = self._open(self.documents[place])
            documents[place].load(store)
        notices = [notice for document in documents for notice in document.notices]
        self._loaded = replace(
            self._loaded, documents=documents, prefixes=prefixes_of(documents), notices=notices
        )
        return not self._imports_any()

    def _open(self, source: object) -> Document:
        return open_document(source, self._settings, descriptions=False)

    def _imports_any(self) -> bool:
        imports = self._triples.oxigraph.quads_for_pattern(None, NamedNode(OWL + "imports"), None)
        return next(imports, None) is not None


def _anchored(source: object) -> object:
    return source.absolute() if isinstance(source, Path) else source
