"""Grouping things, and following links between them."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator, Mapping
from itertools import islice
from typing import TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


def batched(items: Iterable[V], size: int) -> Iterator[list[V]]:
    """As `itertools.batched`, which Python 3.11 lacks."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def grouped(pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)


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
