"""phenotype.hpoa, the Human Phenotype Ontology's annotations of diseases."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from wosr_kg.files.source_file import SourceFile
from wosr_kg.files.tables.cells import is_negated, parse_frequency
from wosr_kg.files.tables.header import Chunk, Columns
from wosr_kg.files.tables.row_filter import RowFilter
from wosr_kg.files.tables.table_rows import read_table

_COLUMNS = (
    *("database id", "disease name", "qualifier", "hpo id", "reference", "evidence", "onset", "frequency"),
    *("sex", "modifier", "aspect", "biocuration", "database"),
)
_OLDER_TITLES = {
    "database id": ("DatabaseID", "#DatabaseID", "#database_id"),
    "disease name": ("DiseaseName",),
}
_HEADER = re.compile(r"(?im)^\W*database_?id\W+disease_?name\W+qualifier\W+hpo_id")
_COUNT = re.compile(r"(\d+)\s*/\s*(\d+)")


def recognises(file: SourceFile) -> bool:
    return file.suffix == ".hpoa" or bool(_HEADER.search(file.head[:4096]))


def read_annotations(file: SourceFile, rows: RowFilter) -> Iterator[Chunk]:
    rows.check_columns(file.path, _COLUMNS)
    rows.by_default("aspect=P")  # the other aspects are inheritance, onset, course and history
    required = dict.fromkeys(("database id", "hpo id", "aspect", "qualifier", "frequency", *rows.columns))
    required.pop("database", None)
    chunks = read_table(file.path, Columns(list(required), ["disease name"], _OLDER_TITLES))
    kept = list(rows.applied(map(_named, chunks)))
    pooled = _pooled(kept)
    for chunk in kept:
        cells = zip(_pairs(chunk), chunk.columns["frequency"], strict=True)
        frequencies = [pooled.get(pair, cell) for pair, cell in cells]
        yield replace(chunk, columns={**chunk.columns, "frequency": frequencies})


def _named(chunk: Chunk) -> Chunk:
    if "#" in "".join(chunk.columns["database id"]):  # the comments of a second file that was appended
        chunk = chunk.where([not cell.startswith("#") for cell in chunk.columns["database id"]])
    chunk.require_filled("database id", "hpo id", "aspect")
    diseases = chunk.columns["database id"]
    columns = {
        "resource": diseases,
        "concept": chunk.columns["hpo id"],
        "label": chunk.columns.get("disease name", [""] * len(diseases)),
        "database": [disease.partition(":")[0] for disease in diseases],
    }
    return replace(chunk, columns={**chunk.columns, **columns})


def _pairs(chunk: Chunk) -> Iterator[tuple[str, str, str]]:
    return zip(*(chunk.columns[name] for name in ("resource", "concept", "qualifier")), strict=True)


def _pooled(chunks: list[Chunk]) -> dict[tuple[str, str, str], str]:
    """The one frequency of each disease and term that several rows report, as each study has its own."""
    counts: Counter[tuple[str, str, str]] = Counter()
    for chunk in chunks:
        counts.update(_pairs(chunk))
    reports: dict[tuple[str, str, str], list[str]] = {
        pair: [] for pair, count in counts.items() if count > 1 and not is_negated(pair[2])
    }
    for chunk in chunks:
        for row, pair in enumerate(_pairs(chunk)):
            if pair in reports:
                reports[pair].append(cell := chunk.columns["frequency"][row])
                try:
                    parse_frequency(cell)
                except ValueError as error:
                    raise chunk.fault(row, str(error)) from error
    return {pair: _pool(cells) for pair, cells in reports.items()}


def _pool(cells: list[str]) -> str:
    """Counts of patients add up. Their share is then averaged with any shares that come without counts."""
    counted = [found for cell in cells if (found := _COUNT.fullmatch(cell))]
    shares = [parse_frequency(cell) for cell in cells if not _COUNT.fullmatch(cell)]
    if counted:
        shares.append(sum(int(found[1]) for found in counted) / sum(int(found[2]) for found in counted))
    known = [share for share in shares if not math.isnan(share)]
    # A row with no frequency still says that the disease has the feature.
    return repr(fmean(known)) if any(known) or len(known) == len(shares) else ""
