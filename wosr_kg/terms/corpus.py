"""One string names a corpus: an index folder, `opensearch:URL/NAME` or `searxng:URL`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

from wosr_kg import progress
from wosr_kg.api.clients import refuse_mistyped_url
from wosr_kg.api.graph import Graph
from wosr_kg.api.index import Index
from wosr_kg.errors import UsageError
from wosr_kg.records import Notice
from wosr_kg.terms.corpus_files import corpus_files, literal_passages, read_passages
from wosr_kg.terms.corpus_folder import read_index, write_index
from wosr_kg.terms.published.patterns import SNIPPETS_PER_QUERY
from wosr_kg.terms.relations import RemoteLimits
from wosr_kg.terms.snippets.metered_server import Announce
from wosr_kg.terms.snippets.opensearch import OpenSearchSource
from wosr_kg.terms.snippets.searxng import SearxngSource
from wosr_kg.terms.snippets.snippet_source import SnippetSource
from wosr_kg.terms.statistics.corpus_statistics import Statistics
from wosr_kg.terms.text import Passage, usual_plural, words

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
        self, source: SnippetSource, whole: Statistics | None = None, close: Callable[[], None] | None = None
    ):
        self.source = source
        self.whole = whole
        self._close = close

    def about(self, word: str) -> Statistics:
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
        return Statistics.of(list(found.values()))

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
    """Open a corpus for `Finder` or `learn`. Close it afterwards, or use it in a `with` statement.

    Args:
        name: An index folder, `opensearch:URL/NAME` or `searxng:URL`.
        limits: The rate, the budget and the cache of a remote corpus.
        announce: It is given the notices of a remote corpus, such as what a job may cost before it starts.

    Raises:
        SourceError: The folder is missing, damaged or no index.
        UsageError: The name or a limit cannot be right.
    """
    if remote := _remote(name, limits, announce):
        return Corpus(remote, close=remote.server.close)
    return Corpus(*read_index(Path(name)))


def index_corpus(
    files: Iterable[str | Path],
    name: str | Path,
    *,
    graph: Graph | Index | None = None,
    limits: RemoteLimits | None = None,
) -> Indexed:
    """Index text as a corpus. An earlier one of that name is replaced only once the new one is whole.

    Args:
        files: Text files, JSON Lines, and folders of them.
        name: A folder, or `opensearch:URL/NAME`.
        graph: Index its literals too, such as its definitions.
        limits: The rate of requests to OpenSearch.

    Returns:
        The number of passages, and a notice about the files that were passed over.

    Raises:
        SourceError: A file is missing or malformed, or there is no text.
        OutputError: `name` cannot be written, or is something else than a corpus.
    """
    paths, skipped = corpus_files(files)
    passages = chain.from_iterable(map(read_passages, paths))
    if graph is not None:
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
        refuse_mistyped_url(name)
        return None
    source = OpenSearchSource if kind == "opensearch" else SearxngSource
    return source(url, limits or RemoteLimits(), announce or (lambda notice: None))
