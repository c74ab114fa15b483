"""`--rows COLUMN=A|B` and `--rows COLUMN!=A`: which rows of an annotation file count."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from wosr_kg.errors import SourceError, UsageError
from wosr_kg.files.tables.cells import split_cell, title_key
from wosr_kg.records import Notice

if TYPE_CHECKING:  # opening a saved index needs `canonical_rows`, but no reader
    from wosr_kg.files.tables.header import Chunk

_CONDITION = re.compile(r"(.+?)(!?=)=?(.*)", re.DOTALL)


@dataclass
class _Condition:
    column: str
    negated: bool
    values: frozenset[str]
    verdicts: dict[str, bool] = field(default_factory=dict)  # on each cell that was seen

    @classmethod
    def of(cls, text: str) -> "_Condition":
        found = _CONDITION.fullmatch(text.strip())
        if not found or found[1].endswith(("<", ">", "!")):
            raise UsageError(f"--rows takes COLUMN=A|B or COLUMN!=A, not {text!r}")
        values = frozenset(value.strip().casefold() for value in found[3].split("|"))
        return cls(title_key(found[1]), found[2] == "!=", values)

    def __str__(self) -> str:
        return f"{self.column}{'!' * self.negated}={'|'.join(sorted(self.values))}"

    def applied(self, chunk: "Chunk") -> "Chunk":
        cells = chunk.columns[self.column]
        for cell in set(cells) - self.verdicts.keys():
            self.verdicts[cell] = self.values.isdisjoint(_values_in(cell)) == self.negated
        kept = list(map(self.verdicts.__getitem__, cells))
        return chunk if all(kept) else chunk.where(kept)

    def unseen(self) -> set[str]:
        return set(self.values).difference(*map(_values_in, self.verdicts))

    def seen(self) -> str:
        return ", ".join(map(repr, sorted(self.verdicts)[:20]))


def _values_in(cell: str) -> set[str]:
    """A cell may list several values, and "9606" names "taxon:9606" too."""
    parts = split_cell(cell.casefold()) or [""]
    return {*parts, *(part.rpartition(":")[2] for part in parts)}


def canonical_rows(texts: Iterable[str]) -> list[str]:
    """The conditions in one spelling and order, as an index records them. Raises UsageError."""
    return sorted({str(_Condition.of(text)) for text in texts})


class RowFilter:
    """A row counts if it meets every condition. Letter case is ignored."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._given = [_Condition.of(text) for text in texts]
        self._defaults: list[_Condition] = []
        self.columns = list(dict.fromkeys(condition.column for condition in self._given))

    def by_default(self, text: str) -> None:
        """Add a format's own condition, unless the user has one on that column."""
        if (condition := _Condition.of(text)).column not in self.columns:
            self._defaults.append(condition)

    def check_columns(self, source: object, known: Iterable[str]) -> None:
        known = list(known)
        if unknown := [column for column in self.columns if column not in known]:
            raise SourceError(f"--rows: {source} has no column {unknown[0]!r}; it has {', '.join(known)}")

    def applied(self, chunks: Iterable["Chunk"]) -> Iterator["Chunk"]:
        """Raises SourceError at the end if the user's conditions left no row."""
        source, is_empty = "", True
        for chunk in chunks:
            source = chunk.source
            for condition in (*self._given, *self._defaults):
                chunk = condition.applied(chunk)
            if chunk.lines:
                is_empty = False
                yield chunk
        if is_empty and source and self._given:
            had = "; ".join(f"{each.column} holds {each.seen()}" for each in self._given if each.verdicts)
            raise SourceError(f"--rows keeps no row of {source}; {had}")

    def notices(self, source: object) -> list[Notice]:
        """A value that no row has is likely a typing error."""
        unseen = [f"{each.column}={value}" for each in self._given for value in each.unseen()]
        return Notice.about("unmatched-rows", f"--rows names values that no row of {source} has", unseen)
