"""The graph in which wosr records its writes."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace

from pyoxigraph import Literal, NamedNode, Triple

from wosr_kg.errors import StoreError
from wosr_kg.store.protocol import Row
from wosr_kg.vocabulary import WOSR

FORMAT = 2
REGISTRY_GRAPH = "urn:wosr:registry"
STAGING_PREFIX = "urn:wosr:staging:"
_RECORD_PROPERTY = WOSR + "writeRecord"


def is_bookkeeping(graph: str) -> bool:
    return graph == REGISTRY_GRAPH or graph.startswith(STAGING_PREFIX)


def outdated_graph(staging: str) -> str:
    """Where a write sets aside the triples that it will remove."""
    return staging + ":outdated"


def without_records(rows: Iterable[Row]) -> Iterator[Row]:
    """For a store's own union of all graphs, from which the registry cannot be left out."""
    return (row for row in rows if _RECORD_PROPERTY not in row)


def record_triple(graph: str, text: str) -> Triple:
    return Triple(NamedNode(graph), NamedNode(_RECORD_PROPERTY), Literal(text))


@dataclass(frozen=True)
class Record:
    """The state of one graph that wosr wrote, or began to write."""

    serial: int = 0
    content: str | None = None  # the graph that readers read under this name; None while there is none
    staging: str | None = None  # the scratch graph of an unfinished write
    digest: str | None = None  # of the input; None if the graph is not yet written, or is being dropped
    triples: int = 0
    checksum: str | None = None  # None in format 1, and where the store could not work it out
    partial: bool = False  # format 1 stopped while it changed the graph itself, so nothing there is proven
    writer: str = ""  # random, so that two runs never make the same record

    def __str__(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)})

    @property
    def is_moving(self) -> bool:
        """Whether the write is committed, and its content is yet to be moved to the graph's own name."""
        return self.content is not None and self.content == self.staging


class Registry:
    """The records, from the rows of `queries/store/records.rq`."""

    def __init__(self, rows: Iterable[Row], store_name: str) -> None:
        self.texts: dict[str, dict[Record, str]] = {}
        self.empty: set[str] = set()
        for fact, graph, text in rows:
            if fact == "record":
                self.texts.setdefault(graph, {})[_parsed(graph, text, store_name)] = text
            elif fact == "empty":
                self.empty.add(graph)
        self.records = {
            graph: max(texts, key=lambda record: (record.serial, texts[record]))
            for graph, texts in self.texts.items()
        }

    def __getitem__(self, graph: str) -> Record:
        return self.records.get(graph) or Record()

    @property
    def written(self) -> Mapping[str, str]:
        """The digest of each finished graph, unless someone else has since emptied the graph."""
        return {
            graph: record.digest
            for graph, record in self.records.items()
            if record.digest is not None
            and not (record.content == graph and record.triples and graph in self.empty)
        }

    def is_contested(self, graph: str) -> bool:
        """Whether two runs have each added a record on top of the same one."""
        return [record.serial for record in self.texts.get(graph, {})].count(self[graph].serial) > 1


def _parsed(graph: str, text: str, store_name: str) -> Record:
    try:
        fields = json.loads(text)
        version = fields.pop("format")
        if version in (1, FORMAT):
            record = Record(**fields)
            return record if version == FORMAT else _from_format_1(graph, record)
    except (ValueError, TypeError, KeyError, AttributeError):
        pass
    raise StoreError(
        f"{store_name} has a record in <{REGISTRY_GRAPH}> that is not of format 1 or {FORMAT}: "
        "a newer wosr wrote it, or it was edited"
    )


def _from_format_1(graph: str, record: Record) -> Record:
    """It filled a new graph in place, and cleared an old one without setting its triples aside."""
    if record.staging == graph:
        return Record(record.serial, partial=True, writer=record.writer)
    return replace(record, digest=record.digest if record.content else None, partial=record.is_moving)
