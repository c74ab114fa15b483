"""Judgements, from a table or from TREC's qrels."""

import math
import re
from collections.abc import Iterator, Mapping
from numbers import Real
from os import PathLike
from pathlib import Path

from wosr_kg.annotations.table import renamed_columns
from wosr_kg.errors import SourceError, UsageError
from wosr_kg.files.streams import malformed
from wosr_kg.files.table_rows import is_workbook, open_text, parse_number, read_rows
from wosr_kg.settings import Settings

Ratings = Mapping[str, Mapping[str, float]]  # by request, then by resource
Judgements = str | PathLike[str] | Ratings

_COLUMNS = ("request", "resource", "relevance")
_QREL = re.compile(r"\s*\S+\s+Q?\d+(\.\d+)?\s+\S+\s+[+-]?[\d.]+\s*")  # request, round, resource, relevance


def ratings_in(judgements: Judgements, settings: Settings) -> Ratings:
    """Raises `SourceError` for a bad file, and `UsageError` for a bad mapping."""
    if isinstance(judgements, str | PathLike):
        return _read(Path(judgements), settings)
    for request, rated in judgements.items():
        if not isinstance(rated, Mapping) or not all(
            isinstance(rating, Real) and math.isfinite(rating) for rating in rated.values()
        ):
            raise UsageError(f"the judgements of {request!r} must map resources to finite numbers")
    return {str(request): rated for request, rated in judgements.items()}


def _read(path: Path, settings: Settings) -> Ratings:
    ratings: dict[str, dict[str, float]] = {}
    rows = read_rows(path, _COLUMNS, renamed=renamed_columns(settings, _COLUMNS))
    for line, row in _qrels(path) if _is_qrels(path) else rows:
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
