"""The records that the library takes and returns."""

import math
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from heapq import nsmallest
from itertools import chain
from numbers import Integral, Real
from operator import itemgetter
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

from wosr_kg.arguments import Importance, Names, listed, requested_concepts, resource_set
from wosr_kg.errors import LimitError, NoticeWarning, UsageError, WosrError

if TYPE_CHECKING:
    import pandas
    import polars

__all__ = ["Names", "listed"]

DEFAULT_TOP = 10
MAX_REQUEST_CONCEPTS = 1000
MAX_NAME_LENGTH = 4000
MAX_TEXT_LENGTH = 50_000

# The parts of a request, beside its concepts, that are lists of names.
NAME_LISTS = ("like", "type", "require", "without", "absent")

Top = int | Literal["all", "default"] | None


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


class Cut(NamedTuple):
    """Which part of a ranking is the answer: `top` hits after the first `offset`, all above `threshold`."""

    top: int | None
    threshold: float
    offset: int = 0
    counted: bool = False  # a threshold was given, so the answer says how many hits are above it

    @classmethod
    def of(cls, top: Top = "default", threshold: float | None = None, offset: int = 0) -> "Cut":
        """Ten hits by default, or all of them when there is a threshold. Raises `UsageError`."""
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) < math.inf):
            raise UsageError(f"the threshold must be 0 or more, not {threshold!r}")
        if not _is_whole(offset, 0):
            raise UsageError(f"the offset must be a whole number from 0, not {offset!r}")
        if top == "default":
            top = DEFAULT_TOP if threshold is None else None
        if top is not None and top != "all" and not _is_whole(top, 1):
            raise UsageError(f"top must be 1 or more, or 'all', not {top!r}")
        size = None if top is None or top == "all" else int(top)
        return cls(size, float(threshold or 0), int(offset), threshold is not None)

    @property
    def depth(self) -> int | None:
        """How many hits must be ranked, the skipped ones included. None stands for all."""
        return self.top and self.top + self.offset


def _is_whole(number: Any, least: int) -> bool:
    return (type(number) is int or isinstance(number, Integral)) and int(number) >= least


class Request(NamedTuple):
    """What to look for. Its fields are the arguments of `search`, for batches whose requests differ."""

    concepts: Sequence[str] | Importance = ()
    like: Names = ()
    type: Names = ()
    require: Names = ()
    without: Names = ()
    absent: Names = ()
    among: Iterable[str] | None = None
    where: str | None = None
    top: Top = "default"
    threshold: float | None = None
    offset: int = 0
    score: str | None = None
    measure: str | None = None
    divisor: str | None = None
    text: str | None = None

    @classmethod
    def of(
        cls,
        concepts: "Names | Importance | Request",
        options: "Request | None" = None,
        *,
        complete: bool = True,
    ) -> "Request":
        """A checked request, whose names are in plain lists. It takes from `options` what it lacks.

        Raises `UsageError` if it is empty but should be `complete`, and `LimitError` if it is too large.
        """
        if not isinstance(concepts, Request):
            request = (options or _EMPTY)._checked(concepts)
        else:
            request = concepts._checked(concepts.concepts)
            request = request._merged(options._checked(())) if options else request
        for names in filter(None, request[:6]):
            _check_size(names)
        if complete and not request.concepts and not request.like and not request.text:
            raise UsageError("a request needs at least one concept, a text, or a resource to be like")
        return request

    @property
    def cut(self) -> Cut:
        return Cut.of(self.top, self.threshold, self.offset)

    def _checked(self, concepts: object) -> "Request":
        if self.where is not None and not isinstance(self.where, str):
            raise UsageError(f"where must be the text of a SPARQL pattern, not a {type(self.where).__name__}")
        if self.text is not None:
            check_text(self.text)
        lists: list[Any] = [
            names if names is _EMPTY.like else listed(names, role)
            for role, names in zip(NAME_LISTS, self[1:6], strict=True)
        ]
        return Request._make([requested_concepts(concepts), *lists, resource_set(self.among), *self[7:]])

    def _merged(self, options: "Request") -> "Request":
        """Lists of names add up. For the cut and the score, the request's own choice stands."""
        for part in ("among", "where", "text"):
            if getattr(self, part) is not None and getattr(options, part) is not None:
                raise UsageError(f"{part} is given both in the request and beside it")
        lists = ([*getattr(self, part), *getattr(options, part)] for part in NAME_LISTS)
        choices = zip(self[6:], options[6:], _EMPTY[6:], strict=True)
        chosen = (shared if own == unset else own for own, shared, unset in choices)
        return Request._make([self.concepts, *lists, *chosen])


_EMPTY = Request()


def check_text(text: object) -> None:
    """Of a text to find mentions in. Raises `UsageError` or `LimitError`."""
    if not isinstance(text, str):
        raise UsageError(f"a text must be a string, not a {type(text).__name__}")
    if len(text) > MAX_TEXT_LENGTH:
        raise LimitError(f"a text may be at most {MAX_TEXT_LENGTH:,} characters long, not {len(text):,}")


def _check_size(names: Any) -> None:
    if len(names) > MAX_REQUEST_CONCEPTS:
        raise LimitError(f"a request takes at most {MAX_REQUEST_CONCEPTS:,} names, not {len(names):,}")
    if max(map(len, names)) > MAX_NAME_LENGTH:
        raise LimitError(f"a name may be at most {MAX_NAME_LENGTH:,} characters long")


# The path of a table, a mapping from names, or a plain series.
Requests = (
    str | PathLike[str] | Mapping[str, Names | Request] | Iterable[Names | Request] | Sequence[PathLike[str]]
)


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
