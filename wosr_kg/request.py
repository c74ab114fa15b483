"""A request as its user states it, and the limits on one."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from os import PathLike
from typing import Any, Literal, NamedTuple

from wosr_kg.arguments import Importance, Names, listed, requested_concepts, resource_set
from wosr_kg.errors import LimitError, UsageError

DEFAULT_TOP = 10
MAX_REQUEST_CONCEPTS = 1000
MAX_NAME_LENGTH = 4000
MAX_TEXT_LENGTH = 50_000

# The parts of a request, beside its concepts, that are lists of names.
NAME_LISTS = ("like", "type", "require", "without", "absent")

Top = int | Literal["all", "default"] | None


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
