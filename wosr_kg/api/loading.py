"""Putting files and tables into a store, each in a graph that can be replaced or dropped whole."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path

from wosr_kg.api.file_contents import FileContent, FilesToLoad, digest_of
from wosr_kg.arguments import checking_keywords
from wosr_kg.errors import StoreChangedError, StoreError, UsageError, WosrError
from wosr_kg.files.imports import unmet
from wosr_kg.iris import is_blank
from wosr_kg.records import Notice
from wosr_kg.settings import Settings, Texts
from wosr_kg.sources.sources import open_store
from wosr_kg.store import sparql
from wosr_kg.store.dataset import instances_of
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.store.protocol import Content, Reader, Store
from wosr_kg.vocabulary import FILE_GRAPH_PREFIX, OWL, WEIGHTS_GRAPH


@dataclass(frozen=True)
class LoadedGraph:
    """What `load` did with one graph."""

    graph: str
    files: tuple[str, ...]
    triples: int | None  # None if the store had this content already
    notices: tuple[Notice, ...]


@checking_keywords
def load(
    store: str | PathLike[str],
    *files: object,
    into: str | None = None,
    replace: bool = False,
    force: bool = False,
    prefix: Mapping[str, str] | None = None,
    column: Mapping[str, str] | None = None,
    rows: Texts = None,
    base: str | None = None,
    graph: Texts = None,
    hierarchy: Texts = None,
    part_of: Texts = None,
    root: Texts = None,
    scheme: Texts = None,
    language: Texts = None,
    timeout: float | None = None,
    update_url: str | None = None,
) -> list[LoadedGraph]:
    """Put files and tables into a store. Searches see all of the change or none of it, even after a crash.

    Args:
        store: A store directory, which is made if it is missing, or the URL of an endpoint.
        files: Ontologies and annotation files, as `open` takes them. Each gets a graph named after it.
        into: One graph for all of the files.
        replace: Replace a graph whose file has changed since it was loaded.
        force: With `replace`, also discard any edits that were made to such a graph in the store.
        prefix: Namespaces for CURIEs, by their prefixes.
        column: A table's own titles for its columns, as in `{"resource": "SKU"}`.
        rows: Keep only these rows of annotation files, as in `"evidence!=IEA"`.
        base: Where resources that are no IRI are minted.
        graph: Look a table's concepts up in these named graphs only.
        hierarchy: As in `open`, for looking up a table's concepts.
        part_of: As in `open`, for looking up a table's concepts.
        root: As in `open`, for looking up a table's concepts.
        scheme: As in `open`, for looking up a table's concepts.
        language: The languages of the labels that a table uses, the most wanted first.
        timeout: How many seconds an endpoint may take to answer. The default is 60.
        update_url: Where an endpoint takes writes.

    Returns:
        What was done with each graph.

    Raises:
        SourceError: A file is missing or malformed. Nothing is written.
        StoreError: A graph holds other content or someone's edits, or the store failed.
        UsageError: An argument cannot be right.
    """
    settings = Settings.among(locals())
    if force and not replace:
        raise UsageError("--force only widens --replace; give both")
    target = Prefixes(settings.prefix).graph(into) if into else None
    return _load(_opened(store, settings, create=True), files, settings, target, replace, force)


@checking_keywords
def drop(
    store: str | PathLike[str],
    graph: str,
    *,
    force: bool = False,
    prefix: Mapping[str, str] | None = None,
    timeout: float | None = None,
    update_url: str | None = None,
) -> str:
    """Remove a graph that wosr wrote.

    Args:
        store: A store directory, or the URL of an endpoint.
        graph: The graph's IRI, the name of the file that it was loaded from, or "weights".
        force: Remove it even if it was edited in the store.
        prefix: Namespaces for a CURIE that names the graph.
        timeout: How many seconds an endpoint may take to answer. The default is 60.
        update_url: Where an endpoint takes writes.

    Returns:
        The graph's IRI.

    Raises:
        StoreError: wosr did not write the graph, or it may hold someone's edits, or the store failed.
    """
    settings = Settings.of(prefix=prefix, timeout=timeout, update_url=update_url)
    opened, iri = _opened(store, settings), Prefixes(settings.prefix).graph(graph)
    if not force and iri.startswith(FILE_GRAPH_PREFIX) and Path(graph).is_file():
        with suppress(WosrError):
            with opened.read() as reader:
                is_unproven = iri in reader.written and reader.is_intact(iri) is None
            if is_unproven:  # the file itself can show that the graph is unedited
                _load(opened, [graph], settings, iri, replace=False, force=False)
    opened.drop(iri, force=force)
    return iri


def _opened(store: object, settings: Settings, *, create: bool = False) -> Store:
    if not isinstance(store, str | PathLike):
        raise UsageError(f"the store must be a directory or a URL, not a {type(store).__name__}")
    return open_store(store if isinstance(store, str) else Path(store), settings, create=create)


def _load(
    store: Store, files: Iterable[object], settings: Settings, into: str | None, replace: bool, force: bool
) -> list[LoadedGraph]:
    given = FilesToLoad(store, files, settings, into)
    for graph in given.graphs:  # first, since an interrupted write may stand in the way of reading
        store.tidy(graph, force=force)
    by_graph = _by_graph(given.contents(), into)
    contents = [
        Content(
            graph,
            chain.from_iterable([part.triples for part in parts]),
            digest_of(sorted({part.digest for part in parts})),
        )
        for graph, parts in by_graph.items()
    ]
    loaded = {} if replace else _already_loaded(store, contents)
    # Loading a graph that has no checksum compares it with its file, and records one.
    contents = [content for content in contents if not loaded.get(content.graph)]
    counts = store.commit(contents, force=force) if contents else []
    triples = {each.graph: n for each, n in zip(contents, counts, strict=True) if each.graph not in loaded}

    notices = {graph: [n for part in parts for n in part.notices] for graph, parts in by_graph.items()}
    with suppress(StoreChangedError), store.read() as reader:  # another's write does not undo this one
        for graph in by_graph:
            notices[graph] += _unmet_imports(reader, graph, given.paths)
    return [
        LoadedGraph(graph, tuple(part.name for part in parts), triples.get(graph), tuple(notices[graph]))
        for graph, parts in by_graph.items()
    ]


def _by_graph(files: Iterable[FileContent], into: str | None) -> dict[str, list[FileContent]]:
    by_graph: dict[str, list[FileContent]] = {}
    for file in files:
        parts = by_graph.setdefault(into or file.graph, [])
        if parts and not into and parts[0].digest != file.digest:
            raise UsageError(f"two files are named {file.name}; load each with its own --into GRAPH")
        parts.append(file)
    if WEIGHTS_GRAPH in by_graph:
        raise UsageError(f"{WEIGHTS_GRAPH} is kept for wosr weigh; choose another graph")
    return by_graph


def _already_loaded(store: Store, contents: Sequence[Content]) -> dict[str, bool | None]:
    """The graphs that were loaded from the same files, each with whether a checksum shows it unedited."""
    loaded = {}
    with store.read() as reader:
        for graph, _, digest in (content for content in contents if content.graph in reader.written):
            if reader.written[graph] != digest:
                raise StoreError(
                    f"the graph {graph} of {store.name} holds other content; --replace replaces it"
                )
            loaded[graph] = reader.is_intact(graph)
            if loaded[graph] is False:
                raise StoreError(
                    f"the graph {graph} of {store.name} was edited since it was loaded, "
                    "so it is left as it is; --replace --force discards the edits"
                )
    return loaded


def _unmet_imports(reader: Reader, graph: str, files: Iterable[Path]) -> list[Notice]:
    """A store has no catalog, so an imported ontology counts only once it is loaded too."""

    def objects(link: str, graph: str | None = None) -> set[str]:
        asked = sparql.query("statements").bind(property=sparql.column([link]))
        return {row[2] for row in reader.select(asked, graph=graph) if not is_blank(row[2])}

    if not (imports := objects(OWL + "imports", graph)):
        return []
    declared = instances_of(reader.select, OWL + "Ontology")
    missing = unmet(imports, declared | objects(OWL + "versionIRI"), files)
    return Notice.about("unresolved-import", "imports that the store lacks; load their files too", missing)
