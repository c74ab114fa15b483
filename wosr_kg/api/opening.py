"""The library's entry points."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wosr_kg.api.index import Index
from wosr_kg.concepts.statements import WeightOptions
from wosr_kg.errors import UsageError
from wosr_kg.search.index import file
from wosr_kg.settings import Settings
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.vocabulary import DEFAULT_BASE

if TYPE_CHECKING:
    from wosr_kg.api.graph import Graph
    from wosr_kg.api.loading import LoadedGraph


def open(*sources: object, **options: Any) -> "Graph | Index":
    """Open files, tables, a store directory, an endpoint, rdflib or owlready2 objects, or one saved index.

    `options` are the fields of `Settings`. Raises `UsageError` or `SourceError`.
    """
    settings = Settings.of(**options)
    settings.scoring()  # a misspelt name should fail before a long read
    if not sources:
        raise UsageError("name at least one source, such as -s example:clothing")
    saved = file.saved_among(sources)
    if not saved:
        from wosr_kg.api.graph import Graph
        from wosr_kg.sources.sources import Sources

        return Graph(Sources(sources, settings))
    index = Index(file.load(saved), settings, [saved])
    _refuse_conflicts(index, saved)
    return index


def load(
    store: str | PathLike[str], *files: object, into: str | None = None, replace: bool = False, **options: Any
) -> "list[LoadedGraph]":
    """Put files and tables into a store: each in its own graph, or all `into` one."""
    from wosr_kg.api import loading

    return loading.load(_location(store), files, Settings.of(**options), into, replace)


def drop(store: str | PathLike[str], graph: str, **options: Any) -> str:
    """Remove a graph that wosr wrote, named by its IRI, by its file, or as "weights". Gives its IRI."""
    from wosr_kg.sources.sources import open_store

    settings = Settings.of(**options)
    iri = Prefixes(settings.prefix).graph(graph)
    open_store(_location(store), settings).drop(iri)
    return iri


def _location(store: str | PathLike[str]) -> str | Path:
    return store if isinstance(store, str) else Path(store)


def _refuse_conflicts(index: Index, path: Path) -> None:
    """An index cannot be read in another way than it was made."""
    settings, prefixes, about = index.settings, index.prefixes, index.snapshot.about
    roots = sorted({index.concepts[root] for root in index.numbers.concepts(settings.root)})
    asked: dict[str, Any] = vars(WeightOptions.of(settings, prefixes)) | {
        "root": roots,
        "graph": sorted(set(map(prefixes.graph, settings.graph))),
        "via": [found.term for found in prefixes.annotation_paths(settings.via)] if settings.via else [],
        "language": settings.language,
        "base": "" if settings.base == DEFAULT_BASE else settings.base,
    }
    made = about["recipe"] | about["settings"] | {"weights": about["model"]}
    for name, value in asked.items():
        if value and (value if isinstance(value, str) else list(value)) != made[name]:
            was = made[name] if isinstance(made[name], str) else ", ".join(made[name]) or "none"
            raise UsageError(
                f"{path} was made with another --{name.replace('_', '-')} ({was}); index the sources again"
            )
