"""Tables of requests."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from wosr_kg.annotations.table import renamed_columns, split_cell
from wosr_kg.errors import SourceError, UsageError
from wosr_kg.files.table_rows import read_rows
from wosr_kg.records import NAME_LISTS, Names, Request, Requests
from wosr_kg.settings import Settings

_PARTS = {"concept": "concepts"} | {part: part for part in NAME_LISTS}  # by column


class RequestRow(NamedTuple):
    name: str  # "" if the row had none
    line: int | None  # of its first row, if it is from a table
    request: Names | Request  # not yet checked

    def require_name(self) -> None:
        if not self.name:
            raise UsageError("the request has no name")


def named_requests(requests: Requests, settings: Settings) -> Iterable[RequestRow]:
    """Requests without names are named 1, 2 and so on."""
    if isinstance(requests, str | PathLike):
        return read_requests(requests, settings)
    if isinstance(requests, Mapping):
        return [RequestRow(str(name), None, request) for name, request in requests.items()]
    return (RequestRow(str(place), None, request) for place, request in enumerate(requests, 1))


def read_requests(path: str | PathLike[str], settings: Settings) -> list[RequestRow]:
    """Rows with the same name are one request, wherever they stand. Raises `SourceError`."""
    found: dict[str | int, tuple[int, Mapping[str, list[str]]]] = {}
    renamed = renamed_columns(settings, ("request", *_PARTS))
    for line, row in read_rows(Path(path), ["request"], list(_PARTS), renamed=renamed):
        if "concept" not in row and "like" not in row:
            raise SourceError(
                f"{path} has no column 'concept'; if it has another title, give --column concept=TITLE"
            )
        name = row.pop("request")
        _, parts = found.setdefault(name or line, (line, {_PARTS[column]: [] for column in row}))
        for column, cell in row.items():
            parts[_PARTS[column]].extend(split_cell(cell))
    if not found:
        raise SourceError(f"{path} holds no requests")
    return [
        RequestRow(name if isinstance(name, str) else "", line, Request(**parts))  # type: ignore[arg-type]
        for name, (line, parts) in found.items()
    ]
