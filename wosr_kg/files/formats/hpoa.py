"""phenotype.hpoa, the Human Phenotype Ontology's annotations of diseases."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, count

import numpy as np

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
    kept = list(rows.applied(_named(chunk, rows) for chunk in chunks))
    frequencies = [list(chunk.columns["frequency"]) for chunk in kept]
    for places in _repeats(kept):
        for number, row in places:
            try:
                parse_frequency(frequencies[number][row])
            except ValueError as error:
                raise kept[number].fault(row, str(error)) from error
        pooled = _pool([frequencies[number][row] for number, row in places])
        for number, row in places:
            frequencies[number][row] = pooled
    for chunk, column in zip(kept, frequencies, strict=True):
        yield replace(chunk, columns={**chunk.columns, "frequency": column})


def _named(chunk: Chunk, rows: RowFilter) -> Chunk:
    if "#" in "".join(chunk.columns["database id"]):  # the comments of a second file that was appended
        chunk = chunk.where([not cell.startswith("#") for cell in chunk.columns["database id"]])
    chunk.require_filled("database id", "hpo id", "aspect")
    diseases = chunk.columns["database id"]
    columns = {
        "resource": diseases,
        "concept": chunk.columns["hpo id"],
        "label": chunk.columns.get("disease name", [""] * len(diseases)),
    }
    if "database" in rows.columns:
        columns["database"] = [disease.partition(":")[0] for disease in diseases]
    return replace(chunk, columns={**chunk.columns, **columns})


def _repeats(chunks: list[Chunk]) -> Iterator[list[tuple[int, int]]]:
    """The chunks and rows of each disease and term that several studies report."""
    pairs = (zip(chunk.columns["resource"], chunk.columns["concept"], strict=True) for chunk in chunks)
    hashes = [np.fromiter(map(hash, some), np.int64) for some in pairs]  # to look at the few repeats only
    ordered = np.sort(np.concatenate([np.empty(0, np.int64), *hashes]))
    repeated = set(ordered[1:][ordered[1:] == ordered[:-1]].tolist())
    places = defaultdict(list)
    for number, (chunk, own) in enumerate(zip(chunks, hashes, strict=True)):
        cells = chunk.columns
        for row in compress(count(), map(repeated.__contains__, own.tolist())):
            if not is_negated(cells["qualifier"][row]):
                places[cells["resource"][row], cells["concept"][row]].append((number, row))
    return iter(places.values())


def _pool(cells: list[str]) -> str:
    """Counts of patients add up. Their share is then averaged with any shares that come without counts."""
    counted = [found for cell in cells if (found := _COUNT.fullmatch(cell))]
    shares = [parse_frequency(cell) for cell in cells if not _COUNT.fullmatch(cell)]
    if counted:
        shares.append(sum(int(found[1]) for found in counted) / sum(int(found[2]) for found in counted))
    known = [share for share in shares if not math.isnan(share)]
    # A row with no frequency still says that the disease has the feature.
    return repr(sum(known) / len(known)) if any(known) or len(known) == len(shares) else ""
