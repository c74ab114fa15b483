"""Whole answers from a server that may cut them without saying so.

An answer is whole if the server has been seen to send a longer one. Any other is counted by the
server, and fetched in pages until that many different rows have come.
"""

import csv
import math
import re
from array import array
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import IO

from wosr_kg.errors import StoreChangedError, StoreError
from wosr_kg.store.protocol import Row
from wosr_kg.store.remote.client import Client, Parameters
from wosr_kg.store.rows import csv_rows
from wosr_kg.store.sparql import Query, Term, query

FIRST_ROWS = 50_000  # longer answers come as CSV, through a file
_LEAST_PROBE = 4096
_LONGEST_HASH_PREFIX = 8
_END_COLUMN = '("end" AS ?wosrEnd)'  # CSV has no closing bracket, so this marks each row as whole
_DISTINCT = re.compile(r"(?i)\bSELECT\s+DISTINCT\b[^{]*\{(?!\s*SELECT\b)")
_OWN_LIMIT = re.compile(r"(?i)\bLIMIT\s+(\d+)\s*$")
_VIRTUOSO_BLANK = "nodeID://"
# In CSV, Oxigraph leaves a comma in an IRI unquoted, and Virtuoso writes a blank node as if it were an IRI.
_CELL = "IF(isIRI(?x), STR(?x), ?x)"
_VIRTUOSO_CELL = f'IF(isBlank(?x), CONCAT("_:", SUBSTR(STR(?x), {len(_VIRTUOSO_BLANK) + 1})), ?x)'


@dataclass(frozen=True)
class QueryDataset:
    """How a request tells the server which graphs to read."""

    clauses: str = ""
    parameters: Parameters = ()
    filters_distinct: bool = False  # Comunica 5 ignores FROM in a DISTINCT that has only a triple pattern

    def applied(self, select: Query) -> str:
        body = _DISTINCT.sub(r"\g<0> FILTER (true)", select.body) if self.filters_distinct else select.body
        where = re.search(r"(?i)\bWHERE\s*\{|\{", body)
        start = where.start() if where else 0
        return f"{select.prologue}{body[:start]} {self.clauses} {body[start:]}"


AS_SERVED = QueryDataset()


@dataclass(frozen=True)
class _Selection:
    """The different rows of a query whose text has a hash with a given prefix."""

    query: Query
    variables: tuple[str, ...]
    dataset: QueryDataset
    prefix: str = ""

    @property
    def _distinct(self) -> str:
        if not (self.prefix or _OWN_LIMIT.search(self.query.body)):
            # Virtuoso ignores OFFSET on a DISTINCT of a DISTINCT.
            return re.sub(r"(?i)^\s*SELECT(\s+(DISTINCT|REDUCED)\b)?", "SELECT DISTINCT ", self.query.body)
        condition = ""
        if self.prefix:
            # Encoded, because Virtuoso's MD5 of other than ASCII depends on how the text was stored.
            cells = ', " ", '.join(f'ENCODE_FOR_URI(COALESCE(STR(?{name}), ""))' for name in self.variables)
            condition = f'FILTER (STRSTARTS(MD5(CONCAT({cells}, "")), "{self.prefix}"))'
        return f"SELECT DISTINCT {self._projection} WHERE {{ {{ {self.query.body} }} {condition} }}"

    @property
    def _projection(self) -> str:
        return " ".join(f"?{name}" for name in self.variables)

    def count(self) -> Query:
        return replace(self.query, body=f"SELECT (COUNT(*) AS ?wosrRows) WHERE {{ {{ {self._distinct} }} }}")

    def page(self, offset: int, limit: int, cell: str) -> Query:
        """The slice is inside, because Virtuoso ignores OFFSET on a query that only wraps another."""
        rows = f"{self._distinct} OFFSET {offset} LIMIT {limit}"
        cells = " ".join(f"({cell.replace('?x', f'?{name}')} AS ?wosr_{name})" for name in self.variables)
        return replace(self.query, body=f"SELECT {cells} {_END_COLUMN} WHERE {{ {{ {rows} }} }}")


class Pager:
    """Runs queries, and learns from them what the server is and where it cuts."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._longest = 1  # the most rows seen in one response; no server cuts at none
        self.row_cap: int | None = None

    def rows(self, select: Query, dataset: QueryDataset = AS_SERVED, patience: float = 1) -> Iterator[Row]:
        own_limit = _OWN_LIMIT.search(select.body[-100:])
        first = select if own_limit else replace(select, body=f"{select.body}\nLIMIT {FIRST_ROWS}")
        variables, rows = self._json(first, dataset, patience)
        if (own_limit and len(rows) == int(own_limit[1])) or self._is_uncut(len(rows)):
            return iter(rows)
        return self._counted(_Selection(select, variables, dataset), len(set(rows)))

    def probe(self, rows: int) -> None:
        """Ask for at least `rows` rows of nothing, to see whether the server sends them all."""
        side = [[Term(str(number))] for number in range(math.isqrt(rows - 1) + 1)]
        received = sum(1 for _ in self._csv(str(query("store/probe-rows").bind(a=side, b=side)), (), 1))
        self._longest = max(self._longest, received)
        if 0 < received < len(side) ** 2:
            self.row_cap = received

    def _is_uncut(self, rows: int) -> bool:
        if rows >= FIRST_ROWS:
            return False
        if rows >= self._longest and self.row_cap is None:
            self.probe(min(max(_LEAST_PROBE, 4 * rows), FIRST_ROWS + 1))
        return rows < self._longest and rows != self.row_cap

    def _json(
        self, select: Query, dataset: QueryDataset, patience: float = 1
    ) -> tuple[tuple[str, ...], list[Row]]:
        answer = self._client.select(dataset.applied(select), dataset.parameters, patience)
        try:
            variables, bindings = tuple(answer["head"]["vars"]), answer["results"]["bindings"]
            rows = [tuple([_text(row.get(name)) for name in variables]) for row in bindings]
            if not all(re.fullmatch(r"\w+", name) for name in variables):
                raise ValueError
        except (ValueError, LookupError, TypeError, AttributeError):
            raise StoreError(f"{self._client.name} sent malformed results") from None
        self._longest = max(self._longest, len(rows))
        return variables, rows

    def _count(self, selection: _Selection) -> int:
        rows = self._json(selection.count(), selection.dataset)[1]
        if len(rows) != 1 or not "".join(rows[0]).isdecimal():
            raise StoreError(f"{self._client.name} could not count the rows of an answer")
        return int(rows[0][0])

    def _counted(self, selection: _Selection, seen: int) -> Iterator[Row]:
        if (total := self._count(selection)) < seen:
            raise self._changed()
        hashes = array("q")
        pages = 0
        while len(hashes) < total:
            before = len(hashes)
            for row in self._page(selection, before, total - before + 1):
                hashes.append(hash(row))
                yield row
            pages += 1
            if len(hashes) == before:
                break
            if pages == 2 and self.row_cap is None:
                self.probe(before + 1)
        if len(hashes) == total and pages <= 1:
            return
        if len(hashes) != total or not _all_differ(hashes):
            # Unordered pages may overlap, and then some rows never come.
            self._check_still(selection, total)
            if sum((yield from self._split(selection, total))) != total:
                raise self._changed()
        self._check_still(selection, total)

    def _split(self, selection: _Selection, total: int) -> Generator[Row, None, list[int]]:
        """Fetch parts that are small enough for one response each, and return their sizes."""
        if len(selection.prefix) == _LONGEST_HASH_PREFIX:
            raise StoreError(f"{self._client.name} keeps sending partial answers, even of {total:,} rows")
        sizes = []
        for digit in "0123456789abcdef":
            part = replace(selection, prefix=selection.prefix + digit)
            size = self._count(part)
            received = 0
            if 0 < size <= (self.row_cap or size):
                for row in self._page(part, 0, size + 1):
                    received += 1
                    yield row
            if received > size:
                raise self._changed()
            sizes += [size] if received == size else (yield from self._split(part, size))
        return sizes

    def _page(self, selection: _Selection, offset: int, limit: int) -> Iterator[Row]:
        cell = _VIRTUOSO_CELL if self._client.software == "virtuoso" else _CELL
        text = selection.dataset.applied(selection.page(offset, limit, cell))
        return self._csv(text, selection.dataset.parameters, len(selection.variables))

    def _csv(self, text: str, parameters: Parameters, width: int) -> Iterator[Row]:
        with self._client.select_csv(text, parameters) as body:
            yield from self._marked_rows(body, width)

    def _marked_rows(self, body: IO[bytes], width: int) -> Iterator[Row]:
        with suppress(csv.Error, UnicodeError):
            if b"wosrEnd" in body.readline(1 << 16):
                for row in csv_rows(body):
                    if row[width:] != ("end",):
                        break
                    yield row[:width]
                else:
                    return
        raise self._client.not_results(body)

    def _check_still(self, selection: _Selection, total: int) -> None:
        if self._count(selection) != total:
            raise self._changed()

    def _changed(self) -> StoreChangedError:
        return StoreChangedError(f"{self._client.name} changed while an answer was being read in pages")


def _all_differ(hashes: "array[int]") -> bool:
    import numpy as np

    return bool(np.diff(np.sort(hashes)).all())


def _text(term: dict[str, str] | None) -> str:
    if term is None:
        return ""
    return (
        "_:" + term["value"].removeprefix(_VIRTUOSO_BLANK) if term["type"] == "bnode" else str(term["value"])
    )
