"""The file of `--among`."""

from pathlib import Path

from wosr_kg.files.streams import open_text
from wosr_kg.files.tables.table_rows import is_workbook, read_rows, renamed_columns
from wosr_kg.settings import Settings


def read_resources(path: Path, settings: Settings) -> frozenset[str]:
    """A table's column `resource`, or else a resource on each line. Raises `SourceError`."""
    renamed = renamed_columns(settings, ["resource"])
    if not is_workbook(path):
        with open_text(path) as text:
            lines = [line.strip() for line in text]
        title = renamed.get("resource", "resource").casefold()
        if not path.is_file() or not any(_is_header(line, title) for line in lines[:50]):
            names = (line.strip('"') for line in lines if not line.startswith("#"))
            return frozenset(name for name in names if name and name.casefold().lstrip("?") != title)
    return frozenset(row["resource"] for _, row in read_rows(path, ["resource"], renamed=renamed)) - {""}


def _is_header(line: str, title: str) -> bool:
    cells = line.casefold().replace(";", ",").replace("\t", ",").split(",")
    return title in (cell.strip(' "') for cell in cells)
