"""All-or-nothing writes, on stores that promise no more than to insert one triple whole.

New content goes where no reader looks. One record then points readers at it. If that place was
a staging graph, the content is copied to its real name, and another record points readers there.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from pyoxigraph import NamedNode

from wosr_kg.errors import StoreError, UsageError
from wosr_kg.store.registry import STAGING_PREFIX, Connection, Record, Registry, about, is_bookkeeping
from wosr_kg.store.sparql import query
from wosr_kg.vocabulary import WEIGHTS_GRAPH


class Writable(Connection, Protocol):
    def clear(self, graph: str) -> None:
        """Remove a graph, if it is there."""

    def copy(self, source: str, target: str) -> None:
        """Add the triples of one graph to another."""


def graph_node(graph: str) -> NamedNode:
    try:
        return NamedNode(graph)
    except ValueError as error:
        raise UsageError(f"a graph's name must be an absolute IRI, and {graph!r} is not: {error}") from None


def count_triples(connection: Connection, graph: str) -> int:
    rows = list(connection.rows(query("store/count-triples").bind(about(graph))))
    return int(rows[0][0]) if rows else 0


class GraphWriter:
    """Changes one graph. Stopped at any point, it leaves the old content or the new."""

    def __init__(self, store: Writable, graph: str) -> None:
        if is_bookkeeping(graph_node(graph).value):
            raise UsageError(f"<{graph}> is reserved for wosr's own records; choose another graph")
        self._store = store
        self._graph = graph
        self._id = os.urandom(12).hex()
        self._registry = Registry(store)

    @property
    def _record(self) -> Record:
        return self._registry.records.get(self._graph, Record())

    def write(self, fill: Callable[[str], None], digest: str) -> int:
        """Have `fill` put the new content in the graph that it is given, and publish that."""
        self._registry = Registry(self._store)
        # A new graph is filled in place, unless an earlier run may still be sending triples there.
        in_place = self._graph not in self._registry.records
        self.tidy()
        self._refuse_foreign_triples()
        staging = self._graph if in_place else STAGING_PREFIX + self._id
        self._advance(replace(self._record, staging=staging))
        try:
            fill(staging)
            triples = count_triples(self._store, staging)
            self._advance(Record(0, staging, None if in_place else staging, digest, triples))
        except BaseException:
            with suppress(StoreError):  # the first error is the one to report; the next write tidies
                self._abandon(staging)
            raise
        self.tidy()
        return triples

    def drop(self) -> None:
        if self._graph not in self._registry.records:
            raise StoreError(f"{self._store.name} has no graph <{self._graph}> that wosr wrote")
        self.tidy()
        if self._record.content:
            self._refuse_foreign_triples()
            # Naming the graph itself as scratch has it cleared, now or by the next run.
            self._advance(Record(staging=self._graph))
            self.tidy()

    def tidy(self) -> None:
        """Finish a write that was committed, and undo one that was not."""
        if self._record.content not in (None, self._graph):
            self._move_into_place()
        if self._record.staging:
            self._store.clear(self._record.staging)
            if self._record.content:
                self._advance(replace(self._record, staging=None))
        self._registry.forget(self._graph, keep=self._record if self._record.content else None)
        self._registry = Registry(self._store)

    def _move_into_place(self) -> None:
        record, staging = self._record, str(self._record.content)
        staged = count_triples(self._store, staging)
        self.check_not_overtaken()
        self._store.clear(self._graph)
        self._store.copy(staging, self._graph)
        copied = count_triples(self._store, self._graph)
        if copied != staged:
            raise StoreError(
                f"{self._store.name} copied {copied:,} of {staged:,} triples into <{self._graph}>; "
                "run the command again"
            )
        self._advance(replace(record, content=self._graph))

    def _abandon(self, staging: str) -> None:
        self._registry = Registry(self._store)
        if self._record.writer == self._id:
            self.tidy()
        elif staging not in (self._graph, self._record.content):  # the run that took over will not clear it
            self._store.clear(staging)

    def _refuse_foreign_triples(self) -> None:
        if self._graph == WEIGHTS_GRAPH and self._record.content:
            return  # derived data, and weighing again is the cure for edits to it
        foreign = count_triples(self._store, self._graph) - self._record.triples
        if foreign > 0:
            raise StoreError(
                f"<{self._graph}> in {self._store.name} holds triples that wosr did not write "
                f"({foreign:,}), so it is left as it is"
            )

    def check_not_overtaken(self) -> None:
        self._expect(self._record)

    def _advance(self, record: Record) -> None:
        self.check_not_overtaken()
        record = replace(record, serial=self._record.serial + 1, writer=self._id)
        self._registry.add(self._graph, record)
        self._expect(record, alone=True)

    def _expect(self, record: Record, *, alone: bool = False) -> None:
        self._registry = Registry(self._store)
        if self._record != record or (alone and self._registry.is_contested(self._graph)):
            raise StoreError(
                f"the record of <{self._graph}> in {self._store.name} is not the one that this run wrote: "
                "another run is writing the graph, or the updates went to another store (see --update-url)"
            )
