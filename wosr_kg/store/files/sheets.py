"""Tables in Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from wosr_kg.errors import LimitError, SourceError
from wosr_kg.store.files import limits
from wosr_kg.store.files.header import SEARCHED_ROWS, Cells, Header
from wosr_kg.store.files.streams import byte_blocks

_CHUNK_ROWS = 8192


def read_sheet(path: Path, header: Header) -> Iterator[Cells]:
    """Yield the rows below the header, from the first sheet that has one. Hidden sheets come last."""
    content = io.BytesIO(b"".join(byte_blocks(path)))
    try:
        if zipfile.is_zipfile(content):
            _check_size(path, content)
        content.seek(0)
        workbook = CalamineWorkbook.from_filelike(content)
        for about in sorted(workbook.sheets_metadata, key=lambda it: it.visible != SheetVisibleEnum.Visible):
            rows = _rows(workbook.get_sheet_by_name(about.name))
            if any(header.find(line, row) for line, row in islice(rows, SEARCHED_ROWS)):
                while chunk := dict(islice(rows, _CHUNK_ROWS)):
                    yield Cells(list(chunk), list(zip(*chunk.values(), strict=True)))
                return
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise SourceError(f"cannot read {path} as a workbook: {error}") from error
    raise header.not_found()


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    if sheet.start is None:
        return
    top, left = sheet.start
    rows = sheet.to_python(preserve_errors=True)
    # A cell merged downwards shows one value for all of its rows, and stores it in the first.
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if first >= top and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    for line, row in enumerate(rows, top + 1):
        yield line, [_text(cell) for cell in row]


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.value if isinstance(cell, CellError) else str(cell)


def _check_size(path: Path, content: io.BytesIO) -> None:
    """Calamine holds a sheet as a full rectangle, so one far cell can ask for all of the memory."""
    with zipfile.ZipFile(content) as archive:
        parts = archive.infolist()
        limits.check_expansion(path, len(content.getbuffer()), sum(part.file_size for part in parts))
        for part in parts:
            if _cells_spanned(archive.read(part)) > limits.SHEET_CELLS:
                raise LimitError(
                    f"{path} has a sheet that spans more than the limit of {limits.SHEET_CELLS:,} cells; "
                    "clear its far cells, or save it as CSV"
                )


def _cells_spanned(xml: bytes) -> int:
    # A cell that closes at once has only a style, and takes no room.
    filled = rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)?r\s*=\s*["']([A-Za-z]{1,9})(\d{1,12})["'][^<>]*+(?<!/)>"""
    columns, height = set(), 0
    for found in re.finditer(filled, xml):
        columns.add(found[1])
        height = max(height, int(found[2]))
    return height * max(map(_column_number, columns), default=0)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))
