"""A program: a workbook on standard input becomes a JSON line `[sheet, line, cells]` for each filled row.

Calamine holds a sheet as a full rectangle, so one far cell can ask for all of the memory, and a
failed allocation aborts the process. That is why it runs apart, under a cap of argv[1] bytes.
"""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import suppress

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)


def main() -> None:
    with suppress(ImportError, ValueError, OSError):  # no such cap on this system, or a lower one already
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[1]),) * 2)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    for about in sorted(workbook.sheets_metadata, key=lambda it: it.visible != SheetVisibleEnum.Visible):
        for line, cells in _rows(workbook.get_sheet_by_name(about.name)):
            if any(cells):
                print(json.dumps([about.name, line, cells]))


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    if sheet.start is None:
        return
    top, left = sheet.start
    rows = [[_text(cell) for cell in row] for row in sheet.to_python(preserve_errors=True)]
    # A cell merged downwards shows one value for all of its rows, and stores it in the first.
    with suppress(MergedCellsNotSupported):
        for (first, column), (last, _) in sheet.merged_cell_ranges or ():
            if first >= top and 0 <= column - left < sheet.width:
                for row in rows[first - top + 1 : last - top + 1]:
                    row[column - left] = rows[first - top][column - left]
    yield from enumerate(rows, top + 1)


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.value if isinstance(cell, CellError) else str(cell)


if __name__ == "__main__":
    main()
