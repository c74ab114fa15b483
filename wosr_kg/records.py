"""The records that the library takes and returns."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from heapq import nsmallest
from numbers import Integral, Real
from os import PathLike
from typing import Any, Literal, NamedTuple, TypedDict, overload

from wosr_kg.errors import LimitError, UsageError, WosrError

DEFAULT_TOP = 10
MAX_REQUEST_CONCEPTS = 1000
MAX_NAME_LENGTH = 4000

Names = str | Iterable[str]
Top = int | Literal["all", "default"] | None


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def listed(names: Names | None) -> list[str]:
    """One name or many, as plain texts. An rdflib term is text already, and an owlready2 class has an IRI."""
    if names is None:
        return []
    several = (names,) if isinstance(names, str) else names
    return [name if type(name) is str else str(getattr(name, "iri", name)) for name in several]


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


class Request(NamedTuple):
    """What to look for. Every concept may be given by IRI, CURIE, label, local name or synonym."""

    concepts: Sequence[str] = ()
    like: Sequence[str] = ()  # resources whose concepts are added; they are not hits themselves
    type: Sequence[str] = ()  # a hit is of one of these classes, or of one below
    require: Sequence[str] = ()  # a hit is annotated at or below each of these
    without: Sequence[str] = ()  # and at or below none of these
    absent: Sequence[str] = ()  # known not to hold: evidence for the likelihood score

    @classmethod
    def of(
        cls, concepts: "Names | Request", more: Mapping[str, Any] | None = None, *, complete: bool = True
    ) -> "Request":
        """A checked request, with `more` names added to its parts.

        Raises `UsageError` if it is empty but should be `complete`, and `LimitError` if it is too large.
        """
        request = cls(*map(listed, concepts)) if isinstance(concepts, Request) else cls(listed(concepts))
        if more:
            request = request._replace(
                **{part: [*getattr(request, part), *listed(more[part])] for part in more}
            )
        for names in filter(None, request):
            if len(names) > MAX_REQUEST_CONCEPTS:
                raise LimitError(
                    f"a request takes at most {MAX_REQUEST_CONCEPTS:,} names, not {len(names):,}"
                )
            if max(map(len, names)) > MAX_NAME_LENGTH:
                raise LimitError(f"a name may be at most {MAX_NAME_LENGTH:,} characters long")
        if complete and not request.concepts and not request.like:
            raise UsageError("a request needs at least one concept, or a resource to be like")
        return request


# The path of a table, a mapping from names, or a plain series.
Requests = str | PathLike[str] | Mapping[str, Names | Request] | Iterable[Names | Request]


class SearchOptions(TypedDict, total=False):
    """The keywords of a search: its cut, its scoring, and the other parts of a `Request`."""

    top: Top
    threshold: float | None
    score: str | None
    measure: str | None
    divisor: str | None
    like: Names
    type: Names
    require: Names
    without: Names
    absent: Names


class Cut(NamedTuple):
    """Where an answer ends: after `top` hits, and above `threshold`."""

    top: int | None
    threshold: float

    @classmethod
    def of(cls, top: Top = "default", threshold: float | None = None) -> "Cut":
        """Ten hits by default, or all of them when there is a threshold."""
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) < math.inf):
            raise UsageError(f"the threshold must be 0 or more, not {threshold!r}")
        if top == "default":
            top = DEFAULT_TOP if threshold is None else None
        if top is None or top == "all":
            return cls(None, float(threshold or 0))
        if not (type(top) is int or isinstance(top, Integral)) or top < 1:
            raise UsageError(f"top must be 1 or more, or 'all', not {top!r}")
        return cls(int(top), float(threshold or 0))


@dataclass(frozen=True)
class Match:
    """A request concept and the annotation that it was paired with, as IRIs. None if it is unpaired.

    Under the likelihood score `similarity` is the concept's evidence, which is negative for an absent one.
    """

    requested: str
    matched: str | None
    lub: str | None
    similarity: float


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
        return plain | {"matches": [vars(match).copy() for match in self.matches]} if matches else plain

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
        return Results, (self.hits, self.request, self.weights, self.scoring, self.as_of, self.notices, label)

    def to_dict(self, *, matches: bool = True) -> dict[str, Any]:
        """The answer as JSON gives it."""
        hits = [hit.to_dict(matches=matches) for hit in self.hits]
        paired = (
            match[end] for hit in hits for match in hit.get("matches", ()) for end in ("matched", "lub")
        )
        return {
            "request": list(self.request),
            "results": hits,
            "labels": {iri: self.label(iri) for iri in dict.fromkeys([*self.request, *paired]) if iri},
            "weights": self.weights,
            "scoring": self.scoring,
            "as_of": self.as_of,
            "notices": [asdict(notice) for notice in self.notices],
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
