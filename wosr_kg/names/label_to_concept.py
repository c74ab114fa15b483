"""Where a label, or any other name, becomes the one concept that it stands for, or is refused."""

import re

from wosr_kg.errors import AmbiguousConceptError, UnknownConceptError
from wosr_kg.names.lexicon import Lexicon
from wosr_kg.names.lookup import Lookup, Related
from wosr_kg.records import Notice

_MOST_LISTED = 10


def concept_named(
    name: str, lookup: Lookup, kind: str = "concept", *, exact: bool = False, related: Related | None = None
) -> tuple[int, list[Notice]]:
    """By IRI or CURIE, preferred label, local name, synonym, then notation.

    Failing those, and unless it must be `exact`, it is the concept that the look-up is sure of, with a
    notice. `kind` is what an error calls it. Raises `UnknownConceptError` or `AmbiguousConceptError`.
    """
    lexicon = lookup.lexicon
    members = lexicon.matches(name, lookup.prefixes)
    if len(members) > 1:
        raise _ambiguous(name, members, lexicon)
    if members:
        return _standing_for(name, members[0], lexicon)
    parts = re.split("[,;]", name)
    if len(parts) > 1 and all(lexicon.matches(part, lookup.prefixes) for part in parts):
        hint = "that is several, so give them apart, or in a table put | between them"
        raise UnknownConceptError(f"unknown {kind} {name!r}; {hint}", name, [part.strip() for part in parts])
    guess = None if exact else lookup.replacement(name, related)
    if guess is None:
        nearest = list(dict.fromkeys(lexicon.labels[each.concept] for each in lookup.nearest(name, related)))
        hint = f"; nearest: {', '.join(nearest)}" if nearest else ""
        raise UnknownConceptError(f"unknown {kind} {name!r}{hint}", name, nearest)
    reason = guess.reason or f"like the name {guess.name!r}, with the score {guess.score:.2f}"
    message = (
        f"{name!r} is not in the ontology, so {lexicon.labels[guess.concept]!r} was taken for it: {reason}"
    )
    return guess.concept, [Notice("substituted", message, 1, (f"{name} → {lexicon.iris[guess.concept]}",))]


def _standing_for(name: str, member: int, lexicon: Lexicon) -> tuple[int, list[Notice]]:
    concept = lexicon.member_concept.data[member]
    if concept < 0:
        raise UnknownConceptError(f"{name!r} is deprecated, and has no single replacement", name)
    if not lexicon.member_retired.data[member]:
        return concept, []
    case = f"{name} → {lexicon.iris[concept]}"
    return concept, Notice.about("deprecated-concept", "a deprecated concept was replaced", [case])


def _ambiguous(name: str, members: list[int], lexicon: Lexicon) -> AmbiguousConceptError:
    """Each is shown with its notations, which in a taxonomy are its id and its path."""
    iris = lexicon.members.take(members := sorted(members))
    codes = [", ".join(lexicon.codes(member)) for member in members[:_MOST_LISTED]]
    listed = ", ".join(f"{iri} ({own})" if own else iri for iri, own in zip(iris, codes, strict=False))
    more = f" and {len(iris) - _MOST_LISTED} more" if len(iris) > _MOST_LISTED else ""
    how = "IRI or by what follows it in brackets" if any(codes) else "IRI"
    return AmbiguousConceptError(
        f"{name!r} names {len(iris)} of these; choose one by {how}: {listed}{more}", name, iris
    )
