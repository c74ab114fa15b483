"""Judgements of relevance: a table, TREC's qrels, or the diagnoses of phenopackets."""

import re
from collections.abc import Iterator
from pathlib import Path

from wosr_kg.errors import SourceError
from wosr_kg.files.phenopackets import read_phenopackets
from wosr_kg.files.streams import malformed, open_text
from wosr_kg.files.tables.cells import parse_number
from wosr_kg.files.tables.table_rows import is_workbook, read_rows, renamed_columns
from wosr_kg.settings import Settings

_COLUMNS = ("request", "resource", "relevance")
_QREL = re.compile(r"\s*\S+\s+Q?\d+(\.\d+)?\s+\S+\s+[+-]?[\d.]+\s*")  # request, round, resource, relevance


def read_judgements(source: object, settings: Settings) -> dict[str, dict[str, float]]:
    """Ratings by request, then by resource, from a path or a frame, or from a list of paths of phenopackets.

    A phenopacket's diagnosis has the rating 1. Raises SourceError.
    """
    if isinstance(source, list):
        packets = [packet for packet in read_phenopackets(source) if packet.diagnoses]
        if not packets:
            raise SourceError(f"no phenopacket of {source[0]} has a diagnosis to judge by")
        return {packet.id: dict.fromkeys(packet.diagnoses, 1.0) for packet in packets}
    path = source if isinstance(source, Path) else "the frame"
    ratings: dict[str, dict[str, float]] = {}
    rows = read_rows(source, _COLUMNS, renamed=renamed_columns(settings, _COLUMNS))
    for line, row in _qrels(path) if isinstance(path, Path) and _is_qrels(path) else rows:
        if empty := [column for column in _COLUMNS if not row[column]]:
            raise malformed(path, line, f"the {empty[0]} is missing")
        request, resource, text = (row[column] for column in _COLUMNS)
        try:
            rating = parse_number(text)
        except ValueError as error:
            raise malformed(path, line, f"the relevance must be a number: {error}") from error
        if (earlier := ratings.setdefault(request, {}).setdefault(resource, rating)) != rating:
            raise malformed(path, line, f"{resource!r} was already rated {earlier:g} for {request!r}")
    if not ratings:
        raise SourceError(f"{path} holds no judgements")
    return ratings


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with open_text(path) as text:
        yield from (
            (number, line) for number, line in enumerate(text, 1) if line.strip()[:1] not in ("", "#")
        )


def _is_qrels(path: Path) -> bool:
    """Qrels have no header. A pipe can be read only once, so it is taken for a table."""
    if not path.is_file() or is_workbook(path):
        return False
    return bool(_QREL.fullmatch(next(_lines(path), (0, ""))[1]))


def _qrels(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    for number, line in _lines(path):
        if len(fields := line.split()) != 4:
            raise malformed(path, number, "a line of qrels has four fields: request 0 resource relevance")
        yield number, dict(zip(_COLUMNS, (fields[0], *fields[2:]), strict=True))
