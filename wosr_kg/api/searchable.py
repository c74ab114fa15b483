"""The questions that a `Graph` and an `Index` both answer."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from wosr_kg.arguments import Importance, Names, checking_keywords, listed
from wosr_kg.errors import LimitError
from wosr_kg.names.lookup import Lookup, Related
from wosr_kg.records import Candidate, Lub, Mention, Results
from wosr_kg.request import DEFAULT_TOP, MAX_NAME_LENGTH, Cut, Request, Top, check_text
from wosr_kg.scoring.scores import Scoring, scoring
from wosr_kg.settings import Settings

if TYPE_CHECKING:
    from wosr_kg.api.index import Index
    from wosr_kg.names.mentions import MentionFinder

MAX_CANDIDATES = 1000


class Searchable(ABC):
    settings: Settings

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:  # noqa: B027
        """Nothing is held open between calls."""

    @abstractmethod
    def index(self) -> "Index":
        """An `Index` of the sources."""

    @checking_keywords
    def search(
        self,
        concepts: Names | Importance | Request = (),
        *,
        text: str | None = None,
        top: Top = "default",
        threshold: float | None = None,
        offset: int = 0,
        like: Names = (),
        type: Names = (),
        require: Names = (),
        without: Names = (),
        absent: Names = (),
        among: Iterable[str] | None = None,
        where: str | None = None,
        score: str | None = None,
        measure: str | None = None,
        divisor: str | None = None,
    ) -> Results:
        """Rank the resources by how near their concepts are to the request's.

        Every filter applies before the ranking is cut, so the hits are the best of those that pass.

        Args:
            concepts: Each by its IRI, CURIE, label, local name or synonym. `"Cotton^2"`, or the mapping
                `{"Cotton": 2, "Jacket": 1}`, makes Cotton count twice as much.
            text: A sentence or an abstract, whose mentions of concepts are added to the request. A negated
                concept is never asked for, and is absent if the score has a use for that. The results
                have the `mentions`, and a notice of what was understood.
            top: How many hits, or `"all"`. The default is 10, or all when there is a threshold.
            threshold: Keep only the hits that score above this. The results then have a `total`.
            offset: Skip this many hits. Ranks keep their numbers.
            like: Resources whose concepts are added to the request. They are not hits themselves.
            type: A hit must be of one of these classes, or of a class below one.
            require: A hit must be annotated at or below each of these concepts.
            without: A hit must be annotated at or below none of these concepts.
            absent: Concepts that are known not to hold, as evidence for the likelihood score.
            among: Rank only these resources. Unknown ones give a notice. An index prepares the set once,
                and knows it again soonest if it is a frozenset.
            where: Rank only the `?resource`s that this SPARQL group pattern finds in the sources.
            score: How two sets of concepts are compared. The default is semsim.
            measure: How two concepts are compared. The default is lin.
            divisor: What semsim is divided by. The default is the size of the request.

        Returns:
            The hits, best first, each with the pairs of concepts that explain it.

        Raises:
            ConceptError: A name stands for no concept, or for several.
            UnknownResourceError: A name in `like` stands for no annotated resource.
            UsageError: An argument cannot be right.
            LimitError: The request is too large.
        """
        filters = like, type, require, without, absent, among, where
        options = Request((), *filters, top, threshold, offset, score, measure, divisor, text)
        request = Request.of(concepts, options)
        return self._search(request)

    def lub(self, first: str, second: str, *, measure: str | None = None) -> Lub:
        """Find the least upper bound of two concepts: the most specific concept at or above both.

        Args:
            first: A concept, by its IRI, CURIE, label, local name or synonym.
            second: Another, or the same.
            measure: How their similarity is worked out. The default is lin.

        Returns:
            The bound with its weight, and the similarity of the two concepts.

        Raises:
            ConceptError: A name stands for no concept, or for several.
        """
        a, b = Request.of([first, second]).concepts
        return self._lub(a, b, self._concept_scoring(measure))

    def _concept_scoring(self, measure: str | None) -> Scoring:
        return scoring(measure=measure or self.settings.measure)

    def lookup(
        self, name: Names, *, top: int = DEFAULT_TOP, related: Related | None = None
    ) -> list[Candidate]:
        """Find the concepts that a name may mean. The sources need no annotations.

        Args:
            name: Any words, in any language that the vocabulary has. Several names are answered in turn.
            top: The most candidates to give for a name, up to 1,000.
            related: Evidence from a corpus. It takes the name, and gives for each concept that the corpus
                relates it to an IRI, the chance that it is the one meant, and the reason.

        Returns:
            The likeliest first. A score is the chance that the candidate is the concept meant.

        Raises:
            UsageError: An argument cannot be right.
            LimitError: The name is too long, or `top` too large.
            SourceError: The embedding model cannot be had.
        """
        names = listed(name, "the names to look up")
        if max(map(len, names), default=0) > MAX_NAME_LENGTH:
            raise LimitError(f"a name may be at most {MAX_NAME_LENGTH:,} characters long")
        if not 0 < (Cut.of(top).top or 0) <= MAX_CANDIDATES:
            raise LimitError(f"lookup gives at most {MAX_CANDIDATES:,} candidates for a name, not {top}")
        lookup = self.names
        return [found for each in names for found in lookup.candidates(each, top, related)]

    def mentions(self, text: str) -> list[Mention]:
        """Find the concepts that a text mentions. The sources need no annotations.

        Args:
            text: A sentence or an abstract, of up to 50,000 characters.

        Returns:
            The mentions in the order of the text. They may overlap: "small hands and feet" holds two.

        Raises:
            UsageError: `text` is not a string.
            LimitError: It is too long.
        """
        check_text(text)
        return self._mention_finder.mentions(text)

    @property
    @abstractmethod
    def _mention_finder(self) -> "MentionFinder": ...

    @property
    @abstractmethod
    def names(self) -> Lookup:
        """The look-up of the concepts as they are now."""

    @abstractmethod
    def _search(self, request: Request) -> Results: ...

    @abstractmethod
    def _lub(self, first: str, second: str, chosen: Scoring) -> Lub: ...
