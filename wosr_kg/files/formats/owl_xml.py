"""OWL/XML, through Horned-OWL."""

from dataclasses import replace
from html import escape
from itertools import chain
from urllib.parse import urljoin
from xml.parsers import expat

from wosr_kg.files.formats.owl_functional import inverse_axiom, read_axioms
from wosr_kg.files.rdf import Rdf
from wosr_kg.files.safe_xml import SafeXml
from wosr_kg.files.source_file import SourceFile
from wosr_kg.files.streams import malformed
from wosr_kg.iris import escape_iri, is_iri
from wosr_kg.vocabulary import OWL, PREFIXES, RDF

_XML = "http://www.w3.org/XML/1998/namespace"


def recognises(file: SourceFile) -> bool:
    xml = file.xml
    return xml is not None and xml.root == OWL + "Ontology" and RDF + "about" not in xml.root_attributes


def read(file: SourceFile) -> Rdf:
    assert file.xml
    copy = _AbsoluteCopy(file.xml, file.url)
    rdf = read_axioms(file, "".join(copy.parts), "owx", lambda line: copy.lines[line - 1])
    return replace(rdf, prefixes=copy.prefixes)


class _AbsoluteCopy:
    """The file with every IRI in full, and one axiom on each line.

    Horned-OWL ignores xml:base, resolves relative IRIs against the default prefix, and takes an
    abbreviation with an undeclared prefix for an IRI. Each would silently give concepts the wrong IRIs.
    """

    def __init__(self, xml: SafeXml, base: str) -> None:
        self.parts: list[str] = []
        self.lines = [1]  # of the file, for each line of the copy
        self.prefixes: dict[str, str] = {}
        self._path, self._base = xml.path, base
        self._depth = self._axiom_start = 0
        self._text: list[str] = []
        self._parser = parser = expat.ParserCreate("utf-8", "")
        parser.StartElementHandler, parser.EndElementHandler = self._open, self._close
        parser.CharacterDataHandler = self._text.append
        for block in chain(xml.blocks(), [None]):
            parser.Parse(block or b"", block is None)

    def _open(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.removeprefix(OWL)
        self._depth += 1
        self._text.clear()
        if ":" in tag:  # of another namespace
            return
        if tag == "Prefix":
            self.prefixes[attributes.get("name", "")] = attributes.get("IRI", "")
            return
        if self._depth == 1:
            self._base = urljoin(
                self._base, attributes.get(_XML + "base") or attributes.get("ontologyIRI", "")
            )
            attributes = {"xmlns": OWL, "ontologyIRI": self._base, **attributes}
        elif self._depth == 2:
            self.parts.append("\n")
            self.lines.append(self._parser.CurrentLineNumber)
            self._axiom_start = len(self.parts)
        if "IRI" in attributes:
            attributes["IRI"] = self._resolved(attributes["IRI"])
        elif "abbreviatedIRI" in attributes:
            attributes["IRI"] = self._expanded(attributes.pop("abbreviatedIRI"))
        if attributes.get("datatypeIRI") == RDF + "PlainLiteral":
            del attributes["datatypeIRI"]
        if language := attributes.pop(_XML + "lang", ""):
            attributes["xml:lang"] = language.replace("_", "-")
        written = "".join(
            f' {key}="{_escaped(value)}"' for key, value in attributes.items() if "/" not in key
        )
        self.parts.append(f"<{tag.removeprefix('Abbreviated')}{written}>")

    def _close(self, name: str) -> None:
        tag, text = name.removeprefix(OWL), "".join(self._text)
        self._depth -= 1
        self._text.clear()
        if tag in ("IRI", "Import"):
            text = self._resolved(text.strip())
        elif tag == "AbbreviatedIRI":
            tag, text = "IRI", self._expanded(text.strip())
        elif tag != "Literal":
            text = ""
        if tag != "Prefix" and ":" not in tag:
            self.parts.append(f"{_escaped(text)}</{tag}>")
        if tag == "InverseObjectProperties":
            axiom = self.parts[self._axiom_start + 1 : -1]
            name = inverse_axiom(axiom.count("<ObjectInverseOf>"))
            named = (part for part in axiom if not part.endswith(("<ObjectInverseOf>", "</ObjectInverseOf>")))
            self.parts[self._axiom_start :] = [f"<{name}>", *named, f"</{name}>"]

    def _resolved(self, iri: str) -> str:
        if not is_iri(escape_iri(iri)):
            # Protégé shortens an IRI by cutting the base off its start, which URL rules do not undo.
            is_cut = iri.startswith(("#", "/")) or self._base.endswith("#")
            iri = self._base.removesuffix(iri[:1]) + iri if is_cut else urljoin(self._base, iri)
        return escape_iri(iri)

    def _expanded(self, abbreviation: str) -> str:
        prefix, name = abbreviation.split(":", 1) if ":" in abbreviation else ("", abbreviation)
        namespace = self.prefixes.get(prefix) or PREFIXES.get(prefix)
        if namespace is None:
            raise malformed(
                self._path, self._parser.CurrentLineNumber, f"the prefix {prefix}: is not declared"
            )
        return self._resolved(namespace + name)


def _escaped(text: str) -> str:
    return escape(text).replace("\n", "&#10;").replace("\r", "&#13;")
