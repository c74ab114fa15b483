"""Annotation tables. They stay columns: as triples, a large one would take fifty times the memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from wosr_kg.annotations.pairs import Column, Pairs
from wosr_kg.errors import UsageError
from wosr_kg.files.formats import read_annotation_rows
from wosr_kg.files.tables.cells import is_negated, parse_frequency, split_cell
from wosr_kg.files.tables.header import Chunk
from wosr_kg.files.tables.row_filter import RowFilter
from wosr_kg.iris import is_iri
from wosr_kg.records import Notice
from wosr_kg.scoring.collection import Frequencies
from wosr_kg.settings import Settings
from wosr_kg.store.prefixes import Prefixes


@dataclass(frozen=True)
class Table:
    name: str  # of the file, or of the kind of object
    pairs: Pairs
    labels: Mapping[str, str]  # by resource IRI
    written: Mapping[str, str]  # what each minted IRI was in the table
    notices: Sequence[Notice]


def read_annotations(source: object, prefixes: Prefixes, settings: Settings) -> Table:
    """From a file, a frame or a mapping. There is a pair for each row, those of frequency 0 included."""
    if not is_iri(settings.base):
        raise UsageError(f"the base must be an absolute IRI, not {settings.base!r}")
    resources, concepts = Column(), Column()
    labels: dict[str, str] = {}
    frequencies: list[Frequencies | int] = []
    bare: list[str] = []
    rows = RowFilter(settings.rows)
    for chunk in read_annotation_rows(source, settings, rows):
        chunk.require_filled("resource")
        names, cells = chunk.columns["resource"], chunk.columns["concept"]
        for name, label in dict.fromkeys(zip(names, chunk.columns.get("label", ()), strict=False)):
            if label:
                labels.setdefault(name, label)
        repeats: int | list[int] = 1
        if not all(cells) or "|" in "".join(cells):
            several = list(map(split_cell, cells))
            repeats, cells = list(map(len, several)), list(chain.from_iterable(several))
            bare += (name for name, count in zip(names, repeats, strict=True) if not count)
        resources.extend(names, repeats)
        concepts.extend(cells)
        shares = _frequencies(chunk)
        frequencies.append(len(cells) if shares is None else shares.repeat(repeats))

    names = list(resources.numbers)
    iris = [prefixes.resource(name, settings.base) for name in names]
    title = source.name if isinstance(source, Path) else type(source).__name__
    pairs = Pairs(iris, list(concepts.numbers), resources.array(), concepts.array(), _joined(frequencies))
    both = zip(names, iris, strict=True)
    return Table(
        title,
        _spellings_merged(pairs),
        labels={iris[resources.numbers[name]]: label for name, label in labels.items()},
        written={iri: name for name, iri in both if iri != name and iri.startswith(settings.base)},
        notices=[
            *Notice.about(
                "empty-annotation", f"rows of {title} with no concept were left out", bare, len(bare)
            ),
            *rows.notices(title),
        ],
    )


def _spellings_merged(pairs: Pairs) -> Pairs:
    """A CURIE and the IRI that it spells are one resource."""
    if len(set(pairs.resources)) == len(pairs.resources):
        return pairs
    merged = Column()
    merged.extend_coded(pairs.resources, pairs.resource)
    return replace(pairs, resources=list(merged.numbers), resource=merged.array())


def _frequencies(chunk: Chunk) -> Frequencies | None:
    """A row that says NOT has the frequency 0."""
    cells, shares = chunk.columns.get("frequency"), None
    if cells is not None:
        values = {}
        for cell in dict.fromkeys(cells):
            try:
                values[cell] = parse_frequency(cell)
            except ValueError as error:
                raise chunk.fault(cells.index(cell), str(error)) from error
        shares = np.fromiter(map(values.__getitem__, cells), np.float32, len(cells))
    qualifiers = chunk.columns.get("qualifier", ())
    if negations := set(filter(is_negated, set(qualifiers))):
        is_absent = [qualifier in negations for qualifier in qualifiers]
        return np.where(is_absent, np.float32(0), np.float32("nan") if shares is None else shares)
    return shares


def _joined(parts: Sequence[Frequencies | int]) -> Frequencies | None:
    """A number stands for that many unknown frequencies, so that a table with none holds no array."""
    if all(isinstance(part, int) for part in parts):
        return None
    return np.concatenate(
        [np.full(part, np.nan, np.float32) if isinstance(part, int) else part for part in parts]
    )
