"""Which row of a table is its header, and the wanted columns of the rows below it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

from wosr_kg.errors import SourceError
from wosr_kg.files.streams import malformed
from wosr_kg.files.tables.cells import title_key

SEARCHED_ROWS = 200
CHUNK_ROWS = 2048


@dataclass(frozen=True)
class Columns:
    """The columns that a reader wants, by name. A column's title is its name, unless it has another here."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)  # other usual titles
    renamed: Mapping[str, str] = field(default_factory=dict)  # titles that the user gave

    def titles(self, name: str) -> list[str]:
        """A command reads several tables, and the title that the user gave may be that of only one."""
        return [self.renamed.get(name, name), name, *self.aliases.get(name, ())]


@dataclass(frozen=True)
class Chunk:
    """Some rows, by column. `lines` holds the line of `source` on which each row starts."""

    source: str
    lines: Sequence[int]
    columns: Mapping[str, Sequence[str]]
    unit: str = "line"  # what `lines` count

    def where(self, kept: Sequence[bool]) -> "Chunk":
        columns = {name: list(compress(column, kept)) for name, column in self.columns.items()}
        return replace(self, lines=list(compress(self.lines, kept)), columns=columns)

    def fault(self, row: int, reason: str) -> SourceError:
        return SourceError(f"{self.source}, {self.unit} {self.lines[row]}: {reason}")

    def require_filled(self, *names: str) -> None:
        for name in names:
            if not all(self.columns[name]):
                raise self.fault(self.columns[name].index(""), f"the {name} is missing")


class Header:
    """`find` gives the wanted columns their `places`, and `chunk` then cuts them out of rows."""

    def __init__(self, source: object, columns: Columns) -> None:
        self.source = str(source)
        self.places: dict[str, int] = {}
        self.width = 0  # up to the last column that has a title
        self._columns = columns
        names = (*columns.required, *columns.optional)
        self._keys = {name: list(map(title_key, columns.titles(name))) for name in names}
        # A column that the user named is one that they expect.
        self._expected = [name for name in names if name in columns.required or name in columns.renamed]
        self._nearest: Sequence[str] = ()
        self._first_title = ""

    def find(self, line: int | None, row: Sequence[str]) -> bool:
        """Take `row` as the header, if it is one."""
        if not self.is_header(row):
            self._nearest = max(self._nearest, row, key=self._likeness)
            return False
        self.places = self._places_in(line, row)
        self.width = max(place for place, title in enumerate(row, 1) if title.strip())
        self._first_title = row[self.places[self._expected[0]]].strip().casefold()
        return True

    def is_header(self, row: Iterable[str]) -> bool:
        return not self._missing(row)

    def not_found(self) -> SourceError:
        missing = self._missing(self._nearest)
        wanted = " or ".join(repr(self._columns.titles(name)[0]) for name in missing)
        found = ", ".join([repr(cell.strip()[:40]) for cell in self._nearest if cell.strip()][:20])
        if not found:
            return SourceError(f"{self.source} is empty: it needs a header with {', '.join(self._expected)}")
        return SourceError(
            f"{self.source} has no column called {wanted}; found {found}. Add a header row, "
            f"or say which column to use with --column NAME=TITLE (--column {missing[0]}=...)"
        )

    def chunk(self, lines: Sequence[int], columns: Sequence[Sequence[str]]) -> Chunk:
        """The wanted ones of all `columns`, stripped, without empty rows and repeats of the header."""
        cells = {name: list(map(str.strip, columns[place])) for name, place in self.places.items()}
        chunk = Chunk(self.source, lines, cells)
        # Rows to drop are rare, and any one column gives them away.
        first = cells[self._expected[0]]
        telltales = {"", self._first_title, *(key for keys in self._keys.values() for key in keys)}
        if telltales.isdisjoint(map(str.casefold, set(first))):
            return chunk
        kept = (
            cell.casefold() not in telltales or self._is_data(line, row)
            for cell, line, row in zip(first, lines, zip(*columns, strict=True), strict=True)
        )
        return chunk.where(list(kept))

    def _is_data(self, line: int, row: Sequence[str]) -> bool:
        # With one column only, its title could as well be a value: "term" is a term.
        if len(self.places) > 1 and self.is_header(row) and len(places := self._places_in(line, row)) > 1:
            if places != self.places:
                raise malformed(self.source, line, "a second header, with other columns; split the file here")
            return False
        return bool("".join(row).strip())

    def _places_in(self, line: int | None, row: Sequence[str]) -> dict[str, int]:
        found = list(map(title_key, row))
        places = {}
        for name, keys in self._keys.items():
            if key := next((key for key in keys if key in found), None):
                places[name] = found.index(key)
                if found.count(key) > 1:
                    raise malformed(self.source, line, f"two columns are called {key!r}; rename one")
        return places

    def _missing(self, row: Iterable[str]) -> list[str]:
        found = set(map(title_key, row))
        return [name for name in self._expected if found.isdisjoint(self._keys[name])]

    def _likeness(self, row: Sequence[str]) -> tuple[int, bool, int]:
        filled = [cell for cell in row if cell.strip()]
        is_content = bool(filled) and not filled[0].startswith("#")
        return -len(self._missing(row)), is_content, min(len(filled), 2)
