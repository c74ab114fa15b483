"""Tables whose cells are separated by tabs, commas or semicolons."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from wosr_kg.errors import SourceError
from wosr_kg.files import limits
from wosr_kg.files.header import SEARCHED_ROWS, Cells, Header, in_chunks
from wosr_kg.files.streams import line_blocks, malformed

_EXCEL_SEPARATOR = re.compile(r'"?sep=([^\w\n" ])', re.IGNORECASE)


def read_delimited(path: Path, header: Header) -> Iterator[Cells]:
    """Find the header, then yield the rows below it."""
    blocks = (text for _, text in line_blocks(path))
    parser = _below_header(path, "".join(islice(blocks, 2)), header)
    for block in chain([""], blocks):
        yield from parser.feed(block)
    yield from parser.row_by_row(is_last=True)


def _below_header(path: Path, text: str, header: Header) -> "_Parser":
    """The separator is the one that makes some line the header."""
    declared = _EXCEL_SEPARATOR.match(text)
    parsers = [_Parser(path, separator) for separator in "\t,;" + (declared[1] if declared else "")]
    for line, found in enumerate(islice(re.finditer(r".*\n", text), SEARCHED_ROWS), 1):
        for parser in parsers:
            row: list[str] = []
            with suppress(SourceError):  # a title may have any quotes
                row, end = parser.row_at(text, found.start())
            if header.find(line, row):
                parser.width = header.width
                parser.line, parser.unread = line + text.count("\n", found.start(), end), text[end:]
                return parser
    raise header.not_found()


class _Parser:
    """Blocks with one row on each line are split at C speed. Any other is read row by row."""

    def __init__(self, path: Path, separator: str) -> None:
        self.path = path
        self.separator = separator
        self.width = 0
        self.line = 1
        self.unread = ""
        mark = re.escape(separator)
        self._cell = re.compile(rf'(?: *"((?:[^"]++|"")*+)" *|([^{mark}\n]*))([{mark}\n])')
        self._unfinished_row = re.compile(
            rf'(?:(?> *"(?:[^"]++|"")*+" *{mark}|[^{mark}\n]*{mark}))*? *"(?:[^"]++|"")*+\Z'
        )

    def feed(self, block: str) -> Iterator[Cells]:
        text = self.unread = self.unread + block
        if not text:
            return
        columns = self._quoted_columns(text) if '"' in text else self._plain_columns(text)
        if len(columns) < self.width or any("".join(extra).strip() for extra in columns[self.width :]):
            yield from self.row_by_row(is_last=False)
        else:
            lines = range(self.line, self.line + len(columns[0]))
            self.line, self.unread = lines.stop, ""
            yield Cells(lines, columns)

    def _plain_columns(self, text: str) -> Sequence[Sequence[str]]:
        # Each line end becomes a cell, so a row of another width shifts the ones after it.
        cells = text.replace("\n", f"{self.separator}\n{self.separator}").split(self.separator)[:-1]
        rows, stride = text.count("\n"), cells.index("\n") + 1
        if len(cells) != rows * stride or cells[stride - 1 :: stride].count("\n") != rows:
            return ()
        return [cells[place::stride] for place in range(stride - 1)]

    def _quoted_columns(self, text: str) -> Sequence[Sequence[str]]:
        lines = text.split("\n")[:-1]
        try:
            rows = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
            columns = list(zip(*rows, strict=True))
        except (csv.Error, ValueError):
            return ()
        return columns if columns and len(columns[0]) == len(lines) else ()

    def row_by_row(self, *, is_last: bool) -> Iterator[Cells]:
        return in_chunks(self._rows(is_last), self.width)

    def _rows(self, is_last: bool) -> Iterator[tuple[int, list[str]]]:
        """Leaves unread a row whose quote a later block may close."""
        text, start = self.unread, 0
        while start < len(text):
            end = text.index("\n", start) + 1
            may_wait = not is_last and len(text) - start < limits.LINE_LENGTH
            if '"' not in text[start:end]:
                row = text[start : end - 1].split(self.separator)
            elif may_wait and self._unfinished_row.match(text, start):
                break
            else:
                row, end = self.row_at(text, start)
            if "".join(row).strip():
                yield self.line, self._fitted(row)
            self.line += text.count("\n", start, end)
            start = end
        self.unread = text[start:]

    def row_at(self, text: str, start: int) -> tuple[list[str], int]:
        """The cells of the row that starts at `start`, and where the next row does."""
        row, is_open, end = [], False, start
        for found in self._cell.finditer(text, start):
            quoted, plain, mark = found.groups()
            row.append(plain if quoted is None else quoted.replace('""', '"'))
            is_open |= quoted is None and plain.lstrip(" ").startswith('"') and plain.count('"') % 2 == 1
            end = found.end()
            if mark == "\n":
                break
        # Most tab-separated files do not quote, so there a lone quote in a full row is only a character.
        if is_open and (self.separator != "\t" or len(row) < self.width):
            raise self._fault('a quote (") opens a cell and is never closed')
        if any("\n" in cell and self._holds_rows(cell, text[start:end]) for cell in row):
            raise self._fault(
                'a quote (") makes one cell of lines that look like rows; close it, or remove it'
            )
        return row, end

    def _holds_rows(self, cell: str, written: str) -> bool:
        if self.separator == "\t":
            return "\t" in cell
        # Prose holds commas too, so it takes three lines that fit the header, and most of the row's.
        lines = written.split("\n")[:-1]
        fitting = sum(line.count(self.separator) == self.width - 1 > 0 for line in lines)
        return fitting >= 3 and 2 * fitting > len(lines)

    def _fitted(self, row: list[str]) -> list[str]:
        if "".join(row[self.width :]).strip():
            raise self._fault(
                f"{len(row)} cells, but the header has {self.width}; "
                f"give each column a title, and put quotes around a cell that holds {self.separator!r}"
            )
        return row[: self.width] + [""] * (self.width - len(row))

    def _fault(self, reason: str) -> SourceError:
        return malformed(self.path, self.line, reason)
