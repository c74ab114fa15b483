"""Annotations as a table with the columns resource and concept, or as a mapping from one to the other."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from wosr_kg.files.source_file import SourceFile
from wosr_kg.files.tables.data_frames import cell_texts
from wosr_kg.files.tables.header import Chunk, Columns
from wosr_kg.files.tables.row_filter import RowFilter
from wosr_kg.files.tables.table_rows import TABLE_SUFFIXES, read_table, renamed_columns
from wosr_kg.settings import Settings

_REQUIRED, _OPTIONAL = ("resource", "concept"), ("label", "frequency", "qualifier")


def recognises(file: SourceFile) -> bool:
    return file.suffix in TABLE_SUFFIXES


def read_annotations(file: SourceFile, rows: RowFilter) -> Iterator[Chunk]:
    return read_object(file.path, file.settings, rows)


def read_object(source: object, settings: Settings, rows: RowFilter) -> Iterator[Chunk]:
    """From a path, a frame or a mapping."""
    if isinstance(source, Mapping):
        chunks = iter([_mapping_rows(source)])
    else:
        renamed = renamed_columns(settings, _REQUIRED + _OPTIONAL)
        chunks = read_table(source, Columns(_REQUIRED, (*_OPTIONAL, *rows.columns), renamed=renamed))

    def checked(chunk: Chunk) -> Chunk:
        rows.check_columns(chunk.source, chunk.columns)
        return chunk

    return rows.applied(map(checked, chunks))


def _mapping_rows(annotations: Mapping[Any, Any]) -> Chunk:
    """A resource maps to a concept, to several, or to a mapping from concepts to their frequencies."""
    entries = [
        [(resource, *pair) for pair in concepts.items()]
        if isinstance(concepts, Mapping) and concepts
        else [(resource, None if isinstance(concepts, Mapping) else concepts, None)]
        for resource, concepts in annotations.items()
    ]
    table = list(chain.from_iterable(entries))
    columns = {
        name: cell_texts([row[place] for row in table], "the mapping", several=name == "concept")
        for place, name in enumerate((*_REQUIRED, "frequency"))
    }
    if not any(columns["frequency"]):
        del columns["frequency"]
    return Chunk("the mapping", [n for n, some in enumerate(entries, 1) for _ in some], columns, "entry")
