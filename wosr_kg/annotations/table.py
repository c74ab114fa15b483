"""Annotation tables. They stay columns: as triples, a large one would take fifty times the memory."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from wosr_kg.annotations.pairs import Column, Pairs
from wosr_kg.errors import SourceError, UsageError, choose
from wosr_kg.files.table_rows import Chunk, parse_number, read_table
from wosr_kg.iris import is_iri
from wosr_kg.records import NAME_LISTS, Notice
from wosr_kg.scoring.collection import Frequencies
from wosr_kg.settings import Settings
from wosr_kg.store.prefixes import Prefixes

COLUMNS = ("resource", "concept", "label", "frequency", "request", "relevance", *NAME_LISTS)


@dataclass(frozen=True)
class Table:
    path: Path
    pairs: Pairs
    labels: Mapping[str, str]  # by resource IRI
    written: Mapping[str, str]  # what each minted IRI was in the table
    notices: Sequence[Notice]


def split_cell(cell: str) -> list[str]:
    """The names in a cell that may hold several."""
    return [name for part in cell.split("|") if (name := part.strip())]


def renamed_columns(settings: Settings, names: Sequence[str]) -> dict[str, str]:
    """The part of `--column` that concerns a table with these columns."""
    for name in settings.column:
        choose("column", name, dict.fromkeys(COLUMNS))
    return {name: title for name, title in settings.column.items() if name in names}


def read_annotations(path: Path, prefixes: Prefixes, settings: Settings) -> Table:
    if not is_iri(settings.base):
        raise UsageError(f"the base must be an absolute IRI, not {settings.base!r}")
    resources, concepts = Column(), Column()
    labels: dict[str, str] = {}
    frequencies: list[Frequencies] = []
    bare: list[str] = []
    required, optional = ("resource", "concept"), ("label", "frequency")
    for chunk in read_table(path, required, optional, renamed=renamed_columns(settings, required + optional)):
        names, cells = chunk.columns["resource"], chunk.columns["concept"]
        if not all(names):
            raise SourceError(f"{path}, line {chunk.lines[names.index('')]}: the resource is missing")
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
        if "frequency" in chunk.columns:
            frequencies.append(_frequencies(path, chunk).repeat(repeats))

    names = list(resources.numbers)
    iris = [prefixes.resource(name, settings.base) for name in names]
    frequency = np.concatenate(frequencies) if frequencies else None
    pairs = Pairs(iris, list(concepts.numbers), resources.array(), concepts.array(), frequency)
    both = zip(names, iris, strict=True)
    return Table(
        path,
        _spellings_merged(pairs),
        labels={iris[resources.numbers[name]]: label for name, label in labels.items()},
        written={iri: name for name, iri in both if iri != name and iri.startswith(settings.base)},
        notices=Notice.about(
            "empty-annotation", f"rows of {path.name} with no concept were left out", bare, len(bare)
        ),
    )


def _spellings_merged(pairs: Pairs) -> Pairs:
    """A CURIE and the IRI that it spells are one resource."""
    if len(set(pairs.resources)) == len(pairs.resources):
        return pairs
    merged = Column()
    merged.extend_coded(pairs.resources, pairs.resource)
    return replace(pairs, resources=list(merged.numbers), resource=merged.array())


def _frequencies(path: Path, chunk: Chunk) -> Frequencies:
    cells = chunk.columns["frequency"]
    values = {}
    for cell in dict.fromkeys(cells):
        try:
            values[cell] = parse_frequency(cell)
        except ValueError as error:
            raise SourceError(f"{path}, line {chunk.lines[cells.index(cell)]}: {error}") from error
    return np.fromiter(map(values.__getitem__, cells), np.float32, len(cells))


def parse_frequency(text: str) -> float:
    """A share from 0 to 1, or NaN if it is not known. Raises ValueError."""
    if text.lower() in ("", "-", "na", "n/a", "#n/a", "nan", "null", "none", "unknown"):
        return math.nan
    try:
        if 0 <= (share := parse_number(text)) <= 1:
            return share
    except ValueError:
        pass
    raise ValueError(f"the frequency {text!r} is not a share from 0 to 1, such as 0.25, 25% or 1/4")
