"""Answers as rows: for programs, and aligned for people."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import NamedTuple

from wosr_kg.records import Match, Results

Cell = str | int | float | None
_LONGEST_LABEL = 70
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?!\d*\.?\d+$))")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets the quote that marks it as text."""
    return "'" + text if _FORMULA.match(text) else text


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor or break a line."""
    return _CONTROL.sub(" ", text)


def delimited(rows: Iterable[Sequence[Cell]], separator: str) -> str:
    lines: list[str] = []
    cells = ([inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    # Before Python 3.13, csv quotes a carriage return only if lines end with one.
    csv.writer(SimpleNamespace(write=lines.append), delimiter=separator).writerows(cells)
    return "".join([line[:-2] + "\n" for line in lines])


def aligned(rows: Sequence[Sequence[Cell]]) -> list[str]:
    """A line for each row, the first being the header. Numbers stand to the right."""
    texts = [
        [f"{c:.4f}" if isinstance(c, float) else printable("" if c is None else str(c)) for c in row]
        for row in rows
    ]
    widths = [max(map(_width, column)) for column in zip(*texts, strict=True)]
    numeric = [any(isinstance(cell, int | float) for cell in column) for column in zip(*rows, strict=True)]

    def padded(text: str, width: int, right: bool) -> str:
        space = " " * (width - _width(text))
        return space + text if right else text + space

    return ["  ".join(map(padded, row, widths, numeric)).rstrip() for row in texts]


class Layout(NamedTuple):
    """The columns of a table of hits, which files and frames share."""

    batch: bool  # rows start with the name of their request, and have no label
    explain: bool  # there is a row for each pair of concepts
    importance: bool = False

    @property
    def header(self) -> list[str]:
        hit = (
            ["request", "rank", "resource", "score"] if self.batch else ["rank", "resource", "label", "score"]
        )
        pair = ["requested", "matched", "lub", "similarity", *["importance"] * self.importance]
        return hit + pair * self.explain

    def rows(self, results: Results, name: str = "") -> Iterator[list[Cell]]:
        for hit in results:
            row: list[Cell] = (
                [name, hit.rank, hit.resource] if self.batch else [hit.rank, hit.resource, hit.label]
            )
            row.append(hit.score)
            if not self.explain:
                yield row
                continue
            for match in hit.matches:
                pair = match.requested, match.matched, match.lub, match.similarity
                yield [*row, *pair, *[match.importance or 1.0] * self.importance]


def readable(results: Results, *, explain: bool) -> str:
    if not results:
        return f"No more hits; there are {results.total:,}.\n" if results.total else "No resource matches.\n"
    labelled = any(hit.label for hit in results)
    rows: list[list[Cell]] = [["rank", "score", *["label"] * labelled, "resource"]]
    rows += [
        [hit.rank, hit.score, *[_shortened(hit.label or "")] * labelled, hit.resource] for hit in results
    ]
    header, *lines = aligned(rows)
    if explain:
        pairs = iter(aligned([pair_cells(match, results) for hit in results for match in hit.matches]))
        lines = [
            "\n".join([line, *(" " * 6 + next(pairs) for _ in hit.matches)]) + "\n"
            for line, hit in zip(lines, results, strict=True)
        ]
    table = "\n".join([header, *lines]).rstrip() + "\n"
    is_part = (results.total or 0) > len(results)
    return table + f"{results.total:,} resources score above the threshold.\n" if is_part else table


def pair_cells(match: Match, results: Results) -> list[Cell]:
    requested = results.label(match.requested)
    if match.importance not in (None, 1):
        requested += f"^{match.importance:g}"
    if match.matched is None or match.lub is None:
        return [None, requested, "unpaired", None]
    if match.similarity < 0:
        return [match.similarity, f"absent: {requested}", f"but has {results.label(match.matched)}", None]
    bound = None if match.requested == match.matched else f"lub: {results.label(match.lub)}"
    return [match.similarity, requested, f"{'~' if bound else '='} {results.label(match.matched)}", bound]


def _shortened(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
