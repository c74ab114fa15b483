"""The file formats, one module each. To add one, write its module here and list it in `FORMATS`.

A module has `recognises(file)`, which looks at a `SourceFile`, and one of two readers. A format of ontologies
has `read(file)`, which gives `Rdf`. A format of annotations has `read_annotations(file, rows)`, which gives
chunks with the columns resource and concept, and if it knows them, label, frequency and qualifier.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import cast

from wosr_kg.arguments import is_frame
from wosr_kg.errors import SourceError
from wosr_kg.files.formats import (
    annotation_table,
    gaf,
    hpoa,
    jskos,
    json_ld,
    obo,
    obo_graphs,
    owl_functional,
    owl_xml,
    rdf_turtle,
    rdf_xml,
    taxonomy_paths,
    taxonomy_table,
)
from wosr_kg.files.rdf import Rdf
from wosr_kg.files.source_file import SourceFile
from wosr_kg.files.streams import utf8_blocks
from wosr_kg.files.tables.header import Chunk
from wosr_kg.files.tables.row_filter import RowFilter
from wosr_kg.records import Notice
from wosr_kg.settings import Settings

# The first that recognises a file reads it.
FORMATS = (
    gaf,
    hpoa,
    taxonomy_table,
    taxonomy_paths,
    annotation_table,
    owl_xml,
    rdf_xml,
    owl_functional,
    obo_graphs,
    jskos,
    json_ld,
    obo,
    rdf_turtle,
)

_REFUSED = {
    r"(?:Prefix:\s+[\w.-]*:\s*<|Ontology:\s+(?:<[^>]*>\s*)*(?:[A-Z]\w+:\s|\Z))": (
        "is in OWL Manchester syntax, which is not read; save it as Turtle (Protégé, or `robot convert`)"
    ),
    r"(?i:(?:<\?xml[^>]*>\s*)?(?:<!doctype html|<html[\s>]))": "is a web page; download the raw file",
    r"version https://git-lfs": "is a Git LFS pointer; fetch its content with `git lfs pull`",
    r"PK\x03\x04": "is a damaged zip archive, or a workbook under another name",
}


def holds_annotations(source: object, settings: Settings) -> bool:
    """Whether a source is read as rows of annotations. Any other is read as RDF."""
    if not isinstance(source, Path):
        return is_frame(source) or isinstance(source, Mapping)
    file = SourceFile(source, settings)
    formats = [each for each in FORMATS if hasattr(each, "read_annotations")]
    # The first test is the cheap one: some formats of ontologies parse a file to recognise it.
    return any(each.recognises(file) for each in formats) and _format_of(file) in formats


def read_annotation_rows(source: object, settings: Settings, rows: RowFilter) -> Iterator[Chunk]:
    """Raises SourceError or LimitError."""
    if not isinstance(source, Path):
        return annotation_table.read_object(source, settings, rows)
    file = SourceFile(source, settings)
    found = (each for each in FORMATS if hasattr(each, "read_annotations") and each.recognises(file))
    return cast(Iterator[Chunk], next(found, annotation_table).read_annotations(file, rows))


def read_ontology(file: SourceFile) -> Rdf:
    """Check a file against the limits, and prepare it for parsing. Raises SourceError or LimitError."""
    path = file.path
    if file.is_pipe:
        raise SourceError(f"{path} is a pipe or a device; RDF is read more than once, so save it to a file")
    if not file.head.strip() and not any(block.strip() for block in utf8_blocks(path)):
        empty = Rdf.of_turtle(path, [])
        empty.notices = Notice.about("empty-file", "files that hold nothing", [path.name])
        return empty
    for pattern, reason in _REFUSED.items():
        if re.match(pattern, file.start) and not annotation_table.recognises(file):
            raise SourceError(f"{path} {reason}")
    found = _format_of(file)
    if not hasattr(found, "read"):
        raise SourceError(f"{path} holds annotations, not an ontology")
    return cast(Rdf, found.read(file))


def _format_of(file: SourceFile) -> ModuleType:
    return next(each for each in FORMATS if each.recognises(file))
