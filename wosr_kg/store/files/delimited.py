"""Tables whose cells are separated by tabs, commas or semicolons."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from wosr_kg.errors import SourceError
from wosr_kg.store.files import limits
from wosr_kg.store.files.header import SEARCHED_ROWS, Cells, Header
from wosr_kg.store.files.streams import line_blocks, malformed

_EXCEL_SEPARATOR = re.compile(r'"?sep=([^\w\n" ])', re.IGNORECASE)


def read_delimited(path: Path, header: Header) -> Iterator[Cells]:
    """Find the header, then yield the rows below it."""
    blocks = (text for _, text in line_blocks(path))
    parser, line, rest = _below_header(path, "".join(islice(blocks, 2)), header)
    for block in chain([""], blocks):
        text, rest = rest + block, ""
        if not text:
            continue
        if columns := parser.regular_columns(text):
            yield Cells(range(line, line + len(columns[0])), columns)
            line += len(columns[0])
        else:
            cells, line, rest = parser.irregular_cells(text, line, is_last=False)
            yield cells
    yield parser.irregular_cells(rest, line, is_last=True)[0]


def _below_header(path: Path, text: str, header: Header) -> tuple["_Parser", int, str]:
    """The separator is the one that makes some line the header."""
    declared = _EXCEL_SEPARATOR.match(text)
    parsers = [_Parser(path, separator) for separator in "\t,;" + (declared[1] if declared else "")]
    for line, found in enumerate(islice(re.finditer(r".*\n", text), SEARCHED_ROWS), 1):
        for parser in parsers:
            row: list[str] = []
            with suppress(SourceError):  # a title may have any quotes
                row, end = parser.row_at(text, found.start(), line)
            if header.find(line, row):
                parser.width = max(place for place, title in enumerate(row, 1) if title.strip())
                return parser, line + text.count("\n", found.start(), end), text[end:]
    raise header.not_found()


class _Parser:
    """Blocks with one row on each line are split at C speed. Any other is read row by row."""

    def __init__(self, path: Path, separator: str) -> None:
        self.path = path
        self.separator = separator
        self.width = 0
        mark = re.escape(separator)
        self._cell = re.compile(rf'(?: *"((?:[^"]++|"")*+)" *|([^{mark}\n]*))([{mark}\n])')
        self._unfinished_row = re.compile(
            rf'(?:(?> *"(?:[^"]++|"")*+" *{mark}|[^{mark}\n]*{mark}))*? *"(?:[^"]++|"")*+\Z'
        )

    def regular_columns(self, text: str) -> Sequence[Sequence[str]] | None:
        columns = self._quoted_columns(text) if '"' in text else self._plain_columns(text)
        if len(columns) < self.width or any("".join(extra).strip() for extra in columns[self.width :]):
            return None
        return columns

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

    def irregular_cells(self, text: str, line: int, *, is_last: bool) -> tuple[Cells, int, str]:
        """The rows of `text`; then the line and the text of a row whose quote the next block may close."""
        lines, rows, start = [], [], 0
        while start < len(text):
            end = text.index("\n", start) + 1
            if '"' not in text[start:end]:
                row = text[start : end - 1].split(self.separator)
            elif (
                not is_last
                and len(text) - start < limits.LINE_LENGTH
                and self._unfinished_row.match(text, start)
            ):
                break
            else:
                row, end = self.row_at(text, start, line)
            if "".join(row).strip():
                lines.append(line)
                rows.append(self._fitted(row, line))
            line += text.count("\n", start, end)
            start = end
        columns = list(zip(*rows, strict=True)) or [()] * self.width
        return Cells(lines, columns), line, text[start:]

    def row_at(self, text: str, start: int, line: int) -> tuple[list[str], int]:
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
            raise malformed(self.path, line, 'a quote (") opens a cell and is never closed')
        if self._swallows_rows(text[start : end - 1].split("\n")):
            reason = (
                'a quote (") makes one cell of lines that look like whole rows; remove it, or the line breaks'
            )
            raise malformed(self.path, line, reason)
        return row, end

    def _swallows_rows(self, lines: list[str]) -> bool:
        # Prose holds commas, so one line of it may look like a row by chance. It seldom holds tabs.
        suspicious = 2 if self.separator == "\t" else 3
        separators = [line.count(self.separator) for line in lines if line.strip()]
        return self.width > 1 and len(separators) >= suspicious and set(separators) == {self.width - 1}

    def _fitted(self, row: list[str], line: int) -> list[str]:
        if "".join(row[self.width :]).strip():
            raise malformed(
                self.path,
                line,
                f"{len(row)} cells, but the header has {self.width}; "
                f"put quotes around a cell that holds {self.separator!r}",
            )
        return row[: self.width] + [""] * (self.width - len(row))
