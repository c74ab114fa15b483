"""Turtle that wosr writes itself, as triples. Text is far quicker to make than pyoxigraph's terms."""

from collections.abc import Iterable, Iterator

from pyoxigraph import Quad, RdfFormat, Triple, parse

from wosr_kg.iterables import batched
from wosr_kg.vocabulary import turtle_header

HEADER = turtle_header()


def triples_in(statements: Iterable[str]) -> Iterator[Triple]:
    return (quad.triple for quad in quads_in(statements))


def quads_in(statements: Iterable[str]) -> Iterator[Quad]:
    """Each statement is whole, uses only the built-in prefixes, and gives its blank nodes no labels."""
    for batch in batched(statements, 5000):
        yield from parse(HEADER + "".join(batch), RdfFormat.TURTLE, lenient=True)
