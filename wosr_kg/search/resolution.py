"""From a request in the user's words to one in concepts. Live search and the index both do it here."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

from wosr_kg.arguments import add_importance
from wosr_kg.errors import LimitError, UnknownConceptError, UsageError
from wosr_kg.records import Mention, Notice
from wosr_kg.request import MAX_REQUEST_CONCEPTS, Cut, Request
from wosr_kg.scoring.scores import Scoring
from wosr_kg.search.text_request import TextRequest
from wosr_kg.settings import Settings

# How a concept, a class or a resource is known: an index numbers them, and live search uses their IRIs.
Key = TypeVar("Key", bound=Hashable)

_IMPORTANCE = re.compile(r"(.*\S)\s*\^\s*([+-]?(?:[\d.]+(?:e[+-]?\d+)?|inf(?:inity)?|nan))\s*", re.I | re.S)


class Naming(Protocol[Key]):
    """What the names in a request stand for."""

    def is_concept(self, name: str) -> bool:
        """Whether a concept has exactly this name."""

    def concepts(self, names: Iterable[str], notices: list[Notice]) -> list[Key]:
        """One for each name. Raises `ConceptError`. A name that is replaced adds to `notices`."""

    def types(self, names: Iterable[str]) -> list[Key]:
        """One for each name of a class of resources. Raises `ConceptError`."""

    def resource(self, name: str) -> Key:
        """Raises `UnknownResourceError`."""

    def resources(self, names: frozenset[str]) -> tuple[frozenset[Key], Sequence[str]]:
        """The annotated resources with these names, and the names that stand for none or for several."""

    def annotations(self, resource: Key) -> Sequence[Key]:
        """Its concepts, in the order of their IRIs."""


class Filters(NamedTuple, Generic[Key]):
    """What a hit must be, whatever its score."""

    types: tuple[Key, ...] = ()
    require: tuple[Key, ...] = ()
    without: tuple[Key, ...] = ()
    among: frozenset[Key] | None = None


class ResolvedRequest(NamedTuple, Generic[Key]):
    concepts: Sequence[Key]  # distinct, in the order in which they were asked
    scoring: Scoring
    cut: Cut
    notices: Sequence[Notice] = ()
    filters: Filters[Key] | None = None
    left_out: Sequence[Key] = ()  # the resources that the request was made from
    absent: Sequence[Key] = ()  # distinct concepts that are known not to hold
    stated_importance: Mapping[Key, float] | None = None  # None if every concept counts alike
    where: str | None = None  # a pattern that is still to be applied: see where.py
    mentions: Sequence[Mention] = ()  # in its text

    def importance(self, concepts: Iterable[Key]) -> list[float] | None:
        """Of each of `concepts`, or None if all count alike."""
        stated = self.stated_importance
        return [stated.get(concept, 1.0) for concept in concepts] if stated else None

    def extended(self, concepts: Sequence[Key], left_out: Sequence[Key]) -> Self:
        """With the concepts of the resources `left_out`, but for those that are known not to hold."""
        added = [concept for concept in concepts if concept not in self.absent] or concepts
        return self._replace(
            concepts=list(dict.fromkeys([*self.concepts, *added])), left_out=[*self.left_out, *left_out]
        )

    def narrowed(self, among: frozenset[Key] | None) -> Self:
        """With only those of its resources that are also `among` these."""
        if among is None:
            return self
        filters = self.filters or Filters()
        both = among if filters.among is None else among & filters.among
        return self._replace(filters=filters._replace(among=both))


def resolve(
    request: Request, naming: Naming[Key], settings: Settings, mentions: Sequence[Mention] = ()
) -> ResolvedRequest[Key]:
    """`request` must be a checked one, and `mentions` those in its text.

    Raises `UsageError`, `ConceptError` or `UnknownResourceError`.
    """
    scoring = settings.scoring(request.score, request.measure, request.divisor)
    notices: list[Notice] = []
    try:
        concepts, importance = _concepts(request.concepts, naming, notices)
    except UnknownConceptError as error:
        if limits := [f"--{name}" for name in ("root", "scheme", "language") if getattr(settings, name)]:
            error.args = (f"{error}; only the names within {' and '.join(limits)} count",)
        raise
    if importance:
        scoring.require("importance")
    absent = _absent(request.absent, concepts, scoring, naming, notices) if request.absent else ()
    filters = None
    if request.type or request.require or request.without or request.among is not None:
        filters = _filters(request, naming, notices)
    resolved = ResolvedRequest(
        concepts, scoring, request.cut, notices, filters, (), absent, importance, request.where
    )
    if request.text:
        resolved = _with_text(resolved, mentions, naming, is_all=not (concepts or request.like))
    for model in map(naming.resource, request.like):
        resolved = resolved.extended(naming.annotations(model), [model])
    return resolved


def _with_text(
    resolved: ResolvedRequest[Key], mentions: Sequence[Mention], naming: Naming[Key], *, is_all: bool
) -> ResolvedRequest[Key]:
    """Where the text contradicts a concept that was given by name, the name stands."""
    text = TextRequest.of(mentions)
    asked = [concept for concept in naming.concepts(text.asked, []) if concept not in resolved.absent]
    if is_all and not asked:
        raise text.refusal()
    concepts = list(dict.fromkeys([*resolved.concepts, *asked]))
    if len(concepts) > MAX_REQUEST_CONCEPTS:
        raise LimitError(f"a request takes at most {MAX_REQUEST_CONCEPTS:,} concepts; the text has more")
    denied = naming.concepts(text.absent, []) if resolved.scoring.takes("absent") else []
    absent = list(
        dict.fromkeys([*resolved.absent, *(concept for concept in denied if concept not in concepts)])
    )
    notices = [*resolved.notices, text.notice]
    return resolved._replace(concepts=concepts, absent=absent, notices=notices, mentions=mentions)


def _concepts(
    asked: Sequence[str] | Mapping[str, float], naming: Naming[Key], notices: list[Notice]
) -> tuple[list[Key], dict[Key, float] | None]:
    if not isinstance(asked, Mapping) and "^" not in "".join(asked):
        return list(dict.fromkeys(naming.concepts(asked, notices))), None
    stated = list(asked.items()) if isinstance(asked, Mapping) else [_split(name, naming) for name in asked]
    concepts = naming.concepts([name for name, _ in stated], notices)
    importance: dict[Key, float] = {}
    for concept, (name, value) in zip(concepts, stated, strict=True):
        if value is not None:
            add_importance(importance, concept, name, value)
    return list(dict.fromkeys(concepts)), importance if set(importance.values()) - {1.0} else None


def _split(text: str, naming: Naming[Key]) -> tuple[str, float | None]:
    """`Cotton^2` is Cotton with the importance 2, unless a concept has that very name."""
    if not (found := _IMPORTANCE.fullmatch(text)) or naming.is_concept(text):
        return text, None
    try:
        return found[1], float(found[2])
    except ValueError:
        raise UsageError(f"the importance of {found[1]!r} must be a number, not {found[2]!r}") from None


def _absent(
    names: Iterable[str], asked: Sequence[Key], scoring: Scoring, naming: Naming[Key], notices: list[Notice]
) -> list[Key]:
    scoring.require("absent")
    absent = dict(zip(naming.concepts(names, notices), names, strict=True))
    if both := [absent[concept] for concept in asked if concept in absent]:
        raise UsageError(f"{both[0]!r} is both asked for and absent")
    return list(absent)


def _filters(request: Request, naming: Naming[Key], notices: list[Notice]) -> Filters[Key]:
    among = None
    if request.among is not None:
        among, unknown = naming.resources(frozenset(request.among))
        message = "names in among that stand for no annotated resource, or for several, were left out"
        notices += Notice.about("unknown-resource", message, unknown)
    require, without = (tuple(naming.concepts(part, notices)) for part in (request.require, request.without))
    return Filters(tuple(naming.types(request.type)), require, without, among)
