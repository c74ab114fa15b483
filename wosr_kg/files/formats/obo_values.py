"""The values of OBO tags: identifiers, escapes, quotes, modifiers and comments. Faults are ValueErrors."""

import re
from collections.abc import Mapping

from wosr_kg.files.rdf import repaired_iri
from wosr_kg.vocabulary import OBO, PREFIXES

URL = re.compile(r"\w+://|urn:")
BUILT_IN = {
    name: PREFIXES[name]
    for name in ("rdf", "rdfs", "owl", "xsd", "skos", "dc", "dcterms", "foaf", "oboInOwl")
}

_STRING = r'"((?:[^"\\]++|\\.)*+)"'
_QUOTED = re.compile(_STRING + r"\s*([\w:/#.-]*)")
# Names hold "!" and braces unescaped, so a comment needs a space before it, and modifiers a "=".
_TRAILER = re.compile(
    rf'(?P<escape>\\.)|(?<!\S)!|\{{\s*+[^\s={{}}]++\s*+=(?:{_STRING}|\\.|[^"{{}}])*+\}}\s*+(?:!|$)'
)
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"n": "\n", "t": "\t", "W": " "}
_QUALIFIER = re.compile(
    r'[{,]\s*(?:gci_relation\s*=|all_only\s*=\s*"?true|(?:c|minC|maxC)ardinality\s*=\s*"?0\b)'
)
_COMMENT = re.compile(r"(?<!\\)!")
_WORD = re.compile(r"(?:[^\s\\]|\\.?)++")


def text(value: str) -> str:
    """An unquoted value."""
    return _unescaped(_without_trailer(value))


def words(value: str, count: int | None = None) -> list[str]:
    """The identifiers in a value: at least one, or exactly `count`."""
    if "\\" in value or "{" in value:
        spaced = _COMMENT.sub(" !", value)  # no identifier holds a bare "!"
        found = [_unescaped(word) for word in _WORD.findall(_without_trailer(spaced))]
    else:
        found = value.partition("!")[0].split()
    if not found or (count and len(found) != count):
        raise ValueError(f"expected {count or 1} identifier{'s' * ((count or 1) > 1)}, found {value[:200]!r}")
    return found


def quoted(value: str) -> tuple[str, str]:
    """The quoted text that starts a value, and the word after it."""
    found = _QUOTED.match(value)
    if found is None:
        raise ValueError(f"expected a text between two quotes, found {value[:200]!r}")
    return _unescaped(found[1]), found[2]


def xref(value: str) -> str:
    """A reference, without its description."""
    return text(value.partition(' "')[0])


def is_qualified(value: str) -> bool:
    """Whether modifiers make a link say less than "every one of these is, or has, such a thing"."""
    return "{" in value and _QUALIFIER.search(value) is not None


def is_true(value: str) -> bool:
    flag = words(value, 1)[0].lower()
    if flag not in ("true", "false"):
        raise ValueError(f"expected true or false, found {value[:200]!r}")
    return flag == "true"


def obo_iri(identifier: str, idspaces: Mapping[str, str], ontology: str) -> str:
    """An identifier's IRI, as Turtle. Raises ValueError if it has none."""
    prefix, colon, local = identifier.partition(":")
    if URL.match(identifier):
        iri = identifier
    elif colon:
        iri = (idspaces.get(prefix) or BUILT_IN.get(prefix) or f"{OBO}{prefix}_") + local
    else:
        iri = f"{ontology}#{identifier}"
    return str(repaired_iri(iri))


def restriction(relation: str, target: str) -> str:
    return f"[ a owl:Restriction ; owl:onProperty {relation} ; owl:someValuesFrom {target} ]"


def _without_trailer(value: str) -> str:
    if "!" in value or "{" in value:
        for found in _TRAILER.finditer(value):
            if not found["escape"]:
                return value[: found.start()].rstrip()
    return value


def _unescaped(value: str) -> str:
    return _ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), value) if "\\" in value else value
