"""GAF 2.x, the Gene Ontology's annotation format: tab-separated, with fixed columns and no header."""

import re
from collections.abc import Iterator, Sequence

from wosr_kg.files.source_file import SourceFile
from wosr_kg.files.streams import line_blocks, malformed
from wosr_kg.files.tables.delimited import plain_columns
from wosr_kg.files.tables.header import Chunk
from wosr_kg.files.tables.row_filter import RowFilter

_COLUMNS = (
    *("db", "id", "symbol", "qualifier", "concept", "reference", "evidence", "with", "aspect", "name"),
    *("synonym", "type", "taxon", "date", "assigned by", "extension", "isoform"),
)
_FEWEST = _COLUMNS.index("extension")  # editors trim the last two when they are empty
_VERSION = re.compile(r'^"?!+\s*gaf-version', re.IGNORECASE | re.MULTILINE)
_ROW = re.compile(r"(?:[^\t\n]*\t){4}GO:\d+\t(?:[^\t\n]*\t){3}[PFC]\t")


def recognises(file: SourceFile) -> bool:
    comments = file.head[: len(file.head) - len(file.start) + 40]
    return file.suffix == ".gaf" or bool(_VERSION.search(comments) or _ROW.match(file.start))


def read_annotations(file: SourceFile, rows: RowFilter) -> Iterator[Chunk]:
    if not file.head.strip() and not file.is_pipe:
        raise malformed(file.path, None, "it is empty")
    rows.check_columns(file.path, _COLUMNS)
    return rows.applied(_chunks(file, {"db", "id", "symbol", "qualifier", "concept", *rows.columns}))


def _chunks(file: SourceFile, names: set[str]) -> Iterator[Chunk]:
    places = {name: _COLUMNS.index(name) for name in names}
    # Published files have stray bytes in the free text, which is not read.
    for first, text in line_blocks(file.path, errors="replace"):
        columns = plain_columns(text, "\t")
        lines: Sequence[int] = range(first, first + text.count("\n"))
        if len(columns) != len(_COLUMNS) or any(cell[:1] in '!"# ' for cell in set(columns[0])):
            numbered = enumerate((line.split("\t") for line in text.split("\n")), first)
            rows = {line: _fitted(file, line, row) for line, row in numbered if _is_data(row)}
            if not rows:
                continue
            lines, columns = list(rows), list(zip(*rows.values(), strict=True))
        cells = {name: list(map(str.strip, columns[place])) for name, place in places.items()}
        if "taxon" in cells:  # a second taxon is the organism that the gene product acts on
            cells["taxon"] = [cell.partition("|")[0] for cell in cells["taxon"]]
        cells["resource"] = list(map(":".join, zip(cells["db"], cells["id"], strict=True)))
        chunk = Chunk(str(file.path), lines, {**cells, "label": cells["symbol"]})
        chunk.require_filled("db", "id", "concept")
        yield chunk


def _is_data(row: list[str]) -> bool:
    return not row[0].lstrip('" ').startswith(("!", "#")) and bool("".join(row).strip())


def _fitted(file: SourceFile, line: int, row: list[str]) -> list[str]:
    if len(row) < _FEWEST or "".join(row[len(_COLUMNS) :]).strip():
        raise malformed(
            file.path, line, f"a row of a GAF has 17 cells with tabs between them, not {len(row)}"
        )
    return ([cell.strip('"') for cell in row] + ["", ""])[: len(_COLUMNS)]
