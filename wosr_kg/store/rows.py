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
    answer.readline()
    for block in line_blocks(answer):
        text = "\n" + block.decode()
        for bracketed, bare in (("\n<", "\n"), ("\t<", "\t"), (">\n", "\n"), (">\t", "\t")):
            text = text.replace(bracketed, bare)
        yield from [
            tuple(map(_lexical_form, line.split("\t")) if '"' in line else line.split("\t"))
            for line in text[1:-1].split("\n")
        ]


def _lexical_form(cell: str) -> str:
    if cell[:1] != '"':
        return cell
    text = cell[1 : cell.rfind('"')]
    return _ESCAPE.sub(lambda found: _ESCAPED[found[1]], text) if "\\" in text else text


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
