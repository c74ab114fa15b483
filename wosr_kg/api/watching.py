"""Telling whether the sources of an index have changed, without reading them again."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wosr_kg.api import opening
from wosr_kg.api.graph import Graph
from wosr_kg.api.index import Index
from wosr_kg.names.labels import label_queries
from wosr_kg.search.index import file
from wosr_kg.settings import Settings
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.sources.sources import Sources
from wosr_kg.sources.stamps import stamp_of
from wosr_kg.store.addresses import is_url
from wosr_kg.store.dataset import Dataset
from wosr_kg.store.sparql import Query, query


@dataclass(frozen=True)
class Watch:
    """It is small and holds nothing open, so it can go to another process."""

    paths: Sequence[Path]  # files and a store directory
    endpoint: str | None = None
    settings: Settings = field(default_factory=Settings)
    queries: Mapping[str, Query] = field(default_factory=dict)  # all that an index reads from the endpoint

    def state(self) -> Hashable | None:
        """A value that changes when the sources do; None if an endpoint cannot tell. Raises `StoreError`."""
        stamps = tuple(map(stamp_of, self.paths))
        if self.endpoint is None:
            return stamps
        version = Sources([self.endpoint], self.settings).read(self._version)
        return version and (stamps, version)

    def _version(self, dataset: Dataset) -> Hashable | None:
        version = dataset.version_of(self.queries)
        written = dataset.stored.written if dataset.stored else {}
        return version and (version, tuple(sorted(written.items())))


class IndexBuilder:
    """Builds the index of some sources as often as asked, and holds no lock or connection in between.

    `options` are the keywords of `open`. A build uses again whatever has not changed since the last one:
    after a change to the annotations alone, that is the whole weighted ontology.
    """

    def __init__(self, sources: Sequence[str], options: Mapping[str, Any]) -> None:
        self._sources, self._options = sources, options
        self._graph: Graph | None = None

    def build(self) -> tuple[Index, Watch, Hashable | None]:
        """An index, a watch on its sources, and their state from before the read: so no change is missed.

        Raises what `open` and `Graph.index` do.
        """
        if saved := file.saved_among(self._sources):
            watch = Watch([saved.absolute()])
            state = watch.state()
            return opening.open(*self._sources, **self._options).index(), watch, state
        graph = self._graph or opening.open(*self._sources, **self._options)
        assert isinstance(graph, Graph)
        self._graph = graph
        watch = graph.sources.ask(lambda knowledge: self._watch(graph.sources.paths, knowledge))
        state = watch.state()
        return graph.index(), watch, state

    def _watch(self, files: Sequence[Path], knowledge: KnowledgeBase) -> Watch:
        local = (Path(source).absolute() for source in self._sources if not is_url(source))
        paths = [*files, *filter(Path.is_dir, local)]
        dataset, endpoint = knowledge.dataset, next(filter(is_url, self._sources), None)
        if endpoint is None or dataset.stored is None:
            return Watch(paths)
        others = [*knowledge.type_queries, *label_queries(), query("weighting")]
        queries = knowledge.ontology_queries | knowledge.annotations.checksum_queries()
        queries |= {f"other {place}": asked for place, asked in enumerate(others)}
        named = knowledge.reading["graph"]  # some of these may be the files' graphs
        stored = tuple(sorted(set(named) & set(dataset.stored.graphs()))) if named else ()
        return Watch(paths, endpoint, replace(dataset.settings, graph=stored, rows=()), queries)
