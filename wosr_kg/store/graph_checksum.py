"""A checksum of a graph's content, whatever its order. Compare only checksums from the same store."""

from array import array
from collections.abc import Iterator, Sequence
from hashlib import md5
from typing import NamedTuple, cast

import numpy as np
import pyoxigraph
from pyoxigraph import Quad, QuerySolutions, RdfFormat

from wosr_kg.errors import StoreError
from wosr_kg.store.protocol import Row, Select
from wosr_kg.store.sparql import Query, Term, about, query

_INNER_SELECT = "SELECT ?s ?o ?hash WHERE { ?s ?o ?hash }"
_DIGITS = 9
# Escapes, blank nodes, triple terms, directions and datatypes: a store may not give these back as written.
_NOT_VERBATIM = (b"\\", b"_:", b"<<(", b"--ltr .", b"--rtl .", b'"^^')


class Checksum(NamedTuple):
    triples: int
    total: int

    def __str__(self) -> str:
        return f"{self.triples}:{self.total}"


def stored_checksum(select: Select, graph: str) -> Checksum:
    """The store works it out, so nothing but the sum is sent."""
    hashed = {_INNER_SELECT: Term(query("store/hashed-triples").bind(about(graph)).body)}

    def numbers(name: str) -> list[int]:
        row = next(select(query(f"store/{name}").bind(hashed)), ("0",))
        if row[0] == "0":
            return [0, 0, 0]
        if not all(map(str.isdecimal, row)):
            raise StoreError(f"the store could not work out a checksum of <{graph}>")
        return list(map(int, row))

    triples, total, blank = numbers("graph-checksum")
    return Checksum(triples, total + (numbers("blank-checksum")[0] if blank else 0))


class RunningChecksum:
    """What `stored_checksum` will be in Oxigraph, found in a fraction of the time as the quads go in."""

    def __init__(self, graph: str) -> None:
        self._graph = graph
        self._lines, self._hashes = array("q"), array("q")
        self._others = pyoxigraph.Store()

    def add(self, quads: Sequence[Quad]) -> None:
        text = cast(bytes, pyoxigraph.serialize(quads, format=RdfFormat.N_QUADS))
        lines = text.replace(f" <{self._graph}> .\n".encode(), b" .\n").split(b"\n")[:-1]
        marks = [mark for mark in _NOT_VERBATIM if mark in text]
        if others := {number for mark in marks for number, line in enumerate(lines) if mark in line}:
            self._others.extend([quads[number] for number in others])
            lines = [line for number, line in enumerate(lines) if number not in others]
        digests = " 1".join(["", *[md5(line, usedforsecurity=False).hexdigest() for line in lines]])
        numbers = digests.encode().translate(None, b"abcdef").split()
        self._hashes.extend([int(number[: _DIGITS + 1]) for number in numbers])
        self._lines.extend(map(hash, lines))

    def result(self) -> Checksum:
        def select(asked: Query) -> Iterator[Row]:
            solutions = cast(QuerySolutions, self._others.query(str(asked)))
            return iter([tuple(cell.value for cell in row) for row in solutions])

        others = stored_checksum(select, self._graph)
        first = np.unique(self._lines, return_index=True)[1]  # a line that is repeated is stored once
        total = int(np.asarray(self._hashes)[first].sum())
        return Checksum(others.triples + len(first), others.total + total)
