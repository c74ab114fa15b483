"""Following a property path in Python, where no one store can be asked for the whole of it.

That is so if its steps are partly in files and partly in a store. It is also so if it repeats a step on an
endpoint: Virtuoso may send only some of the rows of such a path, but sends all those of one property.
"""

from collections.abc import Container, Iterator, Sequence
from functools import cache, reduce
from itertools import combinations
from operator import add, matmul
from typing import Any

import numpy as np

from wosr_kg.annotations.pairs import Column
from wosr_kg.annotations.paths import PropertyPath, along
from wosr_kg.store.dataset import Dataset, finds
from wosr_kg.store.protocol import Reader, Row

_REPEATS = ("*", "+", "?")


def must_be_followed(dataset: Dataset, path: PropertyPath) -> bool:
    if path.uses(*_REPEATS) and dataset.version is None:
        return True
    if len(dataset.readers) < 2 or not path.uses("/", *_REPEATS):
        return False
    steps = [along("annotations", PropertyPath(iri=iri)) for iri in path.properties]
    return all(any(finds(reader.select, step) for step in steps) for reader in dataset.readers)


def followed(dataset: Dataset, path: PropertyPath) -> Iterator[Row]:
    """Every pair that `path` links. Text is in quotes, so that it cannot pass for an IRI."""
    from scipy.sparse import csr_array

    nodes = Column()
    spans: dict[PropertyPath, list[slice]] = {}
    count = 0
    for step, pairs in _steps(dataset, path):
        nodes.extend([node for pair in pairs for node in pair])
        spans.setdefault(step, []).append(slice(count, count := count + len(pairs)))
    ends, names = nodes.array().reshape(-1, 2), list(nodes.numbers)

    def matrix(pairs: Any) -> Any:
        return csr_array((np.ones(len(pairs), np.bool_), pairs.T), (len(names), len(names)))

    @cache
    def links(path: PropertyPath) -> Any:
        found = [matrix(ends[span]) for span in spans.get(path, ())]
        if path.parts:
            found += [_combined(path.operator, list(map(links, parts))) for parts in _divisions(path, spans)]
        return reduce(add, found)

    if names:
        starts, targets = links(path).nonzero()
        yield from zip(*(map(names.__getitem__, own.tolist()) for own in (starts, targets)), strict=True)


def _divisions(path: PropertyPath, asked: Container[PropertyPath]) -> Iterator[Sequence[PropertyPath]]:
    """Its parts; and for a sequence whose stretches were asked for, each way to cut it in two."""
    yield path.parts
    if path.operator == "/" and path in asked:
        for cut in range(1, len(path.parts)):
            yield _sequence(path.parts[:cut]), _sequence(path.parts[cut:])


def _sequence(parts: tuple[PropertyPath, ...]) -> PropertyPath:
    return PropertyPath("/", parts) if parts[1:] else parts[0]


def _combined(operator: str, parts: list[Any]) -> Any:
    from scipy.sparse import eye_array

    if operator in ("|", "/"):
        return reduce(add if operator == "|" else matmul, parts)
    reached = newest = step = parts[0]
    if operator == "^":
        return step.T
    while operator != "?" and (newest := (newest @ step) > reached).nnz:
        reached = reached + newest
    return reached if operator == "+" else reached + eye_array(step.shape[0], dtype=np.bool_)


def _steps(dataset: Dataset, path: PropertyPath) -> Iterator[tuple[PropertyPath, list[Row]]]:
    """The pairs of each property in each store.

    An endpoint may label its blank nodes anew in every answer. It then has to follow, itself, each stretch
    of the path that could lead through one.
    """
    for place, reader in enumerate(dataset.readers):
        has_nameless = False
        for iri in path.properties:
            rows = list(reader.select(along("path-step", step := PropertyPath(iri=iri))))
            lasting = [row for row in rows if reader.version is not None or not row[3]]
            has_nameless |= len(lasting) < len(rows)
            yield (
                step,
                [
                    (_node(start, place), f"'{end}'" if quote else _node(end, place))
                    for start, end, quote, _ in lasting
                ],
            )
        if has_nameless:
            yield from ((stretch, _asked(reader, stretch)) for stretch in _stretches(path))


def _node(text: str, store: int) -> str:
    return f"{text}.{store}" if text.startswith("_:") else text


def _stretches(path: PropertyPath) -> Iterator[PropertyPath]:
    if path.operator == "/":
        cuts = combinations(range(len(path.parts) + 1), 2)
        yield from (_sequence(path.parts[start:end]) for start, end in cuts if end - start > 1)
    elif path.operator in _REPEATS:
        yield path
    for part in path.parts:
        yield from _stretches(part)


def _asked(reader: Reader, path: PropertyPath) -> list[Row]:
    rows = reader.select(along("annotations", path))
    return [quoted(row) for row in rows if not (row[0].startswith("_:") or row[1].startswith("_:"))]


def quoted(row: Row) -> Row:
    """A row of annotations.rq as a pair, with quotes around text so that it cannot pass for an IRI."""
    resource, concept, quote = row
    return (f"'{resource}'" if quote == "^" else resource), (f"'{concept}'" if quote == "'" else concept)
