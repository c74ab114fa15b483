"""Following links between things."""

from collections.abc import Container, Hashable, Iterable, Mapping
from typing import TypeVar

K = TypeVar("K", bound=Hashable)


def closure(links: Mapping[K, Iterable[K]], start: Iterable[K]) -> set[K]:
    """`start`, and everything that links lead to from there."""
    found = set(start)
    pending = list(found)
    while pending:
        for target in links.get(pending.pop(), ()):
            if target not in found:
                found.add(target)
                pending.append(target)
    return found


def ends(links: Mapping[K, Iterable[K]], start: K, passing: Container[K]) -> set[K]:
    """Where links lead from `start`, leaving out what they only pass through."""
    return {end for end in closure(links, [start]) if end not in passing}
