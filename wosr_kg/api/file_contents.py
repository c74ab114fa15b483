"""What files and tables become in a store."""

import dataclasses
import hashlib
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from pyoxigraph import Quad

from wosr_kg.annotations.reader import annotation_notices
from wosr_kg.annotations.table import Table, read_annotations
from wosr_kg.annotations.table_triples import concept_terms, table_triples
from wosr_kg.concepts.rules import Meaning
from wosr_kg.concepts.weights_file import to_load
from wosr_kg.errors import SourceError, UsageError
from wosr_kg.files.documents import Document, open_document, prefixes_of
from wosr_kg.files.formats import holds_annotations
from wosr_kg.records import Notice
from wosr_kg.settings import Settings
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.sources.sources import Sources, expand_example
from wosr_kg.store.addresses import refuse_mistyped_url
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.store.protocol import Store
from wosr_kg.vocabulary import WEIGHTS_GRAPH


@dataclass(frozen=True)
class FileContent:
    """One file, read through and found sound."""

    name: str
    graph: str  # its own, unless another is chosen
    digest: str
    triples: Iterable[Quad]
    notices: Sequence[Notice] = ()


class FilesToLoad:
    """Tables name concepts by the ontology that the store will hold once the files are in it."""

    def __init__(self, store: Store, files: Iterable[object], settings: Settings, into: str | None) -> None:
        self._store, self._settings, self._into = store, settings, into
        sources = [source for given in files for source in expand_example(given)]
        if not sources:
            raise UsageError("name at least one file to load")
        for source in sources:
            refuse_mistyped_url(source)
        sources = [Path(source) if isinstance(source, str) else source for source in sources]
        self._tables = [source for source in sources if holds_annotations(source, settings)]
        self._documents = [source for source in sources if not any(source is table for table in self._tables)]
        self.paths = [source.resolve() for source in self._documents if isinstance(source, Path)]
        self._opened = [open_document(source, settings) for source in self._documents]
        names = (table.name if isinstance(table, Path) else type(table).__name__ for table in self._tables)
        own = [each.graph for each in self._opened] + list(map(Prefixes({}).graph, names))
        self.graphs = [into] if into else own

    def contents(self) -> list[FileContent]:
        contents = list(map(_document_content, self._opened))
        if not self._tables:
            return contents
        prefixes = Prefixes(self._settings.prefix, prefixes_of(self._opened))
        remaining = self._remaining({self._into or content.graph for content in contents})
        tables = (read_annotations(source, prefixes, self._settings) for source in self._tables)
        return contents + [self._table_content(table, prefixes, remaining) for table in tables]

    def _table_content(self, table: Table, prefixes: Prefixes, remaining: Sources | None) -> FileContent:
        meanings, members = self._meanings(table, prefixes, remaining)
        terms = concept_terms(table, meanings, members, prefixes)
        pairs = table.pairs
        arrays = (pairs.resource, pairs.concept, np.empty(0) if pairs.frequency is None else pairs.frequency)
        hashes = (hashlib.sha256(array.data).hexdigest() for array in arrays)
        digest = digest_of([*pairs.resources, *terms, repr(table.labels), *hashes])
        notices = [*table.notices, *(annotation_notices([(pairs, meanings)]) if meanings else ())]
        name = table.name
        return FileContent(name, prefixes.graph(name), digest, table_triples(table, terms), notices)

    def _meanings(
        self, table: Table, prefixes: Prefixes, remaining: Sources | None
    ) -> tuple[Mapping[str, Meaning], Container[str]]:
        """What the cells stand for, and the ontology's IRIs. A table of IRIs may come before its ontology."""

        def look_up(knowledge: KnowledgeBase) -> tuple[Mapping[str, Meaning], Container[str]]:
            return knowledge.meanings_of(table.pairs.concepts), knowledge.concepts.meanings

        try:
            meanings, members = self._ontology.ask(look_up, afresh=True)
        except SourceError as error:
            for cell in table.pairs.concepts:
                if not prefixes.surely(cell):
                    raise SourceError(
                        f"{table.name} names the concept {cell!r} by a label or an unknown prefix; "
                        "load the ontology first, or in the same command"
                    ) from error
            return {}, ()
        if remaining:  # it has the last word, but cannot see a store's default graph
            with suppress(SourceError):
                meanings = {**meanings, **remaining.ask(look_up, afresh=True)[0]}
        return meanings, members

    def _remaining(self, replaced: Collection[str]) -> Sources | None:
        """The ontology without the old content of some graphs, if the store has any."""
        with self._store.read() as reader:
            if reader.written.keys().isdisjoint(replaced):
                return None
            kept = tuple(graph for graph in reader.graphs() if graph not in (*replaced, WEIGHTS_GRAPH))
        settings = dataclasses.replace(self._settings, graph=kept)
        return Sources(self._documents, settings, self._store if kept else None)

    @cached_property
    def _ontology(self) -> Sources:
        return Sources(self._documents, self._settings, self._store)


def _document_content(document: Document) -> FileContent:
    without_weights = to_load(document)
    triples = document.quads() if without_weights is None else without_weights
    return FileContent(document.name, document.graph, document.digest(), triples, document.notices)


def digest_of(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()
