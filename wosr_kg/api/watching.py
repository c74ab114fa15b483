"""Telling whether the sources of an index have changed, without reading them again."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wosr_kg.api import opening
from wosr_kg.api.graph import Graph
from wosr_kg.api.index import Index
from wosr_kg.concepts.statements import checksum
from wosr_kg.disk import file_stamp
from wosr_kg.errors import SourceError
from wosr_kg.files.imports import CATALOG_NAME
from wosr_kg.names.labels import label_queries
from wosr_kg.search.index import file
from wosr_kg.settings import Settings
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.sources.sources import Sources, is_url
from wosr_kg.store import directory
from wosr_kg.store.dataset import Dataset
from wosr_kg.store.sparql import Query, query


@dataclass(frozen=True)
class Watch:
    """It is small and holds nothing open, so it can go to another process."""

    paths: Sequence[Path]  # files and a store directory
    endpoint: str | None = None
    settings: Settings = field(default_factory=Settings)
    queries: Sequence[Query] = ()  # all that an index reads from the endpoint

    def state(self) -> Hashable | None:
        """A value that changes when the sources do; None if an endpoint cannot tell. Raises `StoreError`."""
        stamps = tuple(map(_stamp, self.paths))
        if self.endpoint is None:
            return stamps
        summed = Sources([self.endpoint], self.settings).read(self._summed)
        return summed and (stamps, summed)

    def _summed(self, dataset: Dataset) -> Hashable | None:
        sums = checksum(dataset, self.queries)
        written = dataset.stored.written if dataset.stored else {}
        return None if sums is None else (sums, tuple(sorted(written.items())))


def watched_index(sources: Sequence[str], options: Mapping[str, Any]) -> tuple[Index, Watch, Hashable | None]:
    """An index, a watch on its sources, and their state from before the read: so no change is missed."""
    if saved := file.saved_among(sources):
        watch = Watch([saved])
        state = watch.state()
        return opening.open(*sources, **options).index(), watch, state
    graph = opening.open(*sources, **options)
    assert isinstance(graph, Graph)
    watch = graph.sources.read(lambda dataset: _watch(sources, graph.sources.paths, dataset))
    state = watch.state()
    return graph.index(), watch, state


def _watch(sources: Sequence[str], files: Sequence[Path], dataset: Dataset) -> Watch:
    folders = [Path(source) for source in sources if not is_url(source) and Path(source).is_dir()]
    catalogs = sorted({path.resolve().parent / CATALOG_NAME for path in files})  # they need not exist yet
    paths = [*files, *catalogs, *folders]
    endpoint = next(filter(is_url, sources), None)
    if endpoint is None or dataset.stored is None:
        return Watch(paths)
    knowledge = KnowledgeBase(dataset)
    queries = [
        *knowledge.recipe.queries().values(),
        *knowledge.annotations.queries(),
        query("frequencies"),
        query("types"),
        *label_queries(),
        query("weighting"),
    ]
    named = knowledge.settings["graph"]  # some of these may be the files' graphs
    stored = tuple(sorted(set(named) & set(dataset.stored.graphs()))) if named else ()
    return Watch(paths, endpoint, replace(dataset.settings, graph=stored), queries)


def _stamp(path: Path) -> Hashable:
    """A directory is not locked for this: whoever opens it for writing changes its fingerprint."""
    try:
        return directory.fingerprint(path) if path.is_dir() else file_stamp(path)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror}") from error
