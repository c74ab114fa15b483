"""The file of `--among`: a list, a table, or the results of a SPARQL query."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from pyoxigraph import Literal, NamedNode, QueryResultsFormat, QuerySolutions, parse_query_results

from wosr_kg.errors import SourceError
from wosr_kg.files.tables.delimited import lines_of, possible_rows, read_delimited
from wosr_kg.files.tables.header import SEARCHED_ROWS, Chunk, Columns, Header
from wosr_kg.files.tables.sheets import read_sheets, sheets_of
from wosr_kg.files.tables.table_rows import is_workbook, renamed_columns
from wosr_kg.settings import Settings

_RESULTS = {r'\s*\{\s*"': QueryResultsFormat.JSON, r"\s*<(\?xml|sparql\s)": QueryResultsFormat.XML}
_COMMENT = re.compile(r"#+(\s|$)")  # "#12" may be an id
_TITLE = re.compile(r"\??[^\W\d][\w .()-]*")


def read_resources(path: Path, settings: Settings) -> frozenset[str]:
    """A table's column `resource`, or else its only column. Raises `SourceError`."""
    renamed = renamed_columns(settings, ["resource"])
    variables = [f"?{title}" for title in (*renamed.values(), "resource")]  # as SPARQL's TSV has them
    header = Header(path, Columns(["resource"], aliases={"resource": variables}, renamed=renamed))
    names = _in_workbook(path, header) if is_workbook(path) else _in_text(path, header)
    return frozenset(names) - {""}


def _in_workbook(path: Path, header: Header) -> Iterable[str]:
    rows = [[cell.strip() for cell in row if cell.strip()] for _, own in sheets_of(path) for _, row in own]
    if any(len(row) > 1 or header.is_header(row) for row in rows):
        return _column(read_sheets(path, header))
    return (cell for row in rows for cell in row)


def _in_text(path: Path, header: Header) -> Iterable[str]:
    lines = list(lines_of(path))  # a pipe can be read only once
    start = "".join(lines[:SEARCHED_ROWS])
    for pattern, syntax in _RESULTS.items():
        if re.match(pattern, start):
            return _in_results(path, "".join(lines), syntax, header)
    # A spreadsheet writes a separator for each empty cell to the right of a list.
    listed = [name for line in lines if (name := line.strip(" \t\n,;")) and not _COMMENT.match(name)]
    headers = (row for *_, row in possible_rows(lines[:SEARCHED_ROWS]) if header.is_header(row))
    if any(len(list(filter(str.strip, row))) > 1 for row in headers) or _has_columns(listed):
        return _column(read_delimited(path, header, lines))
    names = [next(csv.reader([name], delimiter="\t"))[0].strip() if '"' in name else name for name in listed]
    for place, name in enumerate(names[:SEARCHED_ROWS]):
        if header.is_header([name]) or (not place and name.startswith("?")):
            return names[place + 1 :]
    return names


def _has_columns(lines: Sequence[str]) -> bool:
    """An IRI or a label may hold a comma, so that separates columns only between what can be titles."""
    for separator in ",;" if lines else "":
        first, *others = csv.reader(lines[:SEARCHED_ROWS], delimiter=separator)
        if len(first) > 1 and all(map(_TITLE.fullmatch, first)) and any(len(row) > 1 for row in others):
            return True
    return any("\t" in line for line in lines[:SEARCHED_ROWS])


def _column(chunks: Iterable[Chunk]) -> Iterable[str]:
    return (name for chunk in chunks for name in chunk.columns["resource"])


def _in_results(path: Path, text: str, syntax: QueryResultsFormat, header: Header) -> list[str]:
    try:
        solutions = parse_query_results(text.lstrip(), syntax)
        if not isinstance(solutions, QuerySolutions):
            raise SourceError(f"{path} holds the answer of an ASK query, which names no resource")
        variables = [variable.value for variable in solutions.variables]
        if not header.find(None, variables) and len(variables) != 1:
            raise header.not_found()
        terms = (solution[header.places.get("resource", 0)] for solution in solutions)
        return [term.value for term in terms if isinstance(term, NamedNode | Literal)]
    except SyntaxError as error:
        raise SourceError(f"cannot read {path} as the results of a SPARQL query: {error}") from error
