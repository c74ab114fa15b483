"""Every error that the library raises on purpose. Each message names its cause."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


class WosrError(Exception):
    """The base of all errors below."""


class UsageError(WosrError):
    """An option or argument that cannot be right, whatever the data."""


class SourceError(WosrError):
    """A file is missing or malformed, or a source lacks what the job needs."""


class LimitError(WosrError):
    """An input is past a documented limit."""


class OutputError(WosrError):
    """A result could not be written. What was there before is unchanged."""


class StoreError(WosrError):
    """A store could not be reached, refused a request, or gave a partial answer."""


class StoreChangedError(StoreError):
    """A store was written to during a read, so the read must start again."""


class ConceptError(WosrError):
    """A name stands for no concept, or for several."""

    def __init__(self, message: str, name: str = "", suggestions: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.name = name
        self.suggestions = tuple(suggestions)


class UnknownConceptError(ConceptError):
    """No concept has this name. `suggestions` holds the nearest labels."""


class AmbiguousConceptError(ConceptError):
    """Several concepts have this name. `suggestions` holds their IRIs."""


class UnknownResourceError(WosrError):
    """No annotated resource has this name."""


class AmbiguousResourceError(UnknownResourceError):
    """Several resources have this name."""


class NoticeWarning(UserWarning):
    """A notice from a call whose result has no place for one, such as a matrix or a frame."""


def choose(kind: str, name: str, choices: Mapping[str, T]) -> T:
    """Look `name` up, or refuse it with the valid choices."""
    if name not in choices:
        raise UsageError(f"unknown {kind} {name!r}; choose from {', '.join(choices)}")
    return choices[name]


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an optional feature, so that a missing one says how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise WosrError(
            f"this needs the {extra!r} extra ({error.name} is missing): "
            f'run pip install ".[{extra}]" in the wosr-kg checkout'
        ) from error
