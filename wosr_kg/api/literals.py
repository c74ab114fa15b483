"""The texts in a store, or in RDF and OBO files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from wosr_kg import progress
from wosr_kg.api.graph import Graph
from wosr_kg.api.index import Index
from wosr_kg.errors import UsageError
from wosr_kg.files.documents import load_documents
from wosr_kg.iris import is_blank, is_iri
from wosr_kg.names.labels import Labels
from wosr_kg.store.dataset import Dataset
from wosr_kg.store.embedded import MemoryStore
from wosr_kg.store.protocol import Row
from wosr_kg.store.sparql import query
from wosr_kg.vocabulary import OBO, PROV, RDFS, SKOS, WOSR

_DEFINING = (SKOS + "definition", OBO + "IAO_0000115", RDFS + "comment")


class Literal(NamedTuple):
    text: str
    subject: str  # an IRI, or "a blank node"
    defines: str  # the subject's label, if the text is its definition or comment


def literals(graph: Graph | Index) -> list[Literal]:
    """Texts in the languages that the settings name, or else in English or in none.

    Raises `UsageError` for an index, and `SourceError` or `StoreError` as the sources do.
    """
    if isinstance(graph, Index):
        raise UsageError("a saved index keeps no texts; name the sources that it was made from")
    sources = graph.sources
    # Search reads an OBO file without its definitions, which are what is wanted here.
    files = MemoryStore()
    load_documents(sources.documents, files.oxigraph, descriptions=True)

    def read(dataset: Dataset) -> list[Literal]:
        with files.read() as reader:
            return _texts(replace(dataset, readers=[reader, *filter(None, [dataset.stored])]))

    with progress.step("Reading literals"):
        return sources.read(read)


def _texts(dataset: Dataset) -> list[Literal]:
    rows = sorted(set(_prose(dataset.select(query("terms/literals")), dataset.settings.language or ("en",))))
    defined = sorted({subject for subject, link, _ in rows if link in _DEFINING and not is_blank(subject)})
    names = dict(zip(defined, Labels.of(dataset, defined).of_concepts(defined, {}), strict=True))
    return [
        Literal(
            text,
            "a blank node" if is_blank(subject) else subject,
            names.get(subject, "") * (link in _DEFINING),
        )
        for subject, link, text in rows
    ]


def _prose(rows: Iterable[Row], languages: Sequence[str]) -> Iterator[Row]:
    """Without what wosr wrote about its own work, and without identifiers."""
    wanted = {"", *(language.lower() for language in languages)}
    for subject, link, text, language in rows:
        is_wanted = language.lower() in wanted or language.lower().partition("-")[0] in wanted
        if is_wanted and not link.startswith((WOSR, PROV)) and not is_iri(text):
            yield subject, link, text
