"""An open set of sources, searched live."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, TypeVar

from wosr_kg.api.index import Index
from wosr_kg.api.linking import write_answers
from wosr_kg.api.searchable import Searchable
from wosr_kg.api.weighing import WeightsSummary, weigh_into_file, weigh_into_store
from wosr_kg.errors import UsageError
from wosr_kg.names.lookup import Lookup
from wosr_kg.records import Answer, Lub, Results
from wosr_kg.request import Request
from wosr_kg.scoring.scores import Scoring
from wosr_kg.search.index.snapshot_builder import snapshot_of
from wosr_kg.search.live.live_search import LiveSearch, Question
from wosr_kg.search.pattern import Pattern
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.sources.sources import Sources

if TYPE_CHECKING:
    from wosr_kg.names.mentions import MentionFinder

T = TypeVar("T")


class Graph(Searchable):
    """Every answer comes from the sources as they are at that moment.

    Any method may raise `SourceError` for a file, or `StoreError` for a store.
    """

    def __init__(self, sources: Sources) -> None:
        self.sources, self.settings = sources, sources.settings
        self._live = LiveSearch(self.settings.embedding)
        self._indexed: tuple[object, Index] | None = None

    def __exit__(self, *error: object) -> None:
        """A store is open only during a call, so there is only memory to let go of."""
        self._live, self._indexed = LiveSearch(self.settings.embedding), None
        self.sources.memo.clear()

    def __repr__(self) -> str:
        return f"<Graph of {', '.join(self.sources.names) or 'objects in memory'}>"

    def __reduce__(self) -> NoReturn:
        raise UsageError("a Graph cannot be pickled or copied; send its index(), or open its sources again")

    def _search(self, request: Request) -> Results:
        if request.where is not None:
            Pattern.of(request.where, self.sources.prefixes)  # a bad one is refused before anything is sent
        is_pruned = self.settings.scoring(request.score, request.measure, request.divisor).prunable

        def search(knowledge: KnowledgeBase) -> Results | None:
            if not is_pruned and knowledge.dataset.version is not None:
                return None  # everything must be read, and an index of it will serve until the sources change
            return self._live.ask(knowledge, lambda question: question.search(request))

        results = self.sources.ask(search, is_short=is_pruned)
        return self.index()._search(request) if results is None else results

    def _lub(self, first: str, second: str, chosen: Scoring) -> Lub:
        return self._ask(lambda question: question.lub(first, second, chosen))

    @property
    def _mention_finder(self) -> "MentionFinder":
        return self._ask(lambda question: question.naming.mention_finder())

    def _ask(self, question: Callable[[Question], T]) -> T:
        return self.sources.ask(lambda knowledge: self._live.ask(knowledge, question), is_short=True)

    def index(self) -> Index:
        """Read the sources once, into an index for many quick searches.

        Returns:
            A snapshot of the sources. It is the last one again if they are known not to have changed,
            and it reuses the weighted ontology if only the annotations have.

        Raises:
            SourceError: The sources hold no concepts, or no annotations.
        """

        def snapshot(knowledge: KnowledgeBase) -> tuple[object, Index]:
            dataset = knowledge.dataset
            if dataset.version is not None and self._indexed and self._indexed[0] == dataset.version:
                return self._indexed
            knowledge.read_all()
            made, names = snapshot_of(knowledge), self._names_in(knowledge)
            return dataset.version, Index(made, self.settings, self.sources.paths, self.sources, names)

        self._indexed = self.sources.ask(snapshot)
        return self._indexed[1]

    @property
    def names(self) -> Lookup:
        return self.sources.ask(self._names_in)

    def _names_in(self, knowledge: KnowledgeBase) -> Lookup:
        return self._live.lookup_for(knowledge.lexicon, knowledge.prefixes)

    def weigh(
        self, output: str | PathLike[str] | None = None, *, merge: bool = False, write: bool = False
    ) -> WeightsSummary:
        """Keep each concept's weight as an OWL annotation, in a file or in the store.

        Args:
            output: The file to write. Its ending chooses the syntax.
            merge: Put the ontology in that file too.
            write: Write into the store, in a graph of its own, and not to a file.

        Returns:
            Where the weights went, their model, and how many concepts and which roots they cover.

        Raises:
            UsageError: Both or neither of `output` and `write` were given, or there is no store.
            OutputError: The file cannot be written.
        """
        if write == (output is not None) or (merge and write):
            raise UsageError(
                "weights go either to a file (-o FILE, with --merge or without) or into the store (--write)"
            )
        if output is None:
            return weigh_into_store(self.sources)
        return weigh_into_file(self.sources, Path(output), merge=merge)

    def write(self, answers: Iterable[Answer], graph: str, *, explain: bool = False) -> int:
        """Keep the answers of a batch in the store, where plain SPARQL can use them.

        Args:
            answers: What `Index.match` or `Index.match_all` gave.
            graph: The IRI of the graph. Earlier answers in it are replaced.
            explain: Write each pair of concepts too.

        Returns:
            The number of triples that were written.

        Raises:
            UsageError: The sources have no store.
            StoreError: The graph holds something other than answers.
        """
        return write_answers(self.sources, answers, graph, explain=explain)
