"""A taxonomy as "A > B > C" paths: a table's column, or lines that may each start with "id - "."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from wosr_kg.files import limits
from wosr_kg.files.rdf import Rdf
from wosr_kg.files.source_file import SourceFile
from wosr_kg.files.streams import malformed
from wosr_kg.files.tables.cells import split_cell, title_key
from wosr_kg.files.tables.delimited import lines_of
from wosr_kg.files.tables.header import Columns
from wosr_kg.files.tables.sheets import sheets_of
from wosr_kg.files.tables.table_rows import is_workbook, read_rows, read_table
from wosr_kg.files.taxa import Taxon, as_skos, name_key
from wosr_kg.records import Notice

_COLUMNS = Columns(
    ["path"],
    ["id", "synonym"],
    aliases={
        "path": ("paths", "category path", "full path", "breadcrumb", "taxonomy", "hierarchy"),
        "id": ("code", "category id", "concept"),
        "synonym": ("synonyms",),
    },
)
# Over a lone column, these are titles too.
_LONE_TITLES = {"concept", "category", "categories", "name", "label"}
_ID = re.compile(r'"?([^\s>",;]+?)"?(?:\s+[-–:]\s+|:\s+|(\s*[\t,;])\s*)(.+)', re.DOTALL)
_QUOTED = re.compile(r'"(?:[^"]++|"")*+"')
_CODE = re.compile(r"\d|://")


class _Entry(NamedTuple):
    line: int
    id: str
    path: str
    synonyms: str = ""


def recognises(file: SourceFile) -> bool:
    if not file.top_rows or file.start.startswith(("<", "@")):
        return False
    if not file.has_header(_COLUMNS) and any(map(_may_head_annotations, file.top_rows)):
        return False
    texts = (
        [file.start, *map("".join, file.top_rows)] if "\0" not in file.head else map("".join, file.top_rows)
    )
    return any(">" in text for text in texts)


def _may_head_annotations(row: list[str]) -> bool:
    """Annotations may name their concepts by paths, and lack only `--column resource=`."""
    titles = set(map(title_key, row)) - {""}
    return len(titles) > 1 and not titles.isdisjoint(("resource", "concept"))


def read(file: SourceFile) -> Rdf:
    has_header = file.has_header(_COLUMNS)
    entries = _with_ids(list(_table_entries(file))) if has_header else _line_entries(file)
    tree = _Tree()
    for entry in sorted(entries, key=lambda entry: (entry.path.count(">"), not entry.id)):
        if entry.path.count(">") > limits.NESTING_DEPTH:
            raise limits.too_deep(file.path, entry.line)
        try:
            tree.add(entry.path, entry.id).synonyms += split_cell(entry.synonyms)
        except ValueError as error:
            raise malformed(file.path, entry.line, str(error)) from error
    rdf = as_skos(file, list(dict.fromkeys(tree.children.values())))
    return rdf if has_header else replace(rdf, notices=_possible_title(file, entries))


class _Tree:
    """Shorter paths must come first, so that a parent has its id before a child implies it."""

    def __init__(self) -> None:
        self.children: dict[tuple[Taxon | None, str], Taxon] = {}  # by parent and label
        self._by_path: dict[str, Taxon] = {}  # as written
        self._by_id: dict[str, Taxon] = {}

    def add(self, path: str, identifier: str = "") -> Taxon:
        """One id at two places is one concept with two parents. Raises ValueError."""
        above, mark, label = map(str.strip, path.rpartition(">"))
        if not label:
            raise ValueError("the path has an empty step")
        parent = (self._by_path.get(above) or self.add(above)) if mark else None
        if (taxon := self.children.get(key := (parent, name_key(label)))) is None:
            taxon = Taxon(" > ".join(map(str.strip, path.split(">"))), label)
            if identifier:
                taxon = self._by_id.setdefault(identifier, Taxon(identifier, label, has_id=True))
            taxon.parents += [parent] if parent else []
        if identifier and taxon.name != identifier:
            raise ValueError(f"{path!r} already has the id {taxon.name!r}")
        if taxon.label != label and name_key(taxon.label) != key[1]:
            raise ValueError(f"the id {identifier!r} is already that of {taxon.label!r}")
        self.children[key] = self._by_path[path] = taxon
        return taxon


def _table_entries(file: SourceFile) -> Iterator[_Entry]:
    for chunk in read_table(file.path, file.columns(_COLUMNS)):
        chunk.require_filled("path")
        blank = [""] * len(chunk.lines)
        yield from map(_Entry, chunk.lines, *(chunk.columns.get(n, blank) for n in ("id", "path", "synonym")))


def _line_entries(file: SourceFile) -> list[_Entry]:
    if is_workbook(file.path):
        lines = [(line, "\t".join(row)) for _, rows in sheets_of(file.path) for line, row in rows]
    else:
        lines = list(enumerate(lines_of(file.path), 1))
    entries = [_Entry(line, "", _unquoted(text)) for line, text in lines]
    entries = _with_ids([entry for entry in entries if entry.path and not entry.path.startswith("#")])
    paths = [entry for entry in entries if ">" in entry.path]
    for mark in "\t" if file.suffix == ".txt" else "\t,;":
        if paths and all(mark in entry.path for entry in entries):
            # Some other table. Unless it has a column `path`, this refuses it for lacking annotations.
            next(read_rows(file.path, ["resource", "concept"]), None)
    if paths and all(entry.id for entry in paths):  # so what stands above the first id is a title
        return entries[next(place for place, entry in enumerate(entries) if entry.id) :]
    return entries[1:] if entries and title_key(entries[0].path) in _LONE_TITLES else entries


def _unquoted(text: str) -> str:
    text = text.strip(" \t\n\xa0,;")
    return text[1:-1].replace('""', '"').strip() if _QUOTED.fullmatch(text) else text


def _with_ids(entries: list[_Entry]) -> list[_Entry]:
    """Take the first word of a path for its id if it has a digit, or if every path has another one."""
    found = [None if entry.id else _ID.fullmatch(entry.path) for entry in entries]
    words = [start and start[1] for start, entry in zip(found, entries, strict=True) if ">" in entry.path]
    on_every_path = all(words)
    are_distinct = on_every_path and len(set(words)) == len(words) > 1

    def split(entry: _Entry, start: re.Match[str] | None) -> _Entry:
        if start is None:
            return entry
        word, separator, path = start.groups()
        has_digit = bool(_CODE.search(word))
        # A comma is common in a label, so more must speak for it than for " - ".
        is_id = (has_digit and on_every_path) if separator else (has_digit or are_distinct)
        return entry._replace(id=word, path=_unquoted(path)) if is_id else entry

    return list(map(split, entries, found))


def _possible_title(file: SourceFile, entries: list[_Entry]) -> list[Notice]:
    """A first line that nothing stands below may be a concept or a title, and only its author knows."""
    roots = {name_key(entry.path.partition(">")[0]) for entry in entries if ">" in entry.path}
    doubtful = [entry.path for entry in entries[:1] if not entry.id and ">" not in entry.path]
    message = f"the first line of {file.path.name} was read as a concept; if it is a title, start it with #"
    return Notice.about("possible-title", message, (path for path in doubtful if name_key(path) not in roots))
