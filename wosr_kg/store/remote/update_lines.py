"""Triples as the lines of an update."""

import hashlib
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, Triple

from wosr_kg.errors import StoreError
from wosr_kg.store.sparql import iri, is_language_tag, string
from wosr_kg.vocabulary import XSD

BLANK_PREFIX = "urn:wosr:blank:"
_PLAIN = XSD + "string"


def statements(graph: str, triples: Iterable[Triple | Quad]) -> Iterator[str]:
    """Blank nodes become IRIs of this graph's own, since a label means nothing in the next request."""
    blanks = f"{BLANK_PREFIX}{hashlib.sha256(graph.encode()).hexdigest()[:16]}:"

    def text(term: object) -> str:
        if isinstance(term, NamedNode):
            return iri(term.value)
        if isinstance(term, BlankNode):
            return iri(blanks + quote(term.value, safe=""))
        if isinstance(term, Literal):
            return _literal(term)
        raise StoreError(f"a triple cannot be a term in SPARQL 1.1, so this cannot be written: {term}")

    for triple in triples:
        yield f"{text(triple.subject)} {text(triple.predicate)} {text(triple.object)} .\n"


def _literal(literal: Literal) -> str:
    if language := literal.language:
        if not is_language_tag(language):
            raise StoreError(f"{language!r} is not a language tag, so it cannot be written to an endpoint")
        return f"{string(literal.value)}@{language}"
    datatype = literal.datatype.value
    return string(literal.value) if datatype == _PLAIN else f"{string(literal.value)}^^{iri(datatype)}"
