"""JSON-LD."""

from functools import partial

from pyoxigraph import RdfFormat

from wosr_kg.files import nesting
from wosr_kg.files.rdf import Rdf
from wosr_kg.files.source_file import SourceFile
from wosr_kg.files.streams import utf8_blocks


def recognises(file: SourceFile) -> bool:
    return file.json is not None


def read(file: SourceFile) -> Rdf:
    assert file.json
    for value in file.json.values:
        nesting.check_json_ld(file.path, value)
    return Rdf(str(file.path), RdfFormat.JSON_LD, partial(utf8_blocks, file.path), base=file.url)
