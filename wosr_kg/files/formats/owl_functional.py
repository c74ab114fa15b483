"""OWL's functional syntax, through Horned-OWL."""

import re
from collections.abc import Callable
from typing import Literal, cast

from pyoxigraph import RdfFormat

from wosr_kg.files import nesting
from wosr_kg.files.rdf import Rdf
from wosr_kg.files.source_file import SourceFile
from wosr_kg.files.streams import malformed, unicode_text
from wosr_kg.vocabulary import PREFIXES

_START = re.compile(r"(?:Prefix|Ontology)\s*\(")
# The syntax has these without a declaration, but Horned-OWL does not.
_STANDARD = "".join(f"Prefix({name}:=<{PREFIXES[name]}>)" for name in ("rdf", "rdfs", "xsd", "owl"))
_PLACE = re.compile(r"Byte(?:Position|Span)\((\d+)")
_REASON = re.compile(r'ValidityError\("((?:[^"\\]|\\.)*)|positives: \[([^\]]+)')


def recognises(file: SourceFile) -> bool:
    return bool(_START.match(file.start))


def read(file: SourceFile) -> Rdf:
    text = _STANDARD + unicode_text(file.path)
    nesting.check_functional(file.path, text.encode())
    return read_axioms(file, text, "ofn", lambda line: line)


def read_axioms(
    file: SourceFile, text: str, syntax: Literal["ofn", "owx"], line_of: Callable[[int], int]
) -> Rdf:
    """OWL's mapping of axioms to triples. `line_of` gives the file's line for a line of `text`."""
    import pyhornedowl

    try:
        ontology = pyhornedowl.open_ontology_from_string(text, syntax)
        triples = ontology.save_to_string(cast(Literal["rdf"], "nt")).encode()  # its stubs omit N-Triples
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        place, why = _PLACE.search(str(error)), _REASON.search(str(error))
        line = line_of(text.encode().count(b"\n", 0, int(place[1])) + 1) if place else None
        reason = (why[1] or f"expected {why[2]}") if why else str(error)
        raise malformed(file.path, line, f"cannot read this OWL: {reason[:200]}") from error
    return Rdf(str(file.path), RdfFormat.TURTLE, lambda: [triples], dict(ontology.prefix_mapping), file.url)
