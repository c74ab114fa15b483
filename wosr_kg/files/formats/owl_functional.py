"""OWL's functional syntax, through Horned-OWL."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, cast
from urllib.parse import urljoin

from pyoxigraph import RdfFormat

from wosr_kg.errors import SourceError
from wosr_kg.files import nesting
from wosr_kg.files.rdf import Rdf
from wosr_kg.files.source_file import SourceFile
from wosr_kg.files.streams import malformed, unicode_text
from wosr_kg.iris import escape_iri
from wosr_kg.vocabulary import PREFIXES

_START = re.compile(r"(?:Prefix|Ontology)\s*\(")
# The syntax has these without a declaration, but Horned-OWL does not.
_STANDARD = "".join(f"Prefix({name}:=<{PREFIXES[name]}>)" for name in ("rdf", "rdfs", "xsd", "owl"))
_PLACE = re.compile(r"Byte(?:Position|Span)\((\d+)")
_REASON = re.compile(r'ValidityError\("((?:[^"\\]|\\.)*)|positives: \[([^\]]+)')
_DOUBLED_BLANK = re.compile(
    rb"(?m)(?:^|(?<=> ))_:(?=_:\S+ (?:<|\.$))"
)  # as it writes an anonymous individual
_PREFIX = re.compile(r"Prefix\s*\(\s*([^\s:]*):\s*=\s*<([^>]*)>")
_TOKEN = re.compile(
    r'"(?:[^"\\]++|\\.)*+"|(?<![^\s)])#.*|<([^>\n]*)>|(?<![\w.-])([\w.-]*):(?!\s*=)([^\s()"<]*)'
)
_PROPERTY = r"\s*(?:ObjectInverseOf\s*\(\s*([^\s()]+)\s*\)|([^\s()]+))"
_INVERSES = re.compile(rf"InverseObjectProperties\s*\({_PROPERTY}{_PROPERTY}\s*\)")


def recognises(file: SourceFile) -> bool:
    return bool(_START.match(file.start))


def read(file: SourceFile) -> Rdf:
    text = _STANDARD + unicode_text(file.path)
    nesting.check_functional(file.path, text.encode())
    with suppress(SourceError):
        return read_axioms(file, text, "ofn", lambda line: line)
    return read_axioms(file, _repaired(text, file.url), "ofn", lambda line: line)


def _repaired(text: str, base: str) -> str:
    """With every IRI whole and valid, as Protégé writes some that Horned-OWL refuses."""
    namespaces = dict(_PREFIX.findall(text))

    def token(found: re.Match[str]) -> str:
        iri = namespaces[found[2]] + found[3] if found[2] in namespaces else found[1]
        return found[0] if iri is None else f"<{escape_iri(iri if ':' in iri else urljoin(base, iri))}>"

    def inverses(found: re.Match[str]) -> str:
        axiom = inverse_axiom(bool(found[1]) + bool(found[3]))
        return f"{axiom}({found[1] or found[2]} {found[3] or found[4]})" + "\n" * found[0].count("\n")

    return _INVERSES.sub(inverses, _TOKEN.sub(token, text))


def inverse_axiom(inverted: int) -> str:
    """What InverseObjectProperties says of two named properties, if so many of them stand in ObjectInverseOf.

    Horned-OWL takes only named ones there.
    """
    return "EquivalentObjectProperties" if inverted % 2 else "InverseObjectProperties"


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
    if b"_:_:" in triples:
        triples = _DOUBLED_BLANK.sub(b"", triples)
    return Rdf(str(file.path), RdfFormat.TURTLE, lambda: [triples], dict(ontology.prefix_mapping), file.url)
