"""Names as callers pass them: one, a list, a Series or a frame. No other kind is taken for a list."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from numbers import Integral, Real
from typing import Any, ParamSpec, TypeVar

from wosr_kg.errors import UsageError
from wosr_kg.lazy import is_a

Names = str | Iterable[str]
Importance = Mapping[str, float]  # by the name of a concept
P = ParamSpec("P")
T = TypeVar("T")


class KeywordError(UsageError, TypeError):
    """A keyword that the call does not have."""


def checking_keywords(call: Callable[P, T]) -> Callable[P, T]:
    """Refuse a misspelt keyword with the right ones. Options often come from a caller's own settings."""
    code = call.__code__
    known = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]

    @wraps(call)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> T:
        for name in keywords:
            if name not in known:
                raise KeywordError(
                    f"unknown option {name!r}; choose from {', '.join(known[code.co_argcount :])}"
                )
        return call(*arguments, **keywords)

    return checked


def is_frame(value: object) -> bool:
    return is_a(value, "pandas.DataFrame", "polars.DataFrame", "polars.LazyFrame", "pyarrow.Table")


def listed(names: Names | None, role: str = "names") -> list[str]:
    """One name or many, as plain texts. Raises `UsageError`, which says what `role` they were for."""
    if names is None:
        return []
    if type(names) is not list:
        if isinstance(names, str) or hasattr(names, "iri") or not isinstance(names, Iterable):
            return [_name(names, role)]
        if isinstance(names, Mapping | bytes | bytearray) or is_frame(names):
            raise UsageError(f"{role} must be one name or a list of names, not a {type(names).__name__}")
    return [name if type(name) is str else _name(name, role) for name in names]


def _name(value: Any, role: str) -> str:
    """An rdflib term is text already, an owlready2 class has an IRI, and a table's ids may be numbers."""
    if isinstance(value, str | Integral) and not isinstance(value, bool):
        return str(value)
    text = value.value if type(value).__name__ == "NamedNode" else getattr(value, "iri", None)
    if not isinstance(text, str):
        raise UsageError(f"{role} must be text, not {repr(value)[:80]}")
    return text


def requested_concepts(concepts: Any) -> list[str] | dict[str, float]:
    """The concepts of one request; each with its importance, if they came with numbers."""
    if type(concepts) is list:
        return listed(concepts, "concepts")
    if is_frame(concepts):
        return _in_frame(concepts)
    if isinstance(concepts, Mapping) or (is_a(concepts, "pandas.Series") and _is_numbers_by_name(concepts)):
        return _with_importance(concepts.items())
    return listed(concepts, "concepts")


def _is_numbers_by_name(series: Any) -> bool:
    return series.dtype.kind in "iuf" and series.index.dtype.kind == "O"


def _in_frame(frame: Any) -> list[str] | dict[str, float]:
    columns = {str(title).strip().lower(): title for title in frame.columns}
    if "request" in columns and len(set(frame[columns["request"]])) > 1:
        raise UsageError("this frame holds several requests; answer them with match")
    if "concept" not in columns or columns.keys() - {"request", "concept", "importance"}:
        raise UsageError(
            "a frame that is one request has the column concept, and may have importance; "
            f"this one has {', '.join(columns) or 'none'}"
        )
    names = frame[columns["concept"]]
    if "importance" not in columns:
        return listed(names, "concepts")
    return _with_importance(zip(names, frame[columns["importance"]], strict=True))


def _with_importance(pairs: Iterable[tuple[object, object]]) -> dict[str, float]:
    importance: dict[str, float] = {}
    for key, value in pairs:
        name = _name(key, "concepts")
        add_importance(importance, name, name, value)
    return importance


def add_importance(importance: dict[Any, float], key: object, name: str, value: object) -> None:
    """Raises `UsageError` unless `value` is positive and finite, and agrees with any that `key` has."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        hint = "; to answer several requests, use match" if isinstance(value, Iterable) else ""
        raise UsageError(
            f"the importance of {name!r} must be a positive, finite number, not {repr(value)[:80]}{hint}"
        )
    if (earlier := importance.setdefault(key, float(value))) != float(value):
        raise UsageError(f"{name!r} is given both the importance {earlier:g} and {float(value):g}")


def resource_set(among: Any) -> frozenset[str] | None:
    """The resources of `among`. A frozenset is kept as it is, so that an index knows it again at once."""
    if among is None or type(among) is frozenset:
        return among
    if is_frame(among):
        titles = [title for title in among.columns if str(title).strip().lower() == "resource"]
        if not titles:
            raise UsageError("a frame that is given as among needs the column resource")
        among = among[titles[0]]
    return frozenset(listed(among, "the resources of among"))
