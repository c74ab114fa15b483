"""The records that the library returns."""

import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from heapq import nsmallest
from itertools import chain
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from wosr_kg.errors import NoticeWarning, WosrError

if TYPE_CHECKING:
    import pandas
    import polars


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass(frozen=True)
class Notice:
    """Something about the data that did not stop the job, but that its owner should know."""

    code: str
    message: str
    count: int = 1
    examples: tuple[str, ...] = ()

    @classmethod
    def about(cls, code: str, message: str, cases: Iterable[str], count: int | None = None) -> list["Notice"]:
        """One notice with the first few of `cases` as examples, or none if there are no cases."""
        found = set(cases)
        return [cls(code, message, count or len(found), tuple(nsmallest(5, found)))] if found else []

    def __str__(self) -> str:
        if not self.examples:
            return self.message
        more = ", …" if self.count > len(self.examples) else ""
        return f"{self.message} ({self.count:,}: {', '.join(self.examples)}{more})"


def warn(notices: Iterable[Notice]) -> None:
    """Give each notice once, as a `NoticeWarning` from the line that called the library."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals["__name__"].startswith(f"{__package__}."):
        frame, level = frame.f_back, level + 1
    for notice in dict.fromkeys(notices):
        warnings.warn(str(notice), NoticeWarning, stacklevel=level)


@dataclass(frozen=True)
class Candidate:
    """A concept that a name may mean."""

    name: str  # as it was asked
    rank: int
    concept: str  # its IRI
    label: str
    score: float  # the chance that this is the concept meant

    def to_dict(self) -> dict[str, Any]:
        return vars(self).copy()


@dataclass(frozen=True)
class Mention:
    """A place where a text names a concept."""

    concept: str  # its IRI
    label: str
    start: int  # in characters, so that `text` is the whole text's [start:end]
    end: int
    text: str
    score: float  # roughly the chance that the concept is meant
    negated: bool  # the text denies it, as in "no hearing loss"
    nested: bool  # it lies within the mention of a more specific concept, so a request leaves it out

    def to_dict(self) -> dict[str, Any]:
        return vars(self).copy()


@dataclass(slots=True, unsafe_hash=True)  # an answer has a hundred, and frozen ones are slow to make
class Match:
    """A request concept and the annotation that it was paired with, as IRIs. None if it is unpaired.

    Under the likelihood score `similarity` is the concept's evidence, which is negative for an absent one.
    """

    requested: str
    matched: str | None
    lub: str | None
    similarity: float
    importance: float | None = None  # of the requested concept; None if the request gave none any

    def to_dict(self) -> dict[str, Any]:
        plain = {
            "requested": self.requested,
            "matched": self.matched,
            "lub": self.lub,
            "similarity": self.similarity,
        }
        return plain if self.importance is None else plain | {"importance": self.importance}


@dataclass(slots=True, eq=False)
class Hit:
    rank: int
    resource: str  # as its source wrote it
    label: str | None
    score: float
    iri: str  # the same as `resource`, unless that had to be minted
    _explain: Callable[[int], tuple[Match, ...]] = field(repr=False)

    @property
    def matches(self) -> tuple[Match, ...]:
        """Why it scored so. This is worked out when it is asked for."""
        return self._explain(self.rank - 1)

    def to_dict(self, *, matches: bool = True) -> dict[str, Any]:
        plain = {"rank": self.rank, "resource": self.resource, "label": self.label, "score": self.score}
        return plain | {"matches": [match.to_dict() for match in self.matches]} if matches else plain

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.rank, self.resource))

    def __reduce__(self) -> tuple[type["Hit"], tuple[object, ...]]:
        """A copy holds its matches, not the index that they come from."""
        explain = {self.rank - 1: self.matches}.__getitem__
        return Hit, (self.rank, self.resource, self.label, self.score, self.iri, explain)


@dataclass(slots=True, eq=False)
class Results(Sequence[Hit]):
    """The hits of one request, best first."""

    hits: list[Hit]
    request: Sequence[str]  # the IRIs of its concepts
    weights: str
    scoring: str
    as_of: str  # when the sources were read
    notices: Sequence[Notice]
    label: Callable[[str], str] = field(repr=False)  # of any concept in the request or the matches
    importance: Sequence[float] | None = None  # of each concept of `request`; None if all count alike
    _total: int | Callable[[], int] | None = field(default=None, repr=False)
    mentions: Sequence[Mention] = ()  # in the request's text

    @property
    def total(self) -> int | None:
        """How many resources score above the threshold, whatever the top and offset. None without one."""
        if callable(self._total):
            self._total = self._total()
        return self._total

    @overload
    def __getitem__(self, place: int) -> Hit: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[Hit]: ...
    def __getitem__(self, place: int | slice) -> Hit | Sequence[Hit]:
        return self.hits[place]

    def __len__(self) -> int:
        return len(self.hits)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self.hits == list(other)

    def __reduce__(self) -> tuple[type["Results"], tuple[object, ...]]:
        label = self.to_dict()["labels"].__getitem__
        about = self.weights, self.scoring, self.as_of, self.notices
        return Results, (self.hits, self.request, *about, label, self.importance, self.total, self.mentions)

    def _repr_html_(self) -> str:
        from wosr_kg.output.notebook import as_html

        return as_html(self)

    def to_pandas(self, *, explain: bool = False) -> "pandas.DataFrame":
        """Give the hits as a pandas frame, with the columns rank, resource, label and score.

        Args:
            explain: Give a row for each pair of concepts, with the columns that describe it.
        """
        from wosr_kg.output import frames

        return frames.as_pandas(frames.of_results(self, explain=explain))

    def to_polars(self, *, explain: bool = False) -> "polars.DataFrame":
        """Give the same as `to_pandas`, as a Polars frame."""
        from wosr_kg.output import frames

        return frames.as_polars(frames.of_results(self, explain=explain))

    def to_dict(self, *, matches: bool = True) -> dict[str, Any]:
        """The answer as JSON gives it."""
        hits = [hit.to_dict(matches=matches) for hit in self.hits]
        ends = itemgetter("requested", "matched", "lub")
        paired = chain.from_iterable(map(ends, chain.from_iterable(hit.get("matches", ()) for hit in hits)))
        return {
            "request": list(self.request),
            **({"importance": list(self.importance)} if self.importance else {}),
            **({"mentions": [mention.to_dict() for mention in self.mentions]} if self.mentions else {}),
            "results": hits,
            **({} if self.total is None else {"total": self.total}),
            "labels": {iri: self.label(iri) for iri in dict.fromkeys([*self.request, *paired]) if iri},
            "weights": self.weights,
            "scoring": self.scoring,
            "as_of": self.as_of,
            "notices": [vars(notice).copy() for notice in self.notices],
        }


@dataclass(frozen=True)
class Lub:
    """The least upper bound of two concepts, and their similarity."""

    lub: str
    label: str
    weight: float
    information_content: float
    similarity: float
    request: tuple[str, str]
    weights: str
    scoring: str
    as_of: str = field(compare=False)
    notices: Sequence[Notice] = field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class Answer(NamedTuple):
    """What became of one request of a batch: its results, or else its error."""

    request: str  # its name
    results: Results | None = None
    error: WosrError | None = None
    line: int | None = None  # where it stands in its table
    iri: str | None = None  # of the resource that it was made from, when all are linked

    def to_dict(self, *, matches: bool = True) -> dict[str, Any]:
        if self.results is None:
            return {"request": self.request, "line": self.line, "error": str(self.error)}
        return self.results.to_dict(matches=matches) | {
            "request": self.request,
            "concepts": list(self.results.request),
        }


@dataclass(frozen=True)
class Finding:
    code: str
    message: str
    count: int
    examples: Sequence[str]
    cure: str


@dataclass(frozen=True)
class Report:
    concepts: int
    roots: dict[str, str]  # the label of each, by IRI
    depth: int
    resources: int
    annotations: int
    properties: dict[str, list[str]]  # that the hierarchy and the annotations came from
    weights: str | None  # None if they cannot be made
    stored_weights: str  # none (for these settings), fresh or stale
    as_of: str
    problems: list[Finding]
    warnings: list[Finding]

    @property
    def ok(self) -> bool:
        return not self.problems

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, **asdict(self)}
