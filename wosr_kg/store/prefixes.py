"""From what people type to IRIs: CURIEs, property paths, graph names, and resources that are no IRI."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from wosr_kg.errors import UsageError
from wosr_kg.iris import escape_iri, is_iri
from wosr_kg.store import sparql
from wosr_kg.store.sparql import Term
from wosr_kg.vocabulary import FILE_GRAPH_PREFIX, OBO, PREFIXES, RDF, WEIGHTS_GRAPH

DEFAULT_VIA = (
    "wosr:annotatedWith",
    "dcterms:subject",
    "schema:about",
    "http://schema.org/about",
    "foaf:topic",
)
_OBO_ID = re.compile(r"[A-Za-z]\w*:\w+")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]+")
_LONGEST_PATH = 2000


class AnnotationPath(NamedTuple):
    term: Term
    by_type: bool  # it ends in rdf:type, so only the most specific concepts count


class Prefixes:
    """The user's prefixes, over the sources' own, over the built-in ones."""

    def __init__(self, given: Mapping[str, str], found: Mapping[str, str] | None = None) -> None:
        self.given = {name.rstrip(":"): namespace.strip("<>") for name, namespace in given.items()}
        self.found = dict(found or {})
        self._exact = PREFIXES | self.found | self.given
        self._folded = {name.lower(): namespace for name, namespace in self._exact.items()}

    def expand(self, text: str) -> str | None:
        """The IRI that `text` spells, or None if it is neither an IRI nor a CURIE."""
        if text.startswith("<") and text.endswith(">"):
            return escape_iri(text[1:-1])
        name, colon, local = text.partition(":")
        if not colon:
            return None
        if local.startswith("//"):
            return escape_iri(text)
        if namespace := self._exact.get(name) or self._folded.get(name.lower()):
            return escape_iri(namespace + local)
        if _OBO_ID.fullmatch(text) and name != "urn":
            return f"{OBO}{name}_{local}"
        return text if is_iri(text) else None

    def iri(self, text: str, role: str) -> str:
        if not is_iri(expanded := self.expand(text) or ""):
            raise UsageError(f"{role} must be an IRI or a CURIE, not {text!r}")
        return expanded

    def shorten(self, iri: str) -> str:
        for name, namespace in reversed(self._exact.items()):
            if iri.startswith(namespace) and _UNRESERVED.fullmatch(local := iri[len(namespace) :]):
                return local.replace("_", ":", 1) if namespace == OBO and "_" in local else f"{name}:{local}"
        return iri

    def graph(self, text: str) -> str:
        """A graph by its IRI, by the name of the file that was loaded into it, or "weights"."""
        if text == "weights":
            return WEIGHTS_GRAPH
        file_name = re.sub(r".*/|\.(gz|xz|bz2)$", "", text)
        return self.expand(text) or FILE_GRAPH_PREFIX + quote(file_name, safe="", errors="surrogateescape")

    def resource(self, text: str, base: str) -> str:
        """The IRI of a resource as a table writes it. One that is no IRI is minted under `base`."""
        name, colon, _ = text.partition(":")
        if colon and name in self.given:
            return self.iri(text, "a resource")
        if is_iri(text):
            return text
        return base + (text if _UNRESERVED.fullmatch(text) else quote(text, safe=""))

    def annotation_paths(self, via: Iterable[str]) -> list[AnnotationPath]:
        """At most two paths: the alternatives that end in rdf:type, and the others."""
        plain = Prefixes({})
        paths = [path for text in via for path in self._alternatives(text)]
        paths = paths or [path for text in DEFAULT_VIA for path in plain._alternatives(text)]
        terms = {flag: sorted({term for term, by_type in paths if by_type == flag}) for flag in (False, True)}
        return [AnnotationPath(sparql.either(found), flag) for flag, found in terms.items() if found]

    def _alternatives(self, text: str) -> list[AnnotationPath]:
        """A bare IRI or CURIE is one property. Anything else is parsed, and written anew from its parts."""
        if re.fullmatch(r"\w+://[^\s<>|^]+|[\w-]*:[\w:.#-]+", text):
            single = self.property(text, "an annotation property")
            return [AnnotationPath(sparql.iri(single), single == RDF + "type")]
        from pyparsing import ParseException
        from rdflib.plugins.sparql.parser import Path

        if len(text) > _LONGEST_PATH or text.count("(") > 12:
            raise UsageError(f"the property path {text[:40]!r}… is too long or too deeply nested")
        try:
            parsed = Path.parse_string(text, parse_all=True)[0]
        except (ParseException, RecursionError) as error:
            raise UsageError(f"{text!r} is not a SPARQL property path: {error}") from error
        while len(getattr(parsed, "part", None) or ()) == 1 and _bracketed(parsed):
            parsed = parsed.part[0].part[0].part
        terms = [self._path(option) for option in parsed.part]
        return [AnnotationPath(term, term.rstrip(")").endswith(f"<{RDF}type>")) for term in terms]

    def _path(self, node: Any) -> Term:
        match getattr(node, "name", None):
            case "PathAlternative":
                return sparql.either(map(self._path, node.part))
            case "PathSequence":
                return sparql.sequence(map(self._path, node.part))
            case "PathEltOrInverse":
                return sparql.inverse(self._path(node.part))
            case "PathElt":
                return sparql.repeated(self._path(node.part), node.mod) if node.mod else self._path(node.part)
            case "pname":
                return sparql.iri(self.property(f"{node.prefix or ''}:{node.localname or ''}", "a property"))
            case None:
                return sparql.iri(str(node))
        raise UsageError("an annotation path must name its properties; '!' is not allowed")

    def surely(self, text: str) -> str | None:
        """As `expand`, but an unknown prefix is taken for OBO's only before a number."""
        name, _, local = text.partition(":")
        expanded = self.expand(text) or ""
        is_guess = expanded == f"{OBO}{name}_{local}" and not local.isdigit()
        return expanded if is_iri(expanded) and not is_guess else None

    def property(self, text: str, role: str) -> str:
        expanded, name = self.iri(text, role), text.partition(":")[0]
        if not self.surely(text):
            raise UsageError(f"the prefix {name!r} of {text!r} is unknown; give it with --prefix {name}=IRI")
        return expanded


def _bracketed(alternative: Any) -> bool:
    """Whether a parsed path is one whole path in brackets."""
    steps = alternative.part[0].part
    inner = getattr(steps[0].part, "name", None)
    return len(steps) == 1 and steps[0].name == "PathElt" and not steps[0].mod and inner == "PathAlternative"
