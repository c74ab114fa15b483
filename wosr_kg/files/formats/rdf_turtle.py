"""Turtle, TriG, N-Triples and N-Quads."""

import re
from collections import deque
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from pyoxigraph import RdfFormat, parse

from wosr_kg.files import limits, nesting
from wosr_kg.files.rdf import Rdf
from wosr_kg.files.source_file import SourceFile
from wosr_kg.files.streams import as_stream, utf8_blocks
from wosr_kg.iris import escape_iri

_TERM = r'(?:<[^>\s]*>|_:\S+|"(?:[^"\\\n]|\\.)*+"\S*)'
_QUAD = re.compile(rf"(?m)^(?:{_TERM}[ \t]+){{3}}{_TERM}\s*\.\s*$")


def recognises(file: SourceFile) -> bool:
    """Turtle has no mark of its own, so it gets whatever the other formats leave."""
    return True


def read(file: SourceFile) -> Rdf:
    is_quads = file.start.startswith(("<", "_:")) and (file.suffix == ".nq" or _QUAD.search(file.start))
    syntax = RdfFormat.N_QUADS if is_quads else RdfFormat.TRIG  # which includes Turtle and N-Triples
    prefixes = _survey(file.path, file.url)
    return Rdf(str(file.path), syntax, partial(utf8_blocks, file.path), prefixes, file.url)


def _survey(path: Path, base: str) -> dict[str, str]:
    """Check the nesting, and give the prefixes, which a load does not report."""
    triple_terms = blocks_with_prefixes = 0
    seam = b""
    for count, block in enumerate(utf8_blocks(path), 1):
        text = seam + block
        triple_terms += text.count(b"<<(")
        if b"prefix" in text.lower():
            blocks_with_prefixes = count + 1
        seam = text[-5:]
    if triple_terms > limits.NESTING_DEPTH:
        nesting.check_turtle(path, b"".join(utf8_blocks(path)))
    start = as_stream(islice(utf8_blocks(path), blocks_with_prefixes))
    parser = parse(start, RdfFormat.TRIG, base_iri=base, lenient=True)
    with suppress(SyntaxError, MemoryError):  # the text is cut, and the real parse reports real faults
        deque(parser, maxlen=0)
    return {name: escape_iri(namespace) for name, namespace in parser.prefixes.items()}
