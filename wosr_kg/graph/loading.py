"""Putting files and tables into a store, each in a graph that can be replaced or dropped whole."""

import hashlib
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np
from pyoxigraph import NamedNode, Triple

from wosr_kg.errors import SourceError, StoreError, UsageError
from wosr_kg.graph.annotations import annotation_notices
from wosr_kg.graph.reading import Reading
from wosr_kg.graph.rules import Meaning
from wosr_kg.graph.sources import Sources, View, expand_example, open_store
from wosr_kg.graph.tables import Table, read_annotations
from wosr_kg.graph.terms import Prefixes
from wosr_kg.model import Notice
from wosr_kg.settings import Settings
from wosr_kg.store import sparql
from wosr_kg.store.files.documents import Document, open_document
from wosr_kg.store.files.tables import is_table
from wosr_kg.store.protocol import Store
from wosr_kg.store.turtle import triples_in
from wosr_kg.vocabulary import RDF, WEIGHTS_GRAPH, WOSR


@dataclass(frozen=True)
class Loaded:
    """What `load` did with one graph."""

    graph: str
    files: tuple[str, ...]
    triples: int | None  # None if the store had this content already
    notices: tuple[Notice, ...]


@dataclass(frozen=True)
class _Content:
    name: str
    graph: str
    digest: str
    triples: Callable[[], Iterator[Triple]]
    notices: Sequence[Notice] = ()


def load(
    location: str | Path, files: Iterable[object], settings: Settings, into: str | None, replace: bool
) -> list[Loaded]:
    """Every file is read through before anything is written, so a bad one changes nothing."""
    store = open_store(location, settings, create=True)
    contents = _Files(store, files, settings).contents()
    by_graph: dict[str, list[_Content]] = {}
    for content in contents:
        graph = Prefixes(settings.prefix).graph(into) if into else content.graph
        if graph in by_graph and not into and by_graph[graph][0].digest != content.digest:
            raise UsageError(f"two files are named {content.name}; load each with its own --into GRAPH")
        by_graph.setdefault(graph, []).append(content)
    if WEIGHTS_GRAPH in by_graph:
        raise UsageError(f"{WEIGHTS_GRAPH} is kept for wosr weigh; choose another graph")

    with store.read() as reader:
        written = dict(reader.written)
    digests = {graph: _digest(sorted({part.digest for part in parts})) for graph, parts in by_graph.items()}
    for graph, digest in digests.items():
        if written.get(graph, digest) != digest and not replace:
            raise StoreError(f"the graph {graph} of {store.name} holds other content; --replace replaces it")

    done = []
    for graph, parts in by_graph.items():
        count = None
        if written.get(graph) == digests[graph] and not replace:
            store.tidy(graph)
        else:
            count = store.write(graph, chain.from_iterable(part.triples() for part in parts), digests[graph])
        notices = tuple(notice for part in parts for notice in part.notices)
        done.append(Loaded(graph, tuple(part.name for part in parts), count, notices))
    return done


class _Files:
    def __init__(self, store: Store, files: Iterable[object], settings: Settings) -> None:
        self._store, self._settings = store, settings
        sources = [source for given in files for source in expand_example(given)]
        if not sources:
            raise UsageError("name at least one file to load")
        sources = [Path(source) if isinstance(source, str) else source for source in sources]
        self._tables = [source for source in sources if isinstance(source, Path) and is_table(source)]
        self._documents = [source for source in sources if source not in self._tables]

    def contents(self) -> list[_Content]:
        documents = list(map(open_document, self._documents))
        contents = list(map(_document_content, documents))
        found = {name: iri for document in reversed(documents) for name, iri in document.prefixes.items()}
        prefixes = Prefixes(self._settings.prefix, found)
        return contents + [
            self._table_content(read_annotations(path, prefixes, self._settings), prefixes)
            for path in self._tables
        ]

    def _table_content(self, table: Table, prefixes: Prefixes) -> _Content:
        meanings, members = self._meanings(table, prefixes)
        terms = [_concept_term(cell, meanings.get(cell), members, prefixes) for cell in table.pairs.concepts]
        pairs = table.pairs
        arrays = (pairs.resource, pairs.concept, np.empty(0) if pairs.frequency is None else pairs.frequency)
        digest = _digest(
            [
                *pairs.resources,
                *terms,
                repr(table.labels),
                *(hashlib.sha256(array.data).hexdigest() for array in arrays),
            ]
        )
        notices = [*table.notices, *(annotation_notices([(pairs, meanings)]) if meanings else ())]
        return _Content(
            table.path.name,
            prefixes.graph(table.path.name),
            digest,
            lambda: _table_triples(table, terms),
            notices,
        )

    def _meanings(self, table: Table, prefixes: Prefixes) -> tuple[Mapping[str, Meaning], Container[str]]:
        """What the cells stand for, and the ontology's IRIs. A table of IRIs may come before its ontology."""

        def look_up(view: View) -> tuple[Mapping[str, Meaning], Container[str]]:
            reading = Reading(view, afresh=True)
            return reading.meanings_of(table.pairs.concepts), reading.concepts.meanings

        try:
            return self._ontology.read(look_up)
        except SourceError as error:
            for cell in table.pairs.concepts:
                if not prefixes.surely(cell):
                    raise SourceError(
                        f"{table.path} names the concept {cell!r} by a label or an unknown prefix; "
                        "load the ontology first, or in the same command"
                    ) from error
            return {}, ()

    @cached_property
    def _ontology(self) -> Sources:
        return Sources(self._documents, self._settings, self._store)


def _concept_term(cell: str, meaning: Meaning | None, members: Container[str], prefixes: Prefixes) -> str:
    """An IRI is kept as it is, since the ontology may change. Text that names nothing stays text."""
    if (iri := prefixes.expand(cell) or "") not in members:
        iri = meaning.concept if meaning and meaning.concept else prefixes.surely(cell) or ""
    return sparql.iri(iri) if iri else sparql.string(cell)


def _document_content(document: Document) -> _Content:
    """A weights module declares classes only for the sake of OWL tools: see forget-scaffolding.ru."""
    start = list(islice(document.quads(), 100))
    scaffolding = any(quad.predicate.value == WOSR + "standsAlone" for quad in start)
    kind, weighting = NamedNode(RDF + "type"), NamedNode(WOSR + "Weighting")

    def triples() -> Iterator[Triple]:
        for quad in document.quads():
            if not scaffolding or quad.predicate != kind or quad.object == weighting:
                yield quad.triple

    return _Content(document.name, document.graph, document.digest(), triples)


def _table_triples(table: Table, concepts: Sequence[str]) -> Iterator[Triple]:
    def statements() -> Iterator[str]:
        pairs = table.pairs
        resources = list(map(sparql.iri, pairs.resources))
        for link, texts in (("rdfs:label", table.labels), ("wosr:identifier", table.written)):
            yield from (f"{sparql.iri(iri)} {link} {sparql.string(text)} .\n" for iri, text in texts.items())
        for resource, concept in zip(pairs.resource.data, pairs.concept.data, strict=True):
            yield f"{resources[resource]} wosr:annotatedWith {concepts[concept]} .\n"
        shares = np.empty(0) if pairs.frequency is None else pairs.frequency
        known = np.flatnonzero(shares >= 0)
        values, which = np.unique(shares[known], return_inverse=True)
        links = [f"<urn:wosr:frequency:{value!s}>" for value in values]
        for link, value in zip(links, values, strict=True):
            yield f'{link} wosr:frequency "{value!s}"^^xsd:double .\n'
        for pair, link_number in zip(known.data, which.data, strict=True):
            resource, concept = resources[pairs.resource[pair]], concepts[pairs.concept[pair]]
            yield f"{resource} {links[link_number]} {concept} .\n"

    return triples_in(statements())


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()
