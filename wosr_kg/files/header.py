"""Which row of a table is its header, and where the wanted columns are in it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from wosr_kg.errors import SourceError
from wosr_kg.files.streams import malformed

SEARCHED_ROWS = 200
_CHUNK_CELLS = 1 << 15


@dataclass(frozen=True)
class Cells:
    """Rows of a table, by column: all of the file's columns, as written."""

    lines: Sequence[int]
    columns: Sequence[Sequence[str]]


def in_chunks(rows: Iterator[tuple[int, list[str]]], width: int) -> Iterator[Cells]:
    while chunk := dict(islice(rows, _CHUNK_CELLS // width + 1)):
        yield Cells(list(chunk), list(zip(*chunk.values(), strict=True)))


def title_key(title: str) -> str:
    return title.strip().casefold()


class Header:
    """The columns that a caller wants. `find` gives them their `places`."""

    def __init__(
        self, path: Path, required: Sequence[str], optional: Sequence[str], renamed: Mapping[str, str]
    ) -> None:
        self.path = path
        self.titles = {name: renamed.get(name, name) for name in (*required, *optional)}
        self.keys = {name: title_key(title) for name, title in self.titles.items()}
        # A column that the user named is one that they expect.
        self.required = [*required, *(name for name in optional if name in renamed)]
        self.places: dict[str, int] = {}
        self.width = 0  # up to the last column that has a title
        self._nearest: Sequence[str] = ()

    def find(self, line: int, row: Sequence[str]) -> bool:
        """Take `row` as the header, if it is one."""
        if self.is_header(row):
            self.keys = self._keys_in(row)
            self.places = self.places_in(line, row)
            self.width = max(place for place, title in enumerate(row, 1) if title.strip())
        else:
            self._nearest = max(self._nearest, row, key=self._likeness)
        return bool(self.places)

    def is_header(self, row: Iterable[str]) -> bool:
        return not self._missing(row)

    def places_in(self, line: int, row: Sequence[str]) -> dict[str, int]:
        found = [title_key(cell) for cell in row]
        keys = self._keys_in(row)
        for name, key in keys.items():
            if found.count(key) > 1:
                raise malformed(self.path, line, f"two columns are called {self.titles[name]!r}; rename one")
        return {name: found.index(key) for name, key in keys.items() if key in found}

    def not_found(self) -> SourceError:
        missing = self._missing(self._nearest)
        wanted = " or ".join(repr(self.titles[name]) for name in missing)
        found = ", ".join([repr(cell.strip()[:40]) for cell in self._nearest if cell.strip()][:20])
        if not found:
            return SourceError(f"{self.path} is empty: it needs a header with {', '.join(self.required)}")
        return SourceError(
            f"{self.path} has no column called {wanted}; found {found}. Add a header row, "
            f"or say which column to use with --column NAME=TITLE (--column {missing[0]}=...)"
        )

    def _missing(self, row: Iterable[str]) -> list[str]:
        found = set(map(title_key, row))
        keys = self._keys_in(found)
        return [name for name in self.required if keys[name] not in found]

    def _keys_in(self, row: Iterable[str]) -> dict[str, str]:
        """A command reads several tables, and the title that the user gave may be that of only one."""
        found = set(map(title_key, row))
        return {name: name if key not in found and name in found else key for name, key in self.keys.items()}

    def _likeness(self, row: Sequence[str]) -> tuple[int, bool, int]:
        filled = [cell for cell in row if cell.strip()]
        is_content = bool(filled) and not filled[0].startswith("#")
        return -len(self._missing(row)), is_content, min(len(filled), 2)
