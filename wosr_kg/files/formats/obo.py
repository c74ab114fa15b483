"""OBO to Turtle, by the mapping of the OBO 1.4 specification."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from pyoxigraph import Literal

from wosr_kg.files.formats import obo_values as values
from wosr_kg.files.rdf import Rdf, repaired_iri
from wosr_kg.files.source_file import SourceFile
from wosr_kg.files.streams import first_block, line_blocks, malformed, marked_encoding, plain_name
from wosr_kg.vocabulary import OBO

_TYPES = {"[Term]": "owl:Class", "[Typedef]": "owl:ObjectProperty", "[Instance]": "owl:NamedIndividual"}
_TEXTS = {
    "name": "rdfs:label",
    "comment": "rdfs:comment",
    "remark": "rdfs:comment",
    "namespace": "oboInOwl:hasOBONamespace",
    "alt_id": "oboInOwl:hasAlternativeId",
    "consider": "oboInOwl:consider",
    "created_by": "oboInOwl:created_by",
    "creation_date": "oboInOwl:creation_date",
}
_LINKS = {
    "is_a": "rdfs:subClassOf",
    "equivalent_to": "owl:equivalentClass",
    "disjoint_from": "owl:disjointWith",
    "replaced_by": "obo:IAO_0100001",
    "instance_of": "a",
    "subset": "oboInOwl:inSubset",
    "domain": "rdfs:domain",
    "range": "rdfs:range",
}
_RELATION_LINKS = {
    "is_a": "rdfs:subPropertyOf",
    "equivalent_to": "owl:equivalentProperty",
    "disjoint_from": "owl:propertyDisjointWith",
    "inverse_of": "owl:inverseOf",
    "replaced_by": _LINKS["replaced_by"],
}
_FLAGS = {
    "is_obsolete": "owl:deprecated true",
    "is_transitive": "a owl:TransitiveProperty",
    "is_symmetric": "a owl:SymmetricProperty",
}
_SCOPES = {scope: f"oboInOwl:has{scope.title()}Synonym" for scope in ("EXACT", "BROAD", "NARROW", "RELATED")}
_SYNONYM_TAGS = {"synonym": "RELATED"} | {f"{scope.lower()}_synonym": scope for scope in _SCOPES}
_DESCRIPTIVE_TAGS = frozenset(
    ("def", "comment", "xref", "subset", "namespace", "created_by", "creation_date", "property_value")
)
_RELATIONAL_TAGS = frozenset(("relationship", "intersection_of", "union_of", "property_value"))

_CLASS_LISTS = {"intersection_of": "owl:intersectionOf", "union_of": "owl:unionOf"}

_TAG = re.compile(r"[\w-]+")
_STANZA = re.compile(r"(\[\w+\])\s*(?:!.*)?")
_USUAL_ID = re.compile(r"([A-Za-z][\w.-]*):(\w+)(?: !.*)?", re.ASCII)

_START = re.compile(r"format-version:|(?:(?:[\w-]+:|!)[^\r\n]*+\s++)*+\[(?:Term|Typedef|Instance)\]")

# Most terms have only a name, synonyms, parents and relations, in the standard order and with nothing to
# unescape. Translating each of those by one match halves the time to read HPO or GO.
_ID = r"[A-Z][A-Za-z]*+:[0-9]++"
_DESCRIPTIONS = rf"(?:(?:{'|'.join(sorted(_DESCRIPTIVE_TAGS))}):.*+\n)*+"
_PLAIN_TERM = re.compile(
    rf'\[Term\](?<![^\n]\[Term\])\nid: ({_ID})\nname: (?=\S)([^\n"\\!{{]++)(?<=\S)\n{_DESCRIPTIONS}'
    rf"((?:alt_id: {_ID}\n)*+){_DESCRIPTIONS}"
    rf'((?:synonym: "[^\n"\\]*+" (?:{"|".join(_SCOPES)}) .*+\n)*+){_DESCRIPTIONS}'
    rf"((?:is_a: {_ID}(?: ! [^\n{{]*+)?\n)*+)"
    rf"((?:(?:intersection_of: (?:\w++ )?|relationship: \w++ ){_ID}(?: ! [^\n{{]*+)?\n)*+)"
    rf"{_DESCRIPTIONS}\n++(?=\[Term\]\n)"
)
_PLAIN_SYNONYM = re.compile(r'synonym: ("[^"]*+") (\w++).*+')
_PLAIN_RELATION = re.compile(r"(\w++): ([^\n!]++).*+")
_PLAIN_PARENT = re.compile(r"is_a: (\w++):(\d++).*+")

Clause = tuple[int, str, str]  # line, tag, value


def recognises(file: SourceFile) -> bool:
    return bool(_START.match(file.start)) or (file.suffix == ".obo" and not file.start.startswith(("@", "<")))


def read(file: SourceFile) -> Rdf:
    reader = _Reader(file.path, file.descriptions)
    return replace(Rdf.of_turtle(file.path, reader.statements()), prefixes=reader.idspaces)


@dataclass(slots=True)
class _Stanza:
    kind: str  # empty for the header
    line: int
    clauses: list[Clause] = field(default_factory=list)
    ids: list[Clause] = field(default_factory=list)
    skipped: frozenset[str] = frozenset()


class _Reader:
    """One pass over an OBO file. Without `descriptions`, it skips what search never reads."""

    def __init__(self, path: Path, descriptions: bool) -> None:
        self.idspaces: dict[str, str] = {}
        self._path = path
        self._descriptions = descriptions
        self._ontology = OBO + plain_name(path).stem
        self._default_namespace = ""
        self._relations: dict[str, str] = {}
        self._annotations: set[str] = set()
        self._stanzas = [_Stanza("", 1)]
        self._iris: dict[str, str] = {}
        self._known_tags: set[str] = set()
        self._line = 0

    def statements(self) -> Iterator[str]:
        # Whatever names a relation waits for the end of the file, where the Typedefs give the IRIs.
        waiting: list[_Stanza] = []
        try:
            for line, text in line_blocks(self._path, marked_encoding(first_block(self._path))):
                parts, start = [], 0
                for term in _PLAIN_TERM.finditer(text) if self._has_plain_terms() else ():
                    if term.start() > start:
                        self._split(text[start : term.start()], line + text.count("\n", 0, start))
                    *plain, relations = term.groups()
                    parts.append(_plain_statement(*plain))
                    if relations:
                        clauses = [(line, tag, value) for tag, value in _PLAIN_RELATION.findall(relations)]
                        waiting.append(_Stanza("[Term]", line, clauses, [(line, "id", term[1])]))
                    start = term.end()
                self._split(text[start:], line + text.count("\n", 0, start))
                parts += (self._translate_or_defer(stanza, waiting) for stanza in self._stanzas[:-1])
                del self._stanzas[:-1]
                yield "".join(parts)
            yield self._translate_or_defer(self._stanzas[0], waiting)
            yield from map(self._statement, waiting)
        except ValueError as error:
            raise malformed(self._path, self._line, str(error)) from error

    def _has_plain_terms(self) -> bool:
        """Once the header is read, and if it gives no prefix of theirs another meaning."""
        is_redefined = any(prefix[0].isupper() for prefix in self.idspaces)
        return bool(self._stanzas[0].kind) and not self._descriptions and not is_redefined

    def _split(self, text: str, first_line: int) -> None:
        """Add whole lines to the stanzas. The last stanza may go on in the next lines."""
        stanza = self._stanzas[-1]
        for number, line in enumerate(text.split("\n"), first_line):
            tag, colon, value = line.partition(":")
            if not line or (tag in stanza.skipped and colon):
                continue
            if not colon or tag not in self._known_tags:
                tag, line = tag.strip(), line.strip()
                if found := _STANZA.fullmatch(line):
                    self._stanzas.append(stanza := _Stanza(found[1].title(), number))
                    if stanza.kind == "[Term]" and not self._descriptions:
                        stanza.skipped = _DESCRIPTIVE_TAGS
                    continue
                if not line or line.startswith(("!", "#")):
                    continue
                if not (colon and _TAG.fullmatch(tag)):
                    raise malformed(self._path, number, f"expected 'tag: value', found {line[:200]!r}")
                self._known_tags.add(tag := tag.lower())
            (stanza.ids if tag == "id" else stanza.clauses).append((number, tag, value.strip()))

    def _translate_or_defer(self, stanza: _Stanza, waiting: list[_Stanza]) -> str:
        if not stanza.kind:
            return self._header(stanza)
        if stanza.kind not in _TYPES:
            raise malformed(self._path, stanza.line, f"{stanza.kind} is not one of {', '.join(_TYPES)}")
        if len(stanza.ids) != 1:
            line = stanza.ids[1][0] if stanza.ids else stanza.line
            raise malformed(self._path, line, f"a {stanza.kind} needs exactly one id")
        if stanza.kind == "[Typedef]":
            self._note_relation(stanza)
        elif not any(tag in _RELATIONAL_TAGS for _, tag, _ in stanza.clauses):
            return self._statement(stanza)
        waiting.append(stanza)
        return ""

    def _header(self, header: _Stanza) -> str:
        if header.ids:
            raise malformed(self._path, header.ids[0][0], "an id needs a [Term] line above it")
        facts, version = ["a owl:Ontology"], ""
        for self._line, tag, value in header.clauses:
            if tag == "idspace":
                prefix, namespace = values.words(value.partition('"')[0], 2)
                self.idspaces[prefix] = repaired_iri(namespace).value
            elif tag == "ontology":
                self._ontology = _ontology_iri(values.text(value))
            elif tag == "import":
                facts.append(f"owl:imports {repaired_iri(self._imported(values.text(value)))}")
            elif tag == "default-namespace":
                self._default_namespace = values.text(value)
            elif tag == "data-version":
                version = values.text(value)
        for self._line, tag, value in header.clauses:
            if tag in ("remark", "property_value"):
                facts.append(self._fact(header.kind, tag, value))
        name = self._ontology.removeprefix(OBO)
        if name == self._ontology:
            return f"{repaired_iri(name)} {' ; '.join(facts)} .\n"
        if version:
            facts.append(f"owl:versionIRI {repaired_iri(f'{OBO}{name}/{version}/{name}.owl')}")
        return f"{repaired_iri(self._ontology + '.owl')} {' ; '.join(facts)} .\n"

    def _imported(self, name: str) -> str:
        if not values.URL.match(name) and name.endswith((".obo", ".owl")):
            return (self._path.parent / name).resolve().as_uri()
        return name if values.URL.match(name) else f"{OBO}{name}.owl"

    def _note_relation(self, typedef: _Stanza) -> None:
        self._line, _, value = typedef.ids[0]
        name = values.words(value, 1)[0]
        xrefs = [
            found[0]
            for _, tag, value in typedef.clauses
            if tag == "xref" and (found := _USUAL_ID.match(value))
        ]
        if xrefs and ":" not in name:
            best = min(xrefs, key=lambda xref: not xref.startswith(("BFO:", "RO:")))
            self._relations[name] = values.words(best)[0]
        if any(tag == "is_metadata_tag" and values.is_true(value) for _, tag, value in typedef.clauses):
            self._annotations.add(self._relation(name))

    def _statement(self, stanza: _Stanza) -> str:
        kind = stanza.kind
        self._line, _, value = stanza.ids[0]
        subject = self._relation(values.words(value, 1)[0]) if kind == "[Typedef]" else self._one_iri(value)
        facts = ["a " + ("owl:AnnotationProperty" if subject in self._annotations else _TYPES[kind])]
        if self._descriptions or kind == "[Typedef]":
            facts.append(f"oboInOwl:id {Literal(values.words(value)[0])}")
            if self._default_namespace and all(tag != "namespace" for _, tag, _ in stanza.clauses):
                facts.append(f"{_TEXTS['namespace']} {Literal(self._default_namespace)}")
        members: dict[str, list[str]] = {}
        for self._line, tag, value in stanza.clauses:
            if tag in _CLASS_LISTS and kind == "[Term]":
                members.setdefault(tag, []).append(self._class_expression(values.words(value)))
            elif fact := self._fact(kind, tag, value):
                facts.append(fact)
        for tag, listed in members.items():
            facts.append(f"owl:equivalentClass [ a owl:Class ; {_CLASS_LISTS[tag]} ( {' '.join(listed)} ) ]")
        return f"{subject} {' ; '.join(facts)} .\n"

    def _fact(self, kind: str, tag: str, value: str) -> str:
        """The predicate and object that a clause stands for, if any."""
        if tag in _SYNONYM_TAGS:
            text, scope = values.quoted(value)
            return f"{_SCOPES.get(scope.upper()) or _SCOPES[_SYNONYM_TAGS[tag]]} {Literal(text)}"
        if tag in _TEXTS:
            return f"{_TEXTS[tag]} {Literal(values.text(value))}"
        if kind == "[Typedef]" and tag in _RELATION_LINKS:
            return f"{_RELATION_LINKS[tag]} {self._relation(values.words(value, 1)[0])}"
        if tag in ("is_a", "relationship") and values.is_qualified(value):
            return ""
        if tag in _LINKS:
            return f"{_LINKS[tag]} {self._one_iri(value)}"
        if tag in _FLAGS:
            return _FLAGS[tag] if values.is_true(value) else ""
        if tag == "def":
            return f"obo:IAO_0000115 {Literal(values.quoted(value)[0])}"
        if tag == "xref":
            return f"oboInOwl:hasDbXref {Literal(values.xref(value))}"
        if tag == "relationship":
            return self._relationship(kind, value)
        return self._property_value(value) if tag == "property_value" else ""

    def _relationship(self, kind: str, value: str) -> str:
        relation, target = words = values.words(value, 2)
        if kind == "[Term]" and self._relation(relation) not in self._annotations:
            return f"rdfs:subClassOf {self._class_expression(words)}"
        return f"{self._relation(relation)} {self._iri(target)}"

    def _property_value(self, value: str) -> str:
        start, quote, rest = value.partition(' "')
        if quote and "{" not in start and "!" not in start:
            relation, (text, datatype) = values.words(start, 1)[0], values.quoted('"' + rest)
        else:
            relation, *others = values.words(value)
            if len(others) == 1:
                return f"{self._relation(relation)} {self._iri(others[0])}"
            _, text, datatype = values.words(value, 3)
        return f"{self._relation(relation)} {Literal(text)}^^{self._iri(datatype or 'xsd:string')}"

    def _class_expression(self, words: list[str]) -> str:
        if len(words) == 1:
            return self._iri(words[0])
        if len(words) > 2:
            raise ValueError(f"expected a term, or a relation and a term, found {' '.join(words)[:200]!r}")
        return values.restriction(self._relation(words[0]), self._iri(words[1]))

    def _relation(self, name: str) -> str:
        return self._iri(self._relations.get(name, name))

    def _one_iri(self, value: str) -> str:
        usual = _USUAL_ID.fullmatch(value)
        if usual and usual[1] not in self.idspaces and usual[1] not in values.BUILT_IN:
            return f"<{OBO}{usual[1]}_{usual[2]}>"
        return self._iri(values.words(value, 1)[0])

    def _iri(self, identifier: str) -> str:
        if (iri := self._iris.get(identifier)) is None:
            iri = self._iris[identifier] = values.obo_iri(identifier, self.idspaces, self._ontology)
        return iri


def _plain_statement(identifier: str, name: str, former_ids: str, synonyms: str, parents: str) -> str:
    statement = f'obo:{identifier.replace(":", "_")} a owl:Class ; rdfs:label "{name}"'
    for former in former_ids.split()[1::2]:
        statement += f' ; {_TEXTS["alt_id"]} "{former}"'
    for text, scope in _PLAIN_SYNONYM.findall(synonyms):
        statement += f" ; {_SCOPES[scope]} {text}"
    for prefix, number in _PLAIN_PARENT.findall(parents):
        statement += f" ; rdfs:subClassOf obo:{prefix}_{number}"
    return statement + " .\n"


def _ontology_iri(name: str) -> str:
    return name if values.URL.match(name) else OBO + name.removesuffix(".obo").removesuffix(".owl")
