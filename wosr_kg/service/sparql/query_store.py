"""The store in memory that one query runs on. It cannot reach the network."""

import resource
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, Store

from wosr_kg.vocabulary import RDF

Term = NamedNode | BlankNode | Literal
TYPE = NamedNode(RDF + "type")


class QueryStore:
    def __init__(self, prologue: str, base: str) -> None:
        self._store, self._prologue, self._base = Store(), prologue, base
        self.terms: dict[str, Term] = {"a": TYPE}  # what each constant of the query stands for

    def add(self, triples: Iterable[tuple[Any, NamedNode, Any]]) -> None:
        self._store.bulk_extend(Quad(*triple) for triple in triples)

    @contextmanager
    def query(self, text: str) -> Iterator[Any]:
        """Oxigraph has no switch for SERVICE, so while it works the process may open no socket or file.

        That holds even for a query whose SERVICE is disguised well enough to pass the first check.
        """
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
        try:
            yield self._store.query(
                f"{self._prologue} {text}" if self._prologue else text, base_iri=self._base
            )
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)

    def resolve(self, constants: Iterable[str]) -> None:
        """Have Oxigraph expand the prefixes and escapes of these constants, into `terms`."""
        texts = list(set(constants) - self.terms.keys())
        rows = " ".join(f"({place} {text})" for place, text in enumerate(texts))
        with self.query(f"SELECT ?place ?term {{ VALUES (?place ?term) {{ {rows} }} }}") as found:
            self.terms |= {texts[int(place.value)]: term for place, term in found}

    def iri(self, token: str) -> str:
        """The IRI that a token stands for, or else an empty text."""
        term = self.terms.get(token)
        return term.value if isinstance(term, NamedNode) else ""
