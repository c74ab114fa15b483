"""Answers as CSV, which is the quickest way from a store to Python strings."""

import csv
import io
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import IO

from wosr_kg.store.protocol import Row

_SPOOL_BYTES = 32 << 20
_LONGEST_CELL = (1 << 31) - 1


def spool() -> IO[bytes]:
    """A buffer that moves to disk when it grows large."""
    return SpooledTemporaryFile(_SPOOL_BYTES)


def csv_rows(answer: IO[bytes]) -> Iterator[Row]:
    """The rows under the header. `answer` is read from its start, and left open."""
    csv.field_size_limit(_LONGEST_CELL)
    answer.seek(0)
    text = io.TextIOWrapper(answer, encoding="utf-8", newline="")
    try:
        lines = csv.reader(text, strict=True)
        if len(next(lines, ())) == 1:  # a lone unbound cell is an empty line
            yield from (tuple(cells) or ("",) for cells in lines)
        else:
            yield from map(tuple, lines)
    finally:
        if not answer.closed:
            text.detach()
