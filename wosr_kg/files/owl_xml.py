"""OWL/XML, through owlready2's parser alone: its `World` would fetch imports and stop on punning."""

from collections.abc import Iterator
from itertools import chain
from urllib.parse import urljoin
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat

from owlready2 import OwlReadyOntologyParsingError, owlxml_2_ntriples
from pyoxigraph import Literal

from wosr_kg.errors import WosrError
from wosr_kg.files.rdf import repaired_iri
from wosr_kg.files.safe_xml import SafeXml
from wosr_kg.files.streams import LineFeed, malformed
from wosr_kg.iris import escape_iri, is_iri
from wosr_kg.vocabulary import OWL, PREFIXES, RDF

# owlready2 resolves relative IRIs wrongly and trims others, but expands abbreviations exactly.
# So every IRI reaches it in full, behind this prefix, which stands for nothing.
_WHOLE = "whole"
_XML = "http://www.w3.org/XML/1998/namespace"
_PAIRWISE = ("EquivalentClasses", "EquivalentObjectProperties", "EquivalentDataProperties", "SameIndividual")


def to_ntriples(xml: SafeXml, base: str) -> tuple[list[bytes], dict[str, str]]:
    """The triples of an OWL/XML file, a line each, and its prefixes."""
    lines: list[bytes] = []

    def add(subject: str, predicate: str, value: str) -> None:
        lines.append(f"{_node(subject)} {_node(predicate)} {value} .\n".encode())

    axioms = _Axioms(xml, base)
    feed = LineFeed(axioms)
    try:
        owlxml_2_ntriples.parse(
            feed.stream,
            lambda subject, predicate, value: add(subject, predicate, _node(value)),
            lambda subject, predicate, value, kind: add(subject, predicate, _literal(str(value), kind)),
        )
    except OwlReadyOntologyParsingError as error:
        cause = error.__cause__
        if isinstance(cause, WosrError):
            raise cause from None
        reason = str(cause) if isinstance(cause, ValueError) else "an axiom lacks a part, or has a wrong one"
        raise malformed(xml.path, feed.line, f"cannot read this OWL/XML: {reason}") from error
    return lines, axioms.prefixes


def _node(text: str) -> str:
    return text if text.startswith("_:") else str(repaired_iri(text))


def _literal(text: str, kind: str) -> str:
    if kind.startswith("@"):
        return str(Literal(text, language=kind[1:].replace("_", "-")))
    return str(Literal(text, datatype=None if kind in ("", RDF + "PlainLiteral") else repaired_iri(kind)))


class _Axioms:
    """The file again, in the forms that owlready2 reads correctly: one axiom at a time, with its line."""

    def __init__(self, xml: SafeXml, base: str) -> None:
        self.prefixes: dict[str, str] = {}
        self._xml = xml
        self._base = base
        self._depth = self._line = 0
        self._tree = TreeBuilder()
        self._ready: list[tuple[int, bytes]] = []
        self._parser = expat.ParserCreate("utf-8", "")
        self._parser.StartElementHandler = self._open
        self._parser.EndElementHandler = self._close
        self._parser.CharacterDataHandler = lambda text: self._tree.data(text)

    def __iter__(self) -> Iterator[tuple[int, bytes]]:
        yield 1, b" "  # so that every fault comes while owlready2 reads
        for block in chain(self._xml.blocks(), [None]):
            self._parser.Parse(block or b"", block is None)
            yield from self._ready
            self._ready.clear()
        yield self._line, b"</Ontology>"

    def _open(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth == 1:
            self._start(attributes)
            return
        if self._depth == 2:
            self._tree, self._line = TreeBuilder(), self._parser.CurrentLineNumber
        kept = {key.replace(_XML, "xml:"): value for key, value in attributes.items()}
        self._tree.start(_local(name), {key: value for key, value in kept.items() if "/" not in key})

    def _start(self, attributes: dict[str, str]) -> None:
        self._base = urljoin(self._base, attributes.get(_XML + "base") or attributes.get("ontologyIRI", ""))
        names: dict[str, str] = {
            key: attributes[key] for key in ("ontologyIRI", "versionIRI") if key in attributes
        }
        root = Element("Ontology", {"xmlns": OWL, "ontologyIRI": self._base, **names})
        root.append(Element("Prefix", name=_WHOLE, IRI=""))
        self._ready.append((self._parser.CurrentLineNumber, tostring(root).removesuffix(b"</Ontology>")))

    def _close(self, name: str) -> None:
        self._depth -= 1
        if self._depth == 0:
            return
        element = self._tree.end(_local(name))
        if element.tag == "Prefix":
            self.prefixes[element.get("name", "")] = element.get("IRI", "")
            return
        self._spell_out(element)
        if self._depth == 1:
            self._ready += [(self._line, tostring(axiom)) for axiom in _in_pairs(element)]

    def _spell_out(self, element: Element) -> None:
        text = (element.text or "").strip()
        if element.tag == "Import":
            element.text = self._resolved(text)
        elif element.tag in ("IRI", "AbbreviatedIRI"):
            iri = self._resolved(text) if element.tag == "IRI" else self._expanded(text)
            element.tag, element.text = "AbbreviatedIRI", f"{_WHOLE}:{iri}"
        elif "IRI" in element.attrib:
            element.set("abbreviatedIRI", f"{_WHOLE}:{self._resolved(element.attrib.pop('IRI'))}")
        elif "abbreviatedIRI" in element.attrib:
            element.set("abbreviatedIRI", f"{_WHOLE}:{self._expanded(element.attrib['abbreviatedIRI'])}")

    def _resolved(self, iri: str) -> str:
        if is_iri(escape_iri(iri)):
            return iri
        # Protégé shortens an IRI by cutting the base off its start, which URL rules do not undo.
        if iri.startswith(("#", "/")) or self._base.endswith("#"):
            return self._base.removesuffix(iri[:1]) + iri
        return urljoin(self._base, iri)

    def _expanded(self, abbreviation: str) -> str:
        prefix, name = abbreviation.split(":", 1) if ":" in abbreviation else ("", abbreviation)
        namespace = self.prefixes.get(prefix) or PREFIXES.get(prefix)
        if namespace is None:
            raise malformed(
                self._xml.path, self._parser.CurrentLineNumber, f"the prefix {prefix}: is not declared"
            )
        return namespace + name


def _local(name: str) -> str:
    return name.removeprefix(OWL) if name.startswith(OWL) else "Foreign"


def _in_pairs(axiom: Element) -> Iterator[Element]:
    """owlready2 keeps only the last two members of an equivalence."""
    members = [member for member in axiom if member.tag != "Annotation"]
    if axiom.tag not in _PAIRWISE or len(members) <= 2:
        yield axiom
        return
    for member in members[1:]:
        pair = Element(axiom.tag)
        pair.extend([members[0], member])
        yield pair
