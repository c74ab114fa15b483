"""The one reader of tables: delimited text, workbooks and data frames."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from wosr_kg.errors import choose
from wosr_kg.files.streams import ZIP_MAGIC, first_block
from wosr_kg.files.tables.data_frames import read_frame
from wosr_kg.files.tables.delimited import lines_of, possible_rows, read_delimited
from wosr_kg.files.tables.header import SEARCHED_ROWS, Chunk, Columns, Header
from wosr_kg.files.tables.sheets import read_sheets, sheets_of
from wosr_kg.settings import Settings

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xls", ".ods")
_WORKBOOK_MAGIC = (ZIP_MAGIC, b"\xd0\xcf\x11\xe0")
_RENAMABLE = dict.fromkeys(
    (
        *("resource", "concept", "label", "frequency", "qualifier"),
        *("parent", "prefLabel", "synonym", "path", "id"),
        *("request", "like", "type", "require", "without", "absent", "among", "where", "text", "relevance"),
    )
)


def is_workbook(path: Path) -> bool:
    """Go by content, since many a ".xls" is tab-separated text. A pipe can be read only once."""
    return path.is_file() and first_block(path).startswith(_WORKBOOK_MAGIC)


def renamed_columns(settings: Settings, names: Sequence[str]) -> dict[str, str]:
    """The part of `--column` that concerns a table with these columns. Raises UsageError."""
    for name in settings.column:
        choose("column", name, _RENAMABLE)
    return {name: title for name, title in settings.column.items() if name in names}


def read_table(source: object, columns: Columns) -> Iterator[Chunk]:
    """Stream columns of a file or a frame as stripped texts, without empty rows and repeats of the header.

    An optional column that the table lacks is absent from the chunks. Raises SourceError or LimitError.
    """
    if isinstance(source, Path):
        chunks = (read_sheets if is_workbook(source) else read_delimited)(source, Header(source, columns))
    else:
        chunks = read_frame(source, columns)
    return (chunk for chunk in chunks if chunk.lines)


def read_rows(
    source: object,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    renamed: Mapping[str, str] | None = None,
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row of a table, as its line and its cells by column.

    `source` is a path or a data frame. `renamed` maps a column's name to its title in the table.
    Raises SourceError if the table is malformed or lacks a `required` column, and LimitError past a limit.
    """
    for chunk in read_table(source, Columns(required, optional, renamed=renamed or {})):
        for line, *row in zip(chunk.lines, *chunk.columns.values(), strict=True):
            yield line, dict(zip(chunk.columns, row, strict=True))


def top_rows(path: Path) -> Iterator[list[str]]:
    """The rows among which a header is looked for."""
    if is_workbook(path):
        return (row for _, rows in sheets_of(path) for _, row in islice(rows, SEARCHED_ROWS))
    return (row for *_, row in possible_rows(list(islice(lines_of(path), SEARCHED_ROWS))))
