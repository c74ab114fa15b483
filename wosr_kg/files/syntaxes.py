"""Which syntax a file is in, and how each becomes text for pyoxigraph. Content counts for more than names."""

import codecs
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path

from pyoxigraph import RdfFormat, parse

from wosr_kg.errors import SourceError
from wosr_kg.files import limits, nesting
from wosr_kg.files.obo import OboReader
from wosr_kg.files.rdf import Rdf
from wosr_kg.files.safe_xml import SafeXml
from wosr_kg.files.streams import (
    as_stream,
    byte_blocks,
    first_block,
    malformed,
    marked_encoding,
    plain_name,
    text_blocks,
)
from wosr_kg.iris import escape_iri
from wosr_kg.vocabulary import OWL, RDF

_CONVERT = "which is not read; save it as RDF/XML or Turtle (Protégé, or `robot convert`)"
_REFUSED = {
    r"(?:Prefix|Ontology)\s*\(": f"is in OWL functional syntax, {_CONVERT}",
    r"(?:Prefix:\s+[\w.-]*:\s*<|Ontology:\s+(?:<[^>]*>\s*)*(?:[A-Z]\w+:\s|\Z))": (
        f"is in OWL Manchester syntax, {_CONVERT}"
    ),
    r"(?i:(?:<\?xml[^>]*>\s*)?(?:<!doctype html|<html[\s>]))": "is a web page; download the raw file",
    r"version https://git-lfs": "is a Git LFS pointer; fetch its content with `git lfs pull`",
    r"PK\x03\x04": "is a zip archive; unpack it first",
}
_COMMENTS = re.compile(r"(?:\s++|[#!][^\r\n]*+)*+")
_XML = re.compile(r"<[?!]|<[\w.:-]+\s[^>]*xmlns|<(?:rdf:RDF|Ontology)\s")
_JSON = re.compile(r'(?:\[\s*)*+\{\s*["}]')
_OBO = re.compile(r"format-version:|(?:(?:[\w-]+:|!)[^\r\n]*+\s++)*+\[(?:Term|Typedef|Instance)\]")
_TERM = r'(?:<[^>\s]*>|_:\S+|"(?:[^"\\\n]|\\.)*+"\S*)'
_QUAD = re.compile(rf"(?m)^(?:{_TERM}[ \t]+){{3}}{_TERM}\s*\.\s*$")
_JSON_SUFFIXES = (".jsonld", ".json")


def read_rdf(path: Path, *, descriptions: bool) -> Rdf:
    """Check a file against the limits, and prepare it for parsing. Raises SourceError or LimitError."""
    start = _start(path)
    suffix, base = plain_name(path).suffix.lower(), path.resolve().as_uri()
    if _XML.match(start):
        return _xml(path, base)
    if _JSON.match(start) or suffix in _JSON_SUFFIXES:
        nesting.check_json(path, b"".join(_utf8(path)))
        return Rdf(str(path), RdfFormat.JSON_LD, partial(_utf8, path), base=base)
    if _OBO.match(start) or (suffix == ".obo" and not start.startswith(("@", "<"))):
        idspaces: dict[str, str] = {}
        turtle = list(OboReader(path, idspaces, descriptions=descriptions).turtle())
        return Rdf(str(path), RdfFormat.TURTLE, lambda: turtle, idspaces)
    # TriG includes Turtle, which includes N-Triples.
    is_quads = start.startswith(("<", "_:")) and (suffix == ".nq" or _QUAD.search(start))
    syntax = RdfFormat.N_QUADS if is_quads else RdfFormat.TRIG
    return Rdf(str(path), syntax, partial(_utf8, path), _survey_turtle(path, base), base)


def _start(path: Path) -> str:
    """The file's first text, after any comments."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise SourceError(f"{path} is a pipe or a device; RDF is read more than once, so save it to a file")
    head = first_block(path)
    text = head.decode(marked_encoding(head), "replace")
    if not text.strip() and not any(block.strip() for block in _utf8(path)):
        raise SourceError(f"{path} is empty")
    start = _COMMENTS.sub("", text, count=1)
    for pattern, reason in _REFUSED.items():
        if re.match(pattern, start):
            raise SourceError(f"{path} {reason}")
    return start


def _utf8(path: Path) -> Iterator[bytes]:
    if marked_encoding(first_block(path)) == "utf-16":
        return (text.encode() for _, text in text_blocks(path, "utf-16"))
    blocks = byte_blocks(path)
    return chain([next(blocks, b"").removeprefix(codecs.BOM_UTF8)], blocks)


def _xml(path: Path, base: str) -> Rdf:
    xml = SafeXml(path)
    if xml.root == OWL + "Ontology" and RDF + "about" not in xml.root_attributes:
        from wosr_kg.files.owl_xml import to_ntriples

        lines, prefixes = to_ntriples(xml, base)
        return Rdf(str(path), RdfFormat.N_TRIPLES, lambda: lines, prefixes)
    if ":" not in xml.root:
        raise malformed(path, None, f"XML with the root <{xml.root}> is neither RDF/XML nor OWL/XML")
    return Rdf(str(path), RdfFormat.RDF_XML, xml.blocks, xml.prefixes, base)


def _survey_turtle(path: Path, base: str) -> dict[str, str]:
    """Check the nesting, and give the prefixes, which a load does not report."""
    triple_terms = blocks_with_prefixes = 0
    seam = b""
    for count, block in enumerate(_utf8(path), 1):
        text = seam + block
        triple_terms += text.count(b"<<(")
        if b"prefix" in text.lower():
            blocks_with_prefixes = count + 1
        seam = text[-5:]
    if triple_terms > limits.NESTING_DEPTH:
        nesting.check_turtle(path, b"".join(_utf8(path)))
    start = as_stream(islice(_utf8(path), blocks_with_prefixes))
    parser = parse(start, RdfFormat.TRIG, base_iri=base, lenient=True)
    with suppress(SyntaxError, MemoryError):  # the text is cut, and the real parse reports real faults
        deque(parser, maxlen=0)
    return {name: escape_iri(namespace) for name, namespace in parser.prefixes.items()}
