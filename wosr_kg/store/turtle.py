"""Turtle that wosr writes itself, as triples. Text is far quicker to make than pyoxigraph's terms."""

from collections.abc import Iterable, Iterator
from itertools import islice

from pyoxigraph import Quad, RdfFormat, Triple, parse

from wosr_kg.vocabulary import PREFIXES

HEADER = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in PREFIXES.items())


def triples_in(statements: Iterable[str]) -> Iterator[Triple]:
    return (quad.triple for quad in quads_in(statements))


def quads_in(statements: Iterable[str]) -> Iterator[Quad]:
    """Each statement is whole, uses only the built-in prefixes, and gives its blank nodes no labels."""
    remaining = iter(statements)
    while batch := list(islice(remaining, 5000)):
        yield from parse(HEADER + "".join(batch), RdfFormat.TURTLE, lenient=True)
