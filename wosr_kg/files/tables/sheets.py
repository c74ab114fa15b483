"""Tables in Excel and OpenDocument workbooks."""

import json
import os
import re
import subprocess
import sys
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from wosr_kg.errors import LimitError, SourceError
from wosr_kg.files import limits
from wosr_kg.files.streams import byte_blocks
from wosr_kg.files.tables.header import CHUNK_ROWS, SEARCHED_ROWS, Chunk, Header

_DUMP = Path(__file__).with_name("workbook_dump.py")


def read_sheets(path: Path, header: Header) -> Iterator[Chunk]:
    """Yield the rows below the header, from every sheet that has one."""
    is_found = False
    for name, rows in sheets_of(path):
        header.source = f"{path}, sheet {name}"
        if any(header.find(line, cells) for line, cells in islice(rows, SEARCHED_ROWS)):
            is_found = True
            while some := dict(islice(rows, CHUNK_ROWS)):
                yield header.chunk(list(some), list(zip(*some.values(), strict=True)))
    if not is_found:
        header.source = str(path)
        raise header.not_found()


def sheets_of(path: Path) -> Generator[tuple[str, Iterator[tuple[int, list[str]]]], None, None]:
    """Each sheet's name, and its filled rows with their numbers. Hidden sheets come last."""
    with closing(_workbook_rows(path)) as workbook:
        for name, sheet in groupby(workbook, itemgetter(0)):
            yield name, ((line, cells) for _, line, cells in sheet)


def _workbook_rows(path: Path) -> Generator[tuple[str, int, list[str]], None, None]:
    command = [sys.executable, "-P", str(_DUMP), str(limits.WORKBOOK_MEMORY)]
    with TemporaryFile() as content, TemporaryFile() as complaints:
        content.writelines(byte_blocks(path))
        _check_expansion(path, content)
        content.flush()
        os.lseek(content.fileno(), 0, os.SEEK_SET)  # a buffered seek may leave the descriptor where it is
        with subprocess.Popen(command, stdin=content, stdout=subprocess.PIPE, stderr=complaints) as dump:
            try:
                yield from (json.loads(row) for row in dump.stdout or () if row.endswith(b"\n"))
                dump.wait()
            finally:
                dump.kill()
        if dump.returncode:
            complaints.seek(0)
            complaint = complaints.read().decode(errors="replace").strip()
            if dump.returncode < 0 or re.search(r"(?i)memory|cell limit", complaint):
                raise LimitError(
                    f"{path} needs more than the limit of {limits.WORKBOOK_MEMORY >> 30} GB of memory; "
                    "clear the cells that lie far from the table, or save it as CSV"
                )
            raise _unreadable(path, complaint.rpartition("\n")[2].partition(": ")[2])


def _check_expansion(path: Path, content: IO[bytes]) -> None:
    if not zipfile.is_zipfile(content):
        return
    try:
        with zipfile.ZipFile(content) as archive:
            size = sum(part.file_size for part in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise _unreadable(path, error) from error
    limits.check_expansion(path, path.stat().st_size, size)


def _unreadable(path: Path, reason: object) -> SourceError:
    return SourceError(f"cannot read {path} as a workbook; it is damaged or encrypted ({reason})")
