"""What the user named with `-s`, opened, and read as one."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TypeVar

import pyoxigraph

from wosr_kg.annotations.table import Table
from wosr_kg.disk import shipped
from wosr_kg.errors import SourceError, StoreChangedError, UsageError, choose
from wosr_kg.memo import Memo
from wosr_kg.records import now
from wosr_kg.settings import NamedByFile, Settings
from wosr_kg.sources.file_sources import FileSources
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.store.addresses import is_url, refuse_mistyped_url
from wosr_kg.store.dataset import Dataset, ParsedFiles
from wosr_kg.store.embedded import CallersStore, DirectoryStore
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.store.protocol import Store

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
        store = DirectoryStore(Path(location).absolute(), create=create)
        store.name = str(Path(location))
        return store
    from wosr_kg.store.remote import Credentials, RemoteStore

    typed = [str(url) for url in (location, settings.update_url) if url and not isinstance(url, NamedByFile)]
    credentials = Credentials.from_environment(typed)
    update_url = settings.update_url or None
    return RemoteStore(
        str(location), update_url=update_url, timeout=settings.timeout, credentials=credentials
    )


class Sources:
    """Files, tables and objects, with at most one store. Reading never changes any of them."""

    def __init__(
        self,
        sources: Iterable[object],
        settings: Settings,
        store: Store | None = None,
        found_prefixes: Mapping[str, str] | None = None,
    ) -> None:
        self.settings, self.memo = settings, Memo()
        stores, others = [store] if store else [], []
        for source in chain.from_iterable(map(expand_example, sources)):
            if isinstance(source, pyoxigraph.Store):
                stores.append(CallersStore(source))
            elif not isinstance(source, str | PathLike):
                others.append(source)
            elif is_url(source) or (source and Path(source).is_dir()):
                stores.append(open_store(source if isinstance(source, str) else Path(source), settings))
            elif not source or not Path(source).exists():
                refuse_mistyped_url(source)
                raise SourceError(f"{source}: no such file or directory")
            else:
                others.append(Path(source))
        if len(stores) > 1:
            raise UsageError(
                f"files combine with one store, not with both {stores[0].name} and {stores[1].name}"
            )
        self.store = stores[0] if stores else None
        self._files = FileSources(others, settings, found_prefixes or {})
        self.documents = self._files.documents
        self.names = [path.name for path in self._files.given] + [store.name for store in stores]

    @property
    def paths(self) -> list[Path]:
        """Every file that was read, those that others import too."""
        return self._files.paths

    @property
    def prefixes(self) -> Prefixes:
        return self._files.parsed()[0].prefixes

    def store_for(self, flag: str) -> Store:
        """The store that `flag` writes to. Raises `UsageError` if there is none."""
        if self.store is None:
            raise UsageError(
                f"{flag} needs a store directory or an endpoint as a source; for a file, use -o FILE"
            )
        return self.store

    def with_settings(self, settings: Settings) -> "Sources":
        """The same sources under settings that differ in nothing that decides how a file is parsed."""
        other = copy(self)
        if settings != self.settings:
            other.settings, other.memo = settings, Memo()
        return other

    def read(self, job: Callable[[Dataset], T]) -> T:
        """Do `job` on the triples of the sources as they are now, and again if they changed meanwhile."""
        return self._attempted(lambda dataset, _: job(dataset), is_short=False)

    def ask(self, job: Callable[[KnowledgeBase], T], *, is_short: bool = False, afresh: bool = False) -> T:
        """As `read`, for a job that needs the concepts or the annotations.

        A job that `is_short` is first tried on the graphs of the last read, which saves a request.
        With `afresh`, the settings that stored weights record are not taken as defaults.
        """
        return self._attempted(lambda *read: job(KnowledgeBase(*read, afresh=afresh)), is_short=is_short)

    def _attempted(self, job: Callable[[Dataset, Sequence[Table]], T], *, is_short: bool) -> T:
        for resume in [True] * is_short + [False] * (_ATTEMPTS - 1):
            with suppress(StoreChangedError):
                return self._read_once(job, resume=resume)
        return self._read_once(job, resume=False)

    def _read_once(self, job: Callable[[Dataset, Sequence[Table]], T], *, resume: bool) -> T:
        as_of, (files, tables) = now(), self._files.parsed()
        graphs = [files.prefixes.graph(name) for name in self.settings.graph]
        with ExitStack() as stack:
            stack.enter_context(self._unchanged(files))
            readers = []
            if files.triples:
                in_files = [*graphs, *files.own_graphs] if graphs else []
                readers.append(stack.enter_context(files.triples.read(in_files)))
            if self.store:
                readers.append(stack.enter_context(self.store.read(graphs, resume=resume)))
            known = {graph for reader in readers for graph in reader.graphs()} if graphs else set()
            if missing := [graph for graph in graphs if graph not in known]:
                raise SourceError(
                    f"no graph {missing[0]}; there are {', '.join(sorted(known)[:10]) or 'none'}"
                )
            stored = readers[-1] if self.store else None
            return job(Dataset(self.settings, files, readers, stored, as_of, self.memo), tables)

    @contextmanager
    def _unchanged(self, files: ParsedFiles) -> Iterator[None]:
        """Nothing is remembered of a read during which the sources changed."""
        try:
            try:
                yield
            finally:
                if self._files.has_replaced(files):
                    raise StoreChangedError("the files kept changing while they were read")
        except StoreChangedError:
            self.memo.clear()
            raise
