"""The one reader of tables, as people save them."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from wosr_kg.files.delimited import read_delimited
from wosr_kg.files.header import Cells, Header
from wosr_kg.files.streams import first_block, malformed, open_binary, open_text, plain_name

__all__ = [
    "Chunk",
    "is_table",
    "is_workbook",
    "open_binary",
    "open_text",
    "parse_number",
    "read_rows",
    "read_table",
]

_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xls", ".ods")
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DECIMAL = r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?"
_NUMBER = re.compile(rf"({_DECIMAL})\s*(?:(%)|/\s*({_DECIMAL}))?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Chunk:
    """Some rows, by column. `lines` holds the line of the file on which each row starts."""

    lines: Sequence[int]
    columns: dict[str, Sequence[str]]


def is_table(path: Path) -> bool:
    return plain_name(path).suffix.lower() in _SUFFIXES


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    renamed: Mapping[str, str] | None = None,
) -> Iterator[Chunk]:
    """Stream the named columns as stripped texts, without empty rows and repeats of the header.

    `renamed` maps a column's name here to its title in the file. An optional column that the file
    lacks is absent from the chunks. Raises SourceError or LimitError.
    """
    header = Header(path, required, optional, renamed or {})
    read = read_delimited
    if is_workbook(path):
        from wosr_kg.files.sheets import read_sheet

        read = read_sheet
    for cells in read(path, header):
        chunk = _cleaned(cells, header)
        if chunk.lines:
            yield chunk


def read_rows(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    renamed: Mapping[str, str] | None = None,
) -> Iterator[tuple[int, dict[str, str]]]:
    """Like `read_table`, one row at a time, with its line."""
    for chunk in read_table(path, required, optional, renamed=renamed):
        for line, *row in zip(chunk.lines, *chunk.columns.values(), strict=True):
            yield line, dict(zip(chunk.columns, row, strict=True))


def parse_number(text: str) -> float:
    """Read `0.5`, `0,5`, `50%` or `3/7`. Raises ValueError for anything that is not clearly one number."""
    found = _NUMBER.fullmatch(text.strip().replace("−", "-"))
    if found is None:
        raise ValueError(f"{text!r} is not a number, a percentage or a fraction")
    top, bottom = found[1], "100" if found[2] else found[3] or "1"
    if (_THOUSANDS.fullmatch(top) and not found[2]) or _THOUSANDS.fullmatch(bottom):
        raise ValueError(f"the comma in {text!r} may mark thousands or decimals; drop it, or write a point")
    divisor = float(bottom.replace(",", "."))
    if not divisor or not math.isfinite(number := float(top.replace(",", ".")) / divisor):
        raise ValueError(f"{text!r} is not a finite number")
    return number


def is_workbook(path: Path) -> bool:
    """Go by content, since many a ".xls" is tab-separated text. A pipe can be read only once."""
    return path.is_file() and first_block(path).startswith(_WORKBOOK_MAGIC)


def _cleaned(cells: Cells, header: Header) -> Chunk:
    columns: dict[str, Sequence[str]] = {
        name: list(map(str.strip, cells.columns[place])) for name, place in header.places.items()
    }
    # Rows to drop are rare, and any one column gives them away.
    first = columns[header.required[0]]
    telltales = {"", *header.keys.values()}
    if telltales.isdisjoint(map(str.casefold, set(first))):
        return Chunk(cells.lines, columns)
    kept = [
        cell.casefold() not in telltales or _is_data(line, [column[row] for column in cells.columns], header)
        for row, (line, cell) in enumerate(zip(cells.lines, first, strict=True))
    ]
    return Chunk(
        list(compress(cells.lines, kept)),
        {name: list(compress(column, kept)) for name, column in columns.items()},
    )


def _is_data(line: int, row: Sequence[str], header: Header) -> bool:
    # With one column only, its title could as well be a value: "term" is a term.
    if len(header.places) > 1 and header.is_header(row):
        if header.places_in(line, row) != header.places:
            raise malformed(header.path, line, "a second header, with other columns; split the file here")
        return False
    return bool("".join(row).strip())
