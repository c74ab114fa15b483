"""The graph in which wosr records its writes, and what a reader makes of those records."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from typing import Protocol

from wosr_kg.disk import shipped
from wosr_kg.errors import StoreChangedError, StoreError, WosrError
from wosr_kg.store.protocol import Row
from wosr_kg.store.sparql import Query, Term, iri, query, string
from wosr_kg.vocabulary import WOSR

FORMAT = 1
REGISTRY_GRAPH = "urn:wosr:registry"
STAGING_PREFIX = "urn:wosr:staging:"
_RECORD_PROPERTY = WOSR + "writeRecord"


class Connection(Protocol):
    """A store as it is, with no union and nothing hidden."""

    name: str

    def rows(self, query: Query) -> Iterator[Row]: ...

    def update(self, update: Query) -> None: ...


@cache
def update(name: str) -> Query:
    """The update in `queries/store/NAME.ru`, without its comment lines."""
    text = (shipped("queries") / "store" / f"{name}.ru").read_text(encoding="utf-8")
    lines = text.splitlines(keepends=True)
    return Query("", "".join(line for line in lines if not line.startswith("#")))


def about(graph: str) -> dict[str, Term]:
    """The binding that points a query or an update at `graph`."""
    return {"<urn:example:graph>": iri(graph)}


def is_bookkeeping(graph: str) -> bool:
    return graph == REGISTRY_GRAPH or graph.startswith(STAGING_PREFIX)


def without_records(rows: Iterable[Row]) -> Iterator[Row]:
    """For a store's own union of all graphs, from which the registry cannot be left out."""
    return (row for row in rows if _RECORD_PROPERTY not in row)


@dataclass(frozen=True)
class Record:
    """The state of one graph that wosr wrote, or began to write."""

    serial: int = 0
    content: str | None = None  # the graph that readers read under this name; None while there is none
    staging: str | None = None  # the scratch graph of an unfinished write
    digest: str = ""
    triples: int = 0
    writer: str = ""  # random, so that two runs never make the same record

    def __str__(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)})


class Registry:
    """The records as they were when this object was made."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._texts: dict[str, dict[Record, str]] = {}
        for graph, text in connection.rows(query("store/records")):
            self._texts.setdefault(graph, {})[self._parse(text)] = text
        self.records = {
            graph: max(texts, key=lambda record: (record.serial, str(record)))
            for graph, texts in self._texts.items()
        }

    def _parse(self, text: str) -> Record:
        try:
            fields = json.loads(text)
            if fields.pop("format") == FORMAT:
                return Record(**fields)
        except (ValueError, TypeError, KeyError, AttributeError):
            pass
        raise StoreError(
            f"{self._connection.name} has a record in <{REGISTRY_GRAPH}> that is not of format {FORMAT}: "
            "a newer wosr wrote it, or it was edited"
        )

    @cached_property
    def written(self) -> Mapping[str, str]:
        """The digest of each finished graph, unless someone else has since removed the graph."""
        if not self.records:
            return {}
        emptied = {graph for (graph,) in self._connection.rows(query("store/emptied-graphs"))}
        return {
            graph: record.digest
            for graph, record in self.records.items()
            if record.content and not (record.content == graph and record.triples and graph in emptied)
        }

    @cached_property
    def hidden(self) -> set[str]:
        """The graphs that hold parts of unfinished writes."""
        return {
            part
            for graph, record in self.records.items()
            for part in (graph, record.staging)
            if part and part != record.content
        }

    def locate(self, graphs: Iterable[str]) -> list[str]:
        """Where the finished content of these graphs is."""
        places = (self.records[graph].content if graph in self.records else graph for graph in graphs)
        return list(dict.fromkeys(place for place in places if place))

    def visible(self, stored: Iterable[str]) -> Sequence[str]:
        """The names under which readers know the `stored` graphs."""
        others = (graph for graph in stored if graph not in self.records and not is_bookkeeping(graph))
        return sorted({*others, *self.written})

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Raise `StoreChangedError` if a write came between, also in the place of an error it caused."""
        try:
            yield
        except WosrError as error:
            if not isinstance(error, StoreError):
                self._check_unchanged()
            raise
        self._check_unchanged()

    def _check_unchanged(self) -> None:
        if Registry(self._connection).records != self.records:
            raise StoreChangedError(f"{self._connection.name} was written to while it was being read")

    def is_contested(self, graph: str) -> bool:
        """Whether two runs have each added a record on top of the same one."""
        serials = [record.serial for record in self._texts.get(graph, {})]
        return serials.count(max(serials, default=0)) > 1

    def add(self, graph: str, record: Record) -> None:
        self._send("add-record", graph, str(record))

    def forget(self, graph: str, keep: Record | None = None) -> None:
        """Remove a graph's records, oldest first so that an older state never comes back."""
        for record, text in sorted(self._texts.get(graph, {}).items(), key=lambda item: item[0].serial):
            if record != keep:
                self._send("remove-record", graph, text)

    def _send(self, name: str, graph: str, text: str) -> None:
        self._connection.update(update(name).bind({**about(graph), '"record"': string(text)}))
