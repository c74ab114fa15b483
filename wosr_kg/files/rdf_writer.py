"""Writing triples to a file, in the syntax that its name asks for."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pyoxigraph import Literal, RdfFormat, Triple, serialize

from wosr_kg.disk import replacing
from wosr_kg.errors import OutputError, choose
from wosr_kg.vocabulary import PREFIXES

_SYNTAXES = {
    **dict.fromkeys((".owl", ".rdf", ".xml"), RdfFormat.RDF_XML),
    ".ttl": RdfFormat.TURTLE,
    ".nt": RdfFormat.N_TRIPLES,
    ".jsonld": RdfFormat.JSON_LD,
}
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ENDS_IN_XML_NAME = re.compile(r"[^\W\d][\w.-]*$")


def syntax_for(path: Path) -> RdfFormat:
    """Raises `UsageError` for an unknown ending."""
    return choose("file ending", path.suffix.lower(), _SYNTAXES)


def write_rdf(triples: Iterable[Triple], path: Path) -> None:
    """Replace the file whole or not at all. Raises `OutputError`."""
    syntax = syntax_for(path)
    if syntax == RdfFormat.RDF_XML:
        triples = _fit_for_xml(triples, path)
    with replacing(path) as file:
        serialize(triples, file, syntax, prefixes=PREFIXES)


def _fit_for_xml(triples: Iterable[Triple], path: Path) -> Iterator[Triple]:
    """The serialiser would write these without a word, into a file that no XML parser opens."""
    cure = "which RDF/XML cannot hold; name the file .ttl"
    checked = set()
    for triple in triples:
        link, value = triple.predicate.value, triple.object
        if link not in checked and not _ENDS_IN_XML_NAME.search(link):
            raise OutputError(f"cannot write {path}: the property <{link}> has a name {cure}")
        if isinstance(value, Literal) and _NOT_IN_XML.search(value.value):
            raise OutputError(f"cannot write {path}: {triple.subject} has a control character, {cure}")
        checked.add(link)
        yield triple
