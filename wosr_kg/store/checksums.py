"""Checksums that a store works out by itself, so that a change shows without reading the rows again."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import md5
from itertools import chain
from urllib.parse import quote

from wosr_kg.store import sparql
from wosr_kg.store.protocol import Reader, Row
from wosr_kg.store.sparql import Query, Term, query

# The number of rows and a sum over them, as "COUNT:SUM", by the name of a query. One without rows is absent.
Sums = dict[str, str]

_DIGITS = 10


def hashed(asked: Query, *, predictable: bool = False) -> Query:
    """A query for the checksum of the rows of `asked`, which must end its projection with WHERE.

    Stores hash text that is not ASCII differently, so a `predictable` checksum encodes it first.
    """
    cells = [f'COALESCE(STR({name}), "")' for name in asked.variables]
    row = ', " ", '.join(f"ENCODE_FOR_URI({cell})" if predictable else cell for cell in cells)
    slots = {"STR(?row)": Term(f"CONCAT({row})"), "SELECT ?row WHERE { ?row a owl:Class }": Term(asked.body)}
    outer = query("freshness/checksum").bind(slots)
    return Query(sparql.prologue_of([outer, asked]), outer.body)


def predicted(name: str, rows: Iterable[Row]) -> Sums:
    """What a store gives for the predictable checksum of a query with these rows."""
    texts = (" ".join(quote(cell, safe="") for cell in row).encode() for row in rows)
    values = digit_hashes(texts, _DIGITS)
    return {name: f"{len(values)}:{sum(values)}"} if values else {}


def digit_hashes(texts: Iterable[bytes], digits: int) -> list[int]:
    """A hash that SPARQL can add up: 1, and then the first decimal digits of an MD5."""
    digests = " 1".join(["", *[md5(text, usedforsecurity=False).hexdigest() for text in texts]])
    return [int(each[: digits + 1]) for each in digests.encode().translate(None, b"abcdef").split()]


def counted(asked: Query) -> Query:
    """A query for only the number of rows of `asked`."""
    return Query(
        asked.prologue, f"SELECT (COUNT(*) AS ?count) (COUNT(*) AS ?sum) WHERE {{ {{ {asked.body} }} }}"
    )


def sums_of(reader: Reader, parts: Mapping[str, Query], at_once: int = 1) -> Sums | None:
    """Run queries that each give a ?count and a ?sum. None if the store fails to add up.

    They are shared among `at_once` requests, which run side by side. Virtuoso gets a request for each:
    a union of such queries can bring down the server (seen with 7.2.5).
    """

    def ask(names: Sequence[str]) -> list[Row]:
        branches = (f"{{ {{ {parts[name].body} }} BIND({sparql.string(name)} AS ?part) }}" for name in names)
        body = f"SELECT ?part ?count (STR(?sum) AS ?total) WHERE {{ {' UNION '.join(branches)} }}"
        return [
            row for row in reader.select(Query(sparql.prologue_of(parts.values()), body)) if row[1] != "0"
        ]

    requests = len(parts) if reader.software == "virtuoso" else min(at_once, len(parts))
    groups = [list(parts)[first::requests] for first in range(requests)]
    with ThreadPoolExecutor(at_once) as pool:
        rows = list(chain.from_iterable((pool.map if at_once > 1 else map)(ask, groups)))
    return {name: f"{count}:{total}" for name, count, total in rows} if all(map(all, rows)) else None
