"""RDF/XML."""

from pyoxigraph import RdfFormat

from wosr_kg.files.rdf import Rdf
from wosr_kg.files.source_file import SourceFile
from wosr_kg.files.streams import malformed


def recognises(file: SourceFile) -> bool:
    return file.xml is not None


def read(file: SourceFile) -> Rdf:
    assert file.xml
    if ":" not in file.xml.root:
        raise malformed(
            file.path, None, f"XML with the root <{file.xml.root}> is neither RDF/XML nor OWL/XML"
        )
    return Rdf(str(file.path), RdfFormat.RDF_XML, file.xml.blocks, file.xml.prefixes, file.url)
