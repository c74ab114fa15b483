"""The property paths of `--via`, which lead from a resource to its concepts."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from wosr_kg.errors import UsageError
from wosr_kg.store import sparql
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.store.sparql import Query, Term, query
from wosr_kg.vocabulary import RDF

DEFAULT_VIA = (
    "wosr:annotatedWith",
    "dcterms:subject",
    "schema:about",
    "http://schema.org/about",
    "foaf:topic",
)
_LONGEST_PATH = 2000


@dataclass(frozen=True)
class PropertyPath:
    """One property, or an operator of SPARQL on other paths."""

    operator: Literal["", "|", "/", "^", "*", "+", "?"] = ""
    parts: tuple["PropertyPath", ...] = ()
    iri: str = ""

    @property
    def term(self) -> Term:
        """Written anew from its parts, so that nothing that was typed reaches a query."""
        terms = [part.term for part in self.parts]
        match self.operator:
            case "":
                return sparql.iri(self.iri)
            case "|":
                return sparql.either(terms)
            case "/":
                return sparql.sequence(terms)
            case "^":
                return sparql.inverse(terms[0])
        return sparql.repeated(terms[0], self.operator)

    @property
    def properties(self) -> set[str]:
        return {self.iri} if self.iri else set().union(*(part.properties for part in self.parts))

    def uses(self, *operators: str) -> bool:
        return self.operator in operators or any(part.uses(*operators) for part in self.parts)


@dataclass(frozen=True)
class AnnotationPath:
    """Paths that can be asked for as one."""

    paths: tuple[PropertyPath, ...]
    by_type: bool  # they end in rdf:type, so only the most specific concepts count

    @property
    def alternatives(self) -> tuple[Term, ...]:
        return tuple(path.term for path in self.paths)

    @property
    def term(self) -> Term:
        return sparql.either(self.alternatives)


def along(name: str, path: AnnotationPath | PropertyPath) -> Query:
    """A query with `path` in the place of its example, wosr:annotatedWith."""
    return query(name).bind({"wosr:annotatedWith": path.term})


def annotation_paths(via: Sequence[str], prefixes: Prefixes) -> list[AnnotationPath]:
    """For the texts of `--via`, or for the default properties if there are none."""
    known = prefixes if via else Prefixes({})
    return by_ending(path for text in via or DEFAULT_VIA for path in alternatives(text, known))


def by_ending(paths: Iterable[PropertyPath]) -> list[AnnotationPath]:
    """At most two: the paths that end in rdf:type, and the others."""
    ordered = sorted(set(paths), key=lambda path: path.term)
    typed = {path for path in ordered if path.term.rstrip(")").endswith(f"<{RDF}type>")}
    groups = {flag: tuple(path for path in ordered if (path in typed) == flag) for flag in (False, True)}
    return [AnnotationPath(group, flag) for flag, group in groups.items() if group]


def alternatives(text: str, prefixes: Prefixes) -> Sequence[PropertyPath]:
    """The paths between the outermost bars of `text`. A name, an IRI or a CURIE is one property."""
    if text.removeprefix("^") in prefixes.named or re.fullmatch(r"\w+://[^\s<>|^]+|[\w.-]*:[\w:.#-]+", text):
        single = PropertyPath(iri=prefixes.property(text.removeprefix("^"), "an annotation property"))
        return [PropertyPath("^", (single,)) if text.startswith("^") else single]
    from pyparsing import ParseException
    from rdflib.plugins.sparql.parser import Path

    if len(text) > _LONGEST_PATH or text.count("(") > 12:
        raise UsageError(f"the property path {text[:40]!r}… is too long or too deeply nested")
    try:
        path = _from_rdflib(Path.parse_string(text, parse_all=True)[0], prefixes)
    except (ParseException, RecursionError) as error:
        raise UsageError(f"{text!r} is not a SPARQL property path: {error}") from error
    return path.parts if path.operator == "|" else [path]


def _from_rdflib(node: Any, prefixes: Prefixes) -> PropertyPath:
    match getattr(node, "name", None):
        case "PathAlternative" | "PathSequence" as name:
            parts = tuple(_from_rdflib(part, prefixes) for part in node.part)
            return PropertyPath("/" if name == "PathSequence" else "|", parts) if parts[1:] else parts[0]
        case "PathEltOrInverse":
            return PropertyPath("^", (_from_rdflib(node.part, prefixes),))
        case "PathElt":
            inner = _from_rdflib(node.part, prefixes)
            return PropertyPath(node.mod, (inner,)) if node.mod else inner
        case "pname":
            return PropertyPath(
                iri=prefixes.property(f"{node.prefix or ''}:{node.localname or ''}", "a property")
            )
        case None:
            return PropertyPath(iri=str(node))
    raise UsageError("an annotation path must name its properties; '!' is not allowed")
