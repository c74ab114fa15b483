"""One string names a corpus: an index folder, `opensearch:URL/NAME` or `searxng:URL`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Self

from wosr_kg import progress
from wosr_kg.errors import UsageError
from wosr_kg.records import Notice
from wosr_kg.terms.corpus_files import corpus_files, read_passages
from wosr_kg.terms.corpus_folder import read_index, write_index
from wosr_kg.terms.published.patterns import SNIPPETS_PER_QUERY
from wosr_kg.terms.relations import RemoteLimits
from wosr_kg.terms.snippets.opensearch import OpenSearchSource
from wosr_kg.terms.snippets.searxng import SearxngSource
from wosr_kg.terms.snippets.snippet_source import SnippetSource
from wosr_kg.terms.statistics.corpus_statistics import Statistics
from wosr_kg.terms.text import Passage, usual_plural, words

if TYPE_CHECKING:
    from wosr_kg.api.graph import Graph
    from wosr_kg.api.index import Index

Announce = Callable[[Notice], None]

# Statistics, and their passages by number.
Text = tuple[Statistics, Callable[[int], Passage]]

# A remote source has no statistics, so these searches collect passages to make some from. Xs is the plural.
PROBES = (
    *("X", "Xs", "X a", "X an", "X the", "X is a", "is a X", "X or", "or X", "called X"),
    *("such as Xs", "Xs such as", "Xs and other", "other Xs", "kind of X", "type of X"),
)


@dataclass(frozen=True)
class Indexed:
    passages: int
    notices: list[Notice]


class Corpus:
    """A context manager. `whole` holds the statistics of an index folder, and is None for a remote source."""

    def __init__(
        self, source: SnippetSource, whole: Text | None = None, close: Callable[[], None] | None = None
    ):
        self.source = source
        self.whole = whole
        self._close = close

    def about(self, word: str) -> Text:
        """Statistics that cover `word`."""
        if self.whole:
            return self.whole
        forms = {"X": word, "Xs": usual_plural(word)}
        found: dict[str, Passage] = {}
        with progress.step(f"Searching for {word}", len(PROBES)) as advance:
            for probe in PROBES:
                phrase = words(" ".join(forms.get(token, token) for token in probe.split()))
                found |= {it.text: it for it in self.source.search(phrase, SNIPPETS_PER_QUERY)}
                advance(1)
        return Statistics.of(list(found)), list(found.values()).__getitem__

    def close(self) -> None:
        if self._close:
            self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()


def open_corpus(
    name: str | Path, *, limits: RemoteLimits | None = None, announce: Announce | None = None
) -> Corpus:
    """`announce` is told what each job may cost a remote source, before it starts."""
    if remote := _remote(name, limits, announce):
        return Corpus(remote, close=remote.server.close)
    source, statistics = read_index(Path(name))
    return Corpus(source, (statistics, source.passage))


def index_corpus(
    files: Iterable[str | Path],
    name: str | Path,
    *,
    graph: "Graph | Index | None" = None,
    limits: RemoteLimits | None = None,
) -> Indexed:
    """Index text files, JSON Lines and folders of them, and the literals of `graph`, as the corpus `name`."""
    paths, skipped = corpus_files(map(Path, files))
    passages = chain.from_iterable(map(read_passages, paths))
    if graph is not None:
        from wosr_kg.terms.growth.literals import literal_passages

        passages = chain(passages, literal_passages(graph))
    notices = Notice.about(
        "files-skipped", "files that are not text or JSON Lines were passed over", map(str, skipped)
    )
    return Indexed(write_corpus(passages, name, limits=limits), notices)


def write_corpus(passages: Iterable[Passage], name: str | Path, *, limits: RemoteLimits | None = None) -> int:
    """Replace the corpus `name`, all or nothing, and count its passages."""
    remote = _remote(name, limits, None)
    if remote is None:
        return write_index(passages, Path(name))
    try:
        if isinstance(remote, SearxngSource):
            raise UsageError("SearXNG can only be searched; index into a folder or into OpenSearch")
        return remote.replace(passages)
    finally:
        remote.server.close()


def _remote(
    name: str | Path, limits: RemoteLimits | None, announce: Announce | None
) -> OpenSearchSource | SearxngSource | None:
    kind, _, url = name.partition(":") if isinstance(name, str) else ("", "", "")
    if kind in ("http", "https"):
        raise UsageError("say what serves that URL: opensearch:URL/NAME or searxng:URL")
    if kind not in ("opensearch", "searxng") or not url:
        return None
    source = OpenSearchSource if kind == "opensearch" else SearxngSource
    return source(url, limits or RemoteLimits(), announce or (lambda notice: None))
