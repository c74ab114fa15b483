"""Tables whose cells are separated by tabs, commas or semicolons. The csv module splits them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from io import StringIO
from itertools import chain, count, islice
from pathlib import Path
from typing import TYPE_CHECKING

from wosr_kg.errors import SourceError
from wosr_kg.files import limits
from wosr_kg.files.streams import line_blocks, malformed
from wosr_kg.files.tables.header import CHUNK_ROWS, SEARCHED_ROWS, Chunk, Header

if TYPE_CHECKING:
    from _csv import Reader

_EXCEL_SEPARATOR = re.compile(r'"?sep=([^\w\n" ])', re.IGNORECASE)

csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_LENGTH))


def read_delimited(path: Path, header: Header, read: Iterable[str] | None = None) -> Iterator[Chunk]:
    """Find the header, then yield the rows below it. `read` has the file's lines, if they are in memory."""
    lines = lines_of(path) if read is None else iter(read)
    top = list(islice(lines, SEARCHED_ROWS))
    for start, end, separator, row in possible_rows(top):
        if header.find(start + 1, row):
            return _Parser(header, separator, chain(top[end:], lines), end + 1).chunks()
    raise header.not_found()


def lines_of(path: Path) -> Iterator[str]:
    return chain.from_iterable(StringIO(text) for _, text in line_blocks(path))


def possible_rows(lines: list[str]) -> Iterator[tuple[int, int, str, list[str]]]:
    """Each line as a row under each separator, with the lines on which it starts and ends.

    The separator is the one that makes some line the header. csv.Sniffer goes by counts of characters,
    which a title above the header or commas in the labels mislead.
    """
    declared = _EXCEL_SEPARATOR.match(lines[0]) if lines else None
    for start in range(len(lines)):
        for separator in "\t,;" + (declared[1] if declared else ""):
            reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
            with suppress(csv.Error):
                row = next(reader)
                yield start, start + reader.line_num, separator, row


def plain_columns(text: str, separator: str) -> Sequence[Sequence[str]]:
    """The columns of lines with no quoting, or none if their widths differ.

    It makes no list for each row, so a large table is read in two thirds of the time that csv takes.
    """
    # Each line end becomes a cell, so a row of another width shifts the ones after it.
    cells = text.replace("\n", f"{separator}\n{separator}").split(separator)[:-1]
    rows, stride = text.count("\n"), cells.index("\n") + 1
    if len(cells) != rows * stride or cells[stride - 1 :: stride].count("\n") != rows:
        return ()
    return [cells[place::stride] for place in range(stride - 1)]


class _Parser:
    """A batch with one full row on each line is split at once. Any other is read row by row."""

    def __init__(self, header: Header, separator: str, lines: Iterator[str], line: int) -> None:
        self._header, self._separator, self._lines = header, separator, lines
        self._line = line

    def chunks(self) -> Iterator[Chunk]:
        while batch := list(islice(self._lines, CHUNK_ROWS)):
            columns = self._columns(batch)
            if len(columns) == self._header.width and len(columns[0]) == len(batch):
                self._line += len(batch)
                yield self._header.chunk(range(self._line - len(batch), self._line), columns)
            else:
                rows = dict(self._row_by_row(batch))
                yield self._header.chunk(list(rows), list(zip(*rows.values(), strict=True)))

    def _columns(self, batch: list[str]) -> Sequence[Sequence[str]]:
        if '"' not in (text := "".join(batch)):
            return plain_columns(text, self._separator)
        with suppress(csv.Error, ValueError):
            return list(zip(*self._reader(batch), strict=True))
        return ()

    def _reader(self, lines: Iterable[str], *, strict: bool = True) -> "Reader":
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=strict)

    def _row_by_row(self, batch: list[str]) -> Iterator[tuple[int, list[str]]]:
        def lines_from(start: int) -> Iterator[str]:
            for place in count(start):
                batch.extend(islice(self._lines, place == len(batch)))  # a quoted cell may run on
                if place == len(batch):
                    return
                yield batch[place]

        start, end = 0, len(batch)
        while start < end:
            reader = self._reader(lines_from(start))
            try:
                row, length = next(reader), reader.line_num
            except csv.Error:
                row, length = self._with_stray_quotes(batch[start]), 1
            if length > 1 and self._holds_rows(row, batch[start : start + length]):
                raise self._fault(
                    'a quote (") makes one cell of lines that look like rows; close it, or remove it'
                )
            yield self._line, self._fitted(row)
            self._line += length
            start += length
        if start < len(batch):
            self._lines = chain(batch[start:], self._lines)

    def _with_stray_quotes(self, line: str) -> list[str]:
        # Most tab-separated files do not quote, so there a lone quote in a full row is only a character.
        if self._separator == "\t" and line.count("\t") + 1 >= self._header.width:
            return [self._unquoted(cell.strip()) for cell in line.split("\t")]
        if line.count('"') % 2:
            raise self._fault('a quote (") opens a cell and is never closed')
        return next(self._reader([line], strict=False))

    def _unquoted(self, cell: str) -> str:
        with suppress(csv.Error, IndexError):
            return next(self._reader([cell]))[0]
        return cell

    def _holds_rows(self, row: list[str], lines: list[str]) -> bool:
        if self._separator == "\t":
            return any("\n" in cell and "\t" in cell for cell in row)
        # Prose holds commas too, so it takes three lines that fit the header, and most of the row's.
        fitting = sum(line.count(self._separator) == self._header.width - 1 > 0 for line in lines)
        return fitting >= 3 and 2 * fitting > len(lines)

    def _fitted(self, row: list[str]) -> list[str]:
        width = self._header.width
        if "".join(row[width:]).strip():
            raise self._fault(
                f"{len(row)} cells, but the header has {width}; "
                f"give each column a title, and put quotes around a cell that holds {self._separator!r}"
            )
        return row[:width] + [""] * (width - len(row))

    def _fault(self, reason: str) -> SourceError:
        return malformed(self._header.source, self._line, reason)
