"""RDF sources, whatever their syntax, and how they get into a store."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import quote

from pyoxigraph import NamedNode, Quad, Store

from wosr_kg.files.formats import read_ontology
from wosr_kg.files.imports import CATALOG_NAME, Catalog, unmet_imports
from wosr_kg.files.objects import object_rdf
from wosr_kg.files.rdf import Rdf
from wosr_kg.files.source_file import SourceFile
from wosr_kg.files.streams import byte_blocks, plain_name
from wosr_kg.records import Notice
from wosr_kg.settings import Settings
from wosr_kg.vocabulary import FILE_GRAPH_PREFIX


class Document:
    """One RDF source. `graph` is the IRI of the graph that holds its default graph in a store."""

    def __init__(self, rdf: Rdf, path: Path | None = None) -> None:
        self._rdf = rdf
        self.path = path
        self.name = rdf.name
        self.notices = rdf.notices
        title = plain_name(path).name if path else rdf.name
        self.graph = FILE_GRAPH_PREFIX + quote(title, safe="", errors="surrogateescape")

    @property
    def prefixes(self) -> dict[str, str]:
        """The source's own prefixes; all of them once it has been parsed."""
        return self._rdf.prefixes

    def quads(self) -> Iterator[Quad]:
        """Stream the quads, with fresh blank nodes. A malformed source raises before the first."""
        return self._rdf.quads()

    def load(self, store: Store) -> None:
        """Add all of the quads or none. The default graph goes into `graph`."""
        self._rdf.load(store, NamedNode(self.graph))

    def digest(self) -> str:
        """The SHA-256 of the decompressed file, or of the triples if the file alone does not decide them."""
        digest = hashlib.sha256()
        path = None if self._rdf.depends_on_settings else self.path
        for block in byte_blocks(path) if path else self._rdf.blocks():
            digest.update(block)
        return digest.hexdigest()


@dataclass(frozen=True)
class LoadedDocuments:
    """What `load_documents` read."""

    documents: list[Document] = field(default_factory=list)
    prefixes: dict[str, str] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)


def open_document(source: object, settings: Settings | None = None, *, descriptions: bool = True) -> Document:
    """Open a path, an rdflib Graph or Dataset, or an owlready2 Ontology or World.

    Without `descriptions`, an OBO file gives only what search reads. Raises SourceError or LimitError,
    here or when the document is parsed.
    """
    if isinstance(source, Path):
        return Document(read_ontology(SourceFile(source, settings or Settings(), descriptions)), source)
    return Document(object_rdf(source))


def load_documents(
    sources: Iterable[object], store: Store, settings: Settings | None = None, *, descriptions: bool = False
) -> LoadedDocuments:
    """Load documents, or sources as `open_document` takes them, and the local files that they import.

    Search needs no OBO definitions, comments or cross-references; `descriptions` keeps them.
    """
    documents: list[Document] = []
    files: dict[Path, Catalog] = {}
    catalog_in = cache(Catalog)
    unresolved: list[str] = []
    pending = list(sources)
    while pending:
        for source in pending:
            path = source.path if isinstance(source, Document) else source
            if isinstance(path, Path):
                if path.resolve() in files:
                    continue
                files[path.resolve()] = catalog_in(path.resolve().parent)
            if not isinstance(source, Document):
                source = open_document(source, settings, descriptions=descriptions)
            documents.append(source)
            documents[-1].load(store)
        found = {
            iri: next(filter(None, (catalog.file_for(iri) for catalog in files.values())), None)
            for iri in unmet_imports(store, files)
        }
        unresolved = [iri for iri, file in found.items() if file is None]
        pending = [file for file in found.values() if file and file.resolve() not in files]
    message = f"imports that were not read; give their files as sources, or list them in {CATALOG_NAME}"
    notices = [notice for document in documents for notice in document.notices]
    notices += Notice.about("unresolved-import", message, unresolved)
    return LoadedDocuments(documents, prefixes_of(documents), notices)


def prefixes_of(documents: Sequence[Document]) -> dict[str, str]:
    """Where documents disagree on a prefix, the first one wins."""
    return {name: iri for document in reversed(documents) for name, iri in document.prefixes.items()}
