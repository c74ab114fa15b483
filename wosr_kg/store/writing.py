"""All-or-nothing writes of several graphs, on stores that promise no more than one whole INSERT DATA.

New content goes to staging graphs, and the triples that it outdates are copied aside. One update of the
registry then points readers at the staging graphs. After that the outdated triples are removed and the
new ones copied in. That can be repeated at any time, and never removes a triple that was not set aside.
"""

import os
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

from pyoxigraph import NamedNode, Triple

from wosr_kg.errors import StoreError, UsageError
from wosr_kg.iris import is_blank
from wosr_kg.iterables import batched
from wosr_kg.store.graph_checksum import stored_checksum
from wosr_kg.store.protocol import Connection, Content, Row
from wosr_kg.store.registry import (
    REGISTRY_GRAPH,
    STAGING_PREFIX,
    Record,
    Registry,
    is_bookkeeping,
    outdated_graph,
    record_triple,
)
from wosr_kg.store.sparql import about, query, triples_update
from wosr_kg.vocabulary import WEIGHTS_GRAPH

_RECORDS_AT_ONCE = 500


def graph_node(graph: str) -> NamedNode:
    try:
        return NamedNode(graph)
    except ValueError as error:
        raise UsageError(f"a graph's name must be an absolute IRI, and {graph!r} is not: {error}") from None


class WritableStore(ABC):
    """The writing half of `Store`."""

    @abstractmethod
    def _writer(self, graphs: Sequence[str], *, create: bool = False) -> AbstractContextManager["Writer"]: ...

    def commit(self, contents: Sequence[Content], *, force: bool = False) -> list[int]:
        with self._writer([content.graph for content in contents], create=True) as writer:
            return writer.commit(contents, force)

    def write(self, graph: str, triples: Iterable[Triple], digest: str) -> int:
        return self.commit([Content(graph, triples, digest)])[0]

    def drop(self, graph: str, *, force: bool = False) -> None:
        with self._writer([graph]) as writer:
            writer.drop(graph, force)

    def tidy(self, graph: str, *, force: bool = False) -> None:
        with self._writer([graph]) as writer:
            writer.tidy(force)


class Writer:
    """Changes some graphs together. Stopped at any point, it leaves all the old content or all the new."""

    def __init__(self, store: Connection, graphs: Sequence[str]) -> None:
        for graph in graphs:
            if is_bookkeeping(graph_node(graph).value):
                raise UsageError(f"<{graph}> is reserved for wosr's own records; choose another graph")
        self._store, self._graphs = store, graphs
        self._id = os.urandom(12).hex()
        self._refresh()

    def commit(self, contents: Sequence[Content], force: bool) -> list[int]:
        self.tidy(force)
        self._refuse_strangers()
        return self._write(contents, force)

    def drop(self, graph: str, force: bool) -> None:
        if graph not in self._registry.records:
            raise StoreError(f"{self._store.name} has no graph <{graph}> that wosr wrote")
        was_written = self._registry[graph].digest is not None or self._registry[graph].partial
        self.tidy(force)
        if was_written:
            self._write([Content(graph, (), None)], force)
        else:
            self._refuse_strangers()

    def tidy(self, force: bool = False) -> None:
        """Finish the writes that were committed, and undo those that were not."""
        unfinished = {graph: record for graph in self._graphs if (record := self._registry[graph]).staging}
        if any(record.writer != self._id for record in unfinished.values()):
            self._advance(unfinished)  # a run that is still alive can then no longer commit them
        moved = {graph: self._move(graph, force) for graph, record in unfinished.items() if record.is_moving}
        self._advance(moved)
        for record in unfinished.values():
            self._clear_scratch(str(record.staging))
        self._advance({graph: replace(self._registry[graph], staging=None) for graph in unfinished})
        self._forget()

    def _write(self, contents: Sequence[Content], force: bool) -> list[int]:
        stagings = {graph: f"{STAGING_PREFIX}{self._id}:{n}" for n, graph in enumerate(self._graphs)}
        self._advance({graph: replace(self._registry[graph], staging=at) for graph, at in stagings.items()})
        try:
            records = {each.graph: self._stage(each, stagings[each.graph], force) for each in contents}
            self._advance(records)
        except BaseException:
            with suppress(StoreError):  # the first error is the one to report; the next write tidies
                self._abandon(stagings)
            raise
        self.tidy()
        return [record.triples for record in records.values()]

    def _stage(self, content: Content, staging: str, force: bool) -> Record:
        graph, old = content.graph, self._registry[content.graph]
        self._store.fill(staging, content.triples, graph)
        self._expect({graph: old})
        record = Record(0, staging, staging, content.digest, self._count(staging))
        if old.content or old.partial:
            # Set aside first, so that the check covers every triple that will be removed.
            self._store.copy(graph, outdated_graph(staging), unless_in=staging)
            if not force and graph != WEIGHTS_GRAPH:  # weighing again is the cure for edited weights
                self._refuse_loss(graph, old, staging)
        return replace(record, checksum=self._checksum(staging))

    def _refuse_strangers(self) -> None:
        for graph in self._graphs:
            if graph not in self._registry.records and (foreign := self._count(graph)):
                raise self._refusal(graph, f"holds triples that wosr did not write ({foreign:,})")

    def _refuse_loss(self, graph: str, old: Record, staging: str) -> None:
        """A graph may go if it is as wosr wrote it, or if the new content keeps whatever was changed."""
        if not (triples := self._count(graph)):
            return
        checksum = self._checksum(graph) if old.checksum and triples == old.triples else None
        if checksum and checksum == old.checksum:
            return
        if triples >= old.triples and self._keeps_all(staging):
            return
        if not old.partial and (checksum or triples != old.triples):
            reason = "was edited since wosr wrote it, and may hold triples that wosr did not write"
        else:
            reason = "has no checksum to show that it is unedited (loading its original file again adds one)"
        raise self._refusal(graph, reason, forcible=True)

    def _move(self, graph: str, force: bool) -> Record:
        record = self._registry[graph]
        staging = str(record.staging)
        if record.partial:
            self._store.clear(outdated_graph(staging))
            self._store.copy(graph, outdated_graph(staging), unless_in=staging)
            if not force and graph != WEIGHTS_GRAPH and not self._keeps_all(staging):
                reason = "holds triples from before an interrupted write, which may have been edited since"
                raise self._refusal(graph, reason, forcible=True)
        self._store.subtract(outdated_graph(staging), graph)
        self._store.copy(staging, graph, unless_in=graph)
        if (copied := self._count(graph)) < record.triples:
            raise StoreError(
                f"{self._store.name} copied {copied:,} of {record.triples:,} triples into <{graph}>; "
                "run the command again"
            )
        if not copied:
            self._store.clear(graph)
        return replace(record, content=None if record.digest is None else graph, partial=False)

    def _abandon(self, stagings: Mapping[str, str]) -> None:
        self._refresh()
        self._graphs = [graph for graph in stagings if self._registry[graph].writer == self._id]
        for graph, staging in stagings.items():
            if self._registry[graph].staging != staging:  # the run that took over has finished with it
                self._clear_scratch(staging)
        self.tidy()

    def _clear_scratch(self, staging: str) -> None:
        self._store.clear(staging)
        self._store.clear(outdated_graph(staging))

    def _refusal(self, graph: str, reason: str, *, forcible: bool = False) -> StoreError:
        cure = "; drop --force, or load --replace --force, discards what it holds" if forcible else ""
        return StoreError(f"<{graph}> in {self._store.name} {reason}, so it is left as it is{cure}")

    def _count(self, graph: str) -> int:
        rows = list(self._store.long_rows(query("store/count-triples").bind(about(graph))))
        return int(rows[0][0]) if rows else 0

    def _checksum(self, graph: str) -> str | None:
        """None if the graph is too large for the server's time limit, or the server lacks MD5."""
        with suppress(StoreError):
            return str(stored_checksum(self._store.long_rows, graph))
        return None

    def _keeps_all(self, staging: str) -> bool:
        """Whether the new content has each triple that was set aside, but for the labels of blank nodes."""
        outdated = self._shapes(outdated_graph(staging))
        return not outdated or outdated <= self._shapes(staging)

    def _shapes(self, graph: str) -> Counter[tuple[Row, ...]]:
        """Each triple without a blank node, and the triples around each blank node, whatever its label."""
        around: dict[str, list[Row]] = defaultdict(list)
        for row in set(self._store.long_rows(query("store/graph-triples").bind(about(graph)))):
            blanks = [term for term in (row[0], row[2]) if term and is_blank(term)]
            for key in blanks or [repr(row)]:
                around[key].append(tuple("_:" if term in blanks else term for term in row))
        return Counter(tuple(sorted(rows)) for rows in around.values())

    def _refresh(self) -> None:
        self._registry = Registry(self._store.rows(query("store/records")), self._store.name)

    def _advance(self, records: Mapping[str, Record]) -> None:
        """Add the records in one update, unless another run has come between."""
        if not records:
            return
        self._expect({graph: self._registry[graph] for graph in records})
        added = {
            graph: replace(record, serial=self._registry[graph].serial + 1, writer=self._id)
            for graph, record in records.items()
        }
        self._send("insert-triples", [(graph, str(record)) for graph, record in added.items()])
        self._expect(added, alone=True)

    def _expect(self, records: Mapping[str, Record], *, alone: bool = False) -> None:
        self._refresh()
        for graph, record in records.items():
            if self._registry[graph] != record or (alone and self._registry.is_contested(graph)):
                raise StoreError(
                    f"the record of <{graph}> in {self._store.name} is not the one that this run wrote: "
                    "another run is writing the graph, or the updates went elsewhere (see --update-url)"
                )

    def _forget(self) -> None:
        """Superseded records go first, so that an older state never comes back."""
        superseded, last = [], []
        for graph in self._graphs:
            for record, text in self._registry.texts.get(graph, {}).items():
                if record != self._registry[graph]:
                    superseded.append((graph, text))
                elif not (record.content or record.partial):
                    last.append((graph, text))
        for texts in (superseded, last):
            for batch in batched(texts, _RECORDS_AT_ONCE):
                self._send("delete-triples", batch)
        if superseded or last:
            self._refresh()

    def _send(self, name: str, texts: Iterable[tuple[str, str]]) -> None:
        lines = (f"{record_triple(graph, text)} .\n" for graph, text in texts)
        self._store.update(triples_update(name, REGISTRY_GRAPH, lines))
