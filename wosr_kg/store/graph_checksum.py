"""A checksum of a graph's content, whatever its order. Compare only checksums from the same store."""

from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

import numpy as np
import pyoxigraph
from pyoxigraph import QuerySolutions, RdfFormat

from wosr_kg.errors import StoreError
from wosr_kg.store.checksums import digit_hashes
from wosr_kg.store.protocol import Row, Select
from wosr_kg.store.sparql import Query, Term, about, query

_INNER_SELECT = "SELECT ?s ?o ?hash WHERE { ?s ?o ?hash }"
_DIGITS = 9
# Escapes, blank nodes, triple terms, directions and datatypes: a store may not give these back as written.
_NOT_VERBATIM = (b"\\", b"_:", b"<<(", b"--ltr", b"--rtl", b'"^^')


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


def checksum_of_quads(blocks: Iterable[bytes], graph: str) -> Checksum:
    """What `stored_checksum` gives in Oxigraph, but much sooner, from the N-Quads of one graph."""
    ending, identities, hashes = f" <{graph}> .".encode(), array("q"), array("q")
    others = pyoxigraph.Store()
    for block in blocks:
        lines = block.split(ending + b"\n")[:-1]
        for mark in filter(block.__contains__, _NOT_VERBATIM):
            marked = b"".join([line + ending + b"\n" for line in lines if mark in line])
            others.extend(pyoxigraph.parse(marked, RdfFormat.N_QUADS, lenient=True))
            lines = [line for line in lines if mark not in line]
        hashes.extend(digit_hashes([line + b" ." for line in lines], _DIGITS))
        identities.extend(map(hash, lines))

    def select(asked: Query) -> Iterator[Row]:
        solutions = cast(QuerySolutions, others.query(str(asked)))
        return iter([tuple(cell.value for cell in row) for row in solutions])

    rest = stored_checksum(select, graph)
    first = np.unique(identities, return_index=True)[1]  # a line that is repeated is stored once
    return Checksum(rest.triples + len(first), rest.total + int(np.asarray(hashes)[first].sum()))
