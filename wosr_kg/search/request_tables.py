"""Batches of requests: tables, frames, Series, mappings, lists and phenopackets."""

from collections.abc import Iterable, Mapping
from numbers import Number
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from wosr_kg.arguments import Names, is_frame
from wosr_kg.errors import SourceError, UsageError
from wosr_kg.files.phenopackets import holds_phenopackets, read_phenopackets
from wosr_kg.files.streams import malformed
from wosr_kg.files.tables.cells import split_cell
from wosr_kg.files.tables.data_frames import cell_texts, is_null, is_series, series_items
from wosr_kg.files.tables.table_rows import read_rows, renamed_columns
from wosr_kg.request import NAME_LISTS, Request, Requests
from wosr_kg.settings import Settings

_LISTS = {"concept": "concepts"} | {part: part for part in (*NAME_LISTS, "among")}  # by column
_TEXTS = ("where", "text")  # a request has at most one, and "|" does not split it


class RequestRow(NamedTuple):
    name: str  # "" if the row had none
    line: int | None  # of its first row, if it is from a table
    request: Names | Mapping[str, float] | Request  # not yet checked

    def require_name(self) -> None:
        if not self.name:
            raise UsageError("the request has no name")


def named_requests(requests: Requests, settings: Settings, score: str | None = None) -> Iterable[RequestRow]:
    """The requests of a batch. Those that have no names are named 1, 2 and so on.

    The excluded features of phenopackets are absent concepts if `score` has a use for them.
    Raises `SourceError` for a bad file or frame, and `UsageError` for what is no batch.
    """
    if packets := phenopacket_paths(requests):
        uses_absent = settings.scoring(score).takes("absent")
        return [
            RequestRow(
                packet.id, None, Request(packet.observed, absent=packet.excluded if uses_absent else ())
            )
            for packet in read_phenopackets(packets)
        ]
    if isinstance(requests, str | PathLike) or is_frame(requests):
        return read_requests(requests, settings)
    if is_series(requests):
        return _series_requests(requests)
    if isinstance(requests, Mapping):
        return [RequestRow(str(name), None, request) for name, request in requests.items()]
    if isinstance(requests, Request | bytes) or not isinstance(requests, Iterable):
        raise UsageError(
            f"a {type(requests).__name__} is not a batch of requests; give a path, a frame, a Series, "
            "a mapping from names to requests, or a list of requests"
        )
    unnamed: Iterable[Any] = requests
    return (RequestRow(str(place), None, request) for place, request in enumerate(unnamed, 1))


def phenopacket_paths(requests: object) -> list[Path]:
    """The files and folders that `requests` names, if they hold phenopackets."""
    if isinstance(requests, str | PathLike):
        return [Path(requests)] if holds_phenopackets(Path(requests)) else []
    if isinstance(requests, list | tuple) and all(isinstance(each, PathLike) for each in requests):
        paths = list(map(Path, requests))
        if others := [path for path in paths if not holds_phenopackets(path)]:
            raise UsageError(f"{others[0]} holds no phenopackets, and a table of requests is given alone")
        return paths
    return []


def read_requests(table: object, settings: Settings) -> list[RequestRow]:
    """From a path or a frame. Rows with the same name are one request, wherever they stand."""
    source = Path(table) if isinstance(table, str | PathLike) else table
    title = source if isinstance(source, Path) else "the frame"
    found: dict[str | int, tuple[int, dict[str, Any]]] = {}
    columns, cause = [*_LISTS, *_TEXTS], "holds no requests"
    for line, row in read_rows(
        source, ["request"], columns, renamed=renamed_columns(settings, ["request", *columns])
    ):
        if row.keys().isdisjoint(("concept", "like", "text")):  # such as a workbook's sheet of judgements
            cause = "has no column 'concept'; if it has another title, give --column concept=TITLE"
            continue
        _, parts = found.setdefault(row.pop("request") or line, (line, {}))
        for column, cell in row.items():
            if cell and column in _LISTS:
                parts.setdefault(_LISTS[column], []).extend(split_cell(cell))
            elif cell and parts.setdefault(column, cell) != cell:
                raise malformed(title, line, f"the request already has another {column}")
    if not found:
        raise SourceError(f"{title} {cause}")
    return [
        RequestRow(name if isinstance(name, str) else "", line, Request(**parts))
        for name, (line, parts) in found.items()
    ]


def _series_requests(series: object) -> list[RequestRow]:
    """As in a table, values with the same name are one request."""
    found: dict[str, list[Any]] = {}
    for key, value in series_items(series):
        if isinstance(value, Number) and not is_null(value):
            raise UsageError(
                f"the values of a Series are requests, not numbers such as {value}; "
                "for importance, pass it to search, and for ids, convert it with astype(str)"
            )
        found.setdefault(cell_texts([key], "the index of the Series", several=False)[0], []).append(value)
    return [
        RequestRow(
            name,
            None,
            values[0]
            if len(values) == 1 and isinstance(values[0], Request | Mapping)
            else split_cell("|".join(cell_texts(values, "the Series"))),
        )
        for name, values in found.items()
    ]
