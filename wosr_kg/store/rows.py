"""Answers as delimited text, which is the quickest way from a store to Python strings."""

import csv
import io
import re
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import IO

from wosr_kg.store.protocol import Row

_SPOOL_BYTES = 32 << 20
_BLOCK_BYTES = 1 << 20
_LONGEST_CELL = (1 << 31) - 1
_LITERAL_END = re.compile(r'"(?:[@^][^\t"]*+)?(?=\t)')  # with its language or datatype
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"t": "\t", "n": "\n", "r": "\r", '"': '"', "\\": "\\"}


def spool() -> IO[bytes]:
    """A buffer that moves to disk when it grows large."""
    return SpooledTemporaryFile(_SPOOL_BYTES)


def line_blocks(file: IO[bytes]) -> Iterator[bytes]:
    """The rest of a file, in blocks of whole lines."""
    while block := file.read(_BLOCK_BYTES):
        yield block + file.readline()


def tsv_rows(answer: IO[bytes]) -> Iterator[Row]:
    """The rows of Oxigraph's TSV results. Its CSV would leave a comma in an IRI unquoted."""
    answer.seek(0)
    width = answer.readline().count(b"\t") + 1
    for block in line_blocks(answer):
        text = "\t" + block.decode().replace("\n", "\t")
        text = text.replace("\t<", "\t").replace(">\t", "\t")
        if '"' in text:
            text = _LITERAL_END.sub("", text).replace('\t"', "\t")
        cells = text[1:-1].split("\t")
        if "\\" in text:
            cells = [_ESCAPE.sub(_unescaped, cell) if "\\" in cell else cell for cell in cells]
        yield from zip(*[iter(cells)] * width, strict=True)


def _unescaped(found: re.Match[str]) -> str:
    return _ESCAPED[found[1]]


def csv_rows(answer: IO[bytes]) -> Iterator[Row]:
    """The rows under the header. `answer` is read from its start, and left open."""
    csv.field_size_limit(_LONGEST_CELL)
    answer.seek(0)
    text = io.TextIOWrapper(answer, encoding="utf-8", newline="")
    try:
        lines = csv.reader(text, strict=True)
        next(lines, None)
        yield from map(tuple, lines)
    finally:
        if not answer.closed:
            text.detach()
