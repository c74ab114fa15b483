"""A file that the user named, with the glimpses of it by which a format knows it as its own."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from wosr_kg.files.json_file import JsonFile
from wosr_kg.files.safe_xml import SafeXml
from wosr_kg.files.streams import content_suffix, first_block, marked_encoding
from wosr_kg.files.tables.header import Columns, Header
from wosr_kg.files.tables.table_rows import TABLE_SUFFIXES, renamed_columns, top_rows
from wosr_kg.settings import Settings

_COMMENTS = re.compile(r"(?:\s++|[#!][^\r\n]*+)*+")
_XML = re.compile(r"<[?!]|<[\w.:-]+\s[^>]*xmlns|<(?:rdf:RDF|Ontology)\s")
_JSON = re.compile(r'(?:\[\s*)*+\{\s*["}]')
_ANNOTATIONS = Columns(["resource", "concept"])


@dataclass(frozen=True)
class SourceFile:
    """Without `descriptions`, a reader may leave out what search never reads, such as definitions."""

    path: Path
    settings: Settings
    descriptions: bool = False

    @cached_property
    def suffix(self) -> str:
        return content_suffix(self.path)

    @property
    def url(self) -> str:
        return self.path.resolve().as_uri()

    @property
    def is_pipe(self) -> bool:
        """A pipe can be read only once, so it allows no glimpse."""
        return self.path.exists() and not (self.path.is_file() or self.path.is_dir())

    @cached_property
    def head(self) -> str:
        """The first 128 KB of text."""
        content = b"" if self.is_pipe else first_block(self.path)
        return content.decode(marked_encoding(content), "replace")

    @cached_property
    def start(self) -> str:
        """The head, after any comments."""
        return _COMMENTS.sub("", self.head, count=1)

    @cached_property
    def xml(self) -> SafeXml | None:
        return SafeXml(self.path) if _XML.match(self.start) else None

    @cached_property
    def json(self) -> JsonFile | None:
        is_json = _JSON.match(self.start) or self.suffix in (".json", ".jsonld", ".jsonl", ".ndjson")
        return JsonFile(self.path) if is_json else None

    def columns(self, wanted: Columns) -> Columns:
        """`wanted`, with the titles that the user gave."""
        renamed = renamed_columns(self.settings, [*wanted.required, *wanted.optional])
        return Columns(wanted.required, wanted.optional, wanted.aliases, renamed)

    def has_header(self, wanted: Columns) -> bool:
        """Whether this is a table with these columns, and not one of annotations."""
        header = Header(self.path, self.columns(Columns(wanted.required, (), wanted.aliases)))
        return any(map(header.is_header, self.top_rows))

    @cached_property
    def top_rows(self) -> list[list[str]]:
        """The first rows of a table. There are none if it is one of annotations, as most are."""
        rows = []
        annotations = Header(self.path, self.columns(_ANNOTATIONS))
        for row in top_rows(self.path) if self.suffix in TABLE_SUFFIXES and not self.is_pipe else ():
            if annotations.is_header(row):
                return []
            rows.append(row)
        return rows
