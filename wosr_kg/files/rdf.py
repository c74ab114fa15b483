"""Parsing with pyoxigraph: strictly and fast if the text allows it, else with its IRIs repaired."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, BinaryIO

from pyoxigraph import DefaultGraph, Literal, NamedNode, Quad, RdfFormat, Store, Triple, parse

from wosr_kg.errors import LimitError, SourceError
from wosr_kg.files.streams import LineFeed, as_stream, malformed
from wosr_kg.iris import escape_iri, is_iri
from wosr_kg.iterables import batched
from wosr_kg.records import Notice
from wosr_kg.vocabulary import turtle_header


@lru_cache(maxsize=1 << 16)
def repaired_iri(text: str) -> NamedNode:
    """The IRI that a query can use to name `text`. Raises ValueError if there is none."""
    try:
        return NamedNode(escape_iri(text))
    except ValueError as error:
        raise ValueError(f"{text[:200]!r} is not an IRI ({error})") from error


@dataclass
class Rdf:
    """A source as text that pyoxigraph can safely parse. `blocks` reads it afresh on each call."""

    name: str
    syntax: RdfFormat
    blocks: Callable[[], Iterable[bytes]]
    prefixes: dict[str, str] = field(default_factory=dict)
    base: str | None = None
    notices: list[Notice] = field(default_factory=list)
    depends_on_settings: bool = False  # so the same file may give other triples

    @classmethod
    def of_turtle(cls, name: object, statements: Iterable[str]) -> "Rdf":
        """From the Turtle that a reader wrote, which may use the built-in prefixes."""
        blocks = [turtle_header().encode(), *("".join(some).encode() for some in batched(statements, 4096))]
        return cls(str(name), RdfFormat.TURTLE, lambda: blocks)

    def load(self, store: Store, graph: NamedNode) -> None:
        """Add all of the quads or none, with `graph` in the place of the default graph."""
        with self._within_buffer():
            if not self._strictly(
                lambda file: store.load(file, self.syntax, base_iri=self.base, to_graph=graph)
            ):
                store.extend(
                    Quad(quad.subject, quad.predicate, quad.object, graph)
                    if isinstance(quad.graph_name, DefaultGraph)
                    else quad
                    for quad in self._repaired_quads()
                )

    def quads(self) -> Iterator[Quad]:
        """Stream the quads. A first pass finds any fault, so that none is yielded from a broken file."""
        with self._within_buffer():
            if self._strictly(lambda file: deque(self._parse(file), maxlen=0)):
                yield from self._parse(as_stream(self.blocks()))
            else:
                deque(self._repaired_quads(), maxlen=0)
                yield from self._repaired_quads()

    def _parse(self, file: BinaryIO | bytes, *, lenient: bool = False) -> Any:
        return parse(file, self.syntax, base_iri=self.base, rename_blank_nodes=True, lenient=lenient)

    def _strictly(self, read: Callable[[BinaryIO | bytes], object]) -> bool:
        if self.syntax == RdfFormat.JSON_LD:  # its strict parser drops a faulty IRI without a word
            return False
        try:
            if isinstance(blocks := self.blocks(), list):  # bytes are parsed without Python's lock
                read(b"".join(blocks))
            else:
                with as_stream(blocks) as file:
                    read(file)
        except SyntaxError:
            return False
        return True

    def _repaired_quads(self) -> Iterator[Quad]:
        feed = LineFeed(enumerate(as_stream(self.blocks()), 1))
        parser = self._parse(feed.stream, lenient=True)
        is_json, is_empty = self.syntax == RdfFormat.JSON_LD, True
        try:
            for quad in parser:
                # In JSON-LD, a key that the context does not define means nothing.
                if not is_json or is_iri(escape_iri(quad.predicate.value)):
                    is_empty = False
                    yield Quad(*map(_repaired, quad))
        except SyntaxError as error:
            raise malformed(self.name, error.lineno or feed.line, _reason(error)) from error
        except ValueError as error:
            raise malformed(self.name, feed.line, str(error)) from error
        if is_json:
            if is_empty:
                raise SourceError(
                    f"{self.name} holds no triples: it is not OBO Graphs, JSKOS, or JSON-LD with a @context"
                )
            self.prefixes.update(parser.prefixes)

    @contextmanager
    def _within_buffer(self) -> Iterator[None]:
        try:
            yield
        except MemoryError as error:
            raise LimitError(
                f"{self.name} is too large, or has a term longer than the limit of 16 MB"
            ) from error


def _repaired(term: Any) -> Any:
    if isinstance(term, NamedNode):
        # A lenient parser reads on to the next ">", through whole statements.
        if "\n" in term.value or re.search(r"\s<", term.value):
            raise ValueError(f"an IRI is not closed with '>': {term.value[:200]!r}")
        return repaired_iri(term.value)
    if isinstance(term, Triple):
        return Triple(*map(_repaired, term))
    if not isinstance(term, Literal):
        return term
    if term.language:
        return Literal(term.value, language=term.language.replace("_", "-"), direction=term.direction)
    return Literal(term.value, datatype=_repaired(term.datatype))


def _reason(error: SyntaxError) -> str:
    if "remote context" in error.msg:
        return "it refers to a remote @context, which is never fetched; put the context into the file"
    reason = re.sub(r"^Parser error (?:at|between) .*?: ", "", error.msg)[:300]
    return reason + ("; save the file as UTF-8" if "UTF-8" in reason.upper() else "")
