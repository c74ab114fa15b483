"""An endpoint as it is: whole answers and plain updates, with the quirks of known servers."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from urllib.parse import urlsplit

from pyoxigraph import Quad, Triple

from wosr_kg import progress
from wosr_kg.errors import StoreError
from wosr_kg.store.addresses import origin
from wosr_kg.store.protocol import Row
from wosr_kg.store.registry import Registry
from wosr_kg.store.remote.client import LONGEST_FORM, Client
from wosr_kg.store.remote.credentials import Credentials
from wosr_kg.store.remote.http import RefusedError
from wosr_kg.store.remote.paging import AS_SERVED, Pager, QueryDataset
from wosr_kg.store.remote.update_lines import statements
from wosr_kg.store.sparql import Query, Term, about, query, triples_update, update

WHOLE_GRAPH_PATIENCE = 10  # summing, copying or dropping a graph is one request, however large the graph
_BATCH_BYTES = LONGEST_FORM // 4  # URL-encoding makes three bytes of one
_BATCH_TRIPLES = {"oxigraph": 20_000}
_USUAL_BATCH_TRIPLES = 1_000
_WRONG_ADDRESS = (400, 404, 405, 406, 415)
_VIRTUOSO_GRAPHS = (
    "http://www.openlinksw.com/schemas/virtrdf#",
    "http://www.w3.org/2002/07/owl#",
    "http://www.w3.org/ns/ldp#",
    "urn:activitystreams-owl:map",
    "urn:core:services:sparql",
)
_VIRTUOSO_HOSTS = ("http://localhost:8890", "http://localuriqaserver")


@dataclass(frozen=True)
class Layout:
    """What one request tells of an endpoint: wosr's records and, if `is_listed`, the graphs in use."""

    rows: frozenset[Row]
    registry: Registry
    is_listed: bool
    graphs: Sequence[str]  # less the system's

    def has(self, fact: str) -> bool:
        """See `queries/store/default-graphs.rq`."""
        return (fact, "", "") in self.rows

    @property
    def is_mid_write(self) -> bool:
        return any(record.staging for record in self.registry.records.values())


class Endpoint:
    """A server as a `Connection`."""

    def __init__(
        self, url: str, update_url: str | None, timeout: float, credentials: Credentials | None
    ) -> None:
        self._reading = Client(url, timeout, credentials)
        self._update_url = update_url
        self._timeout = timeout
        self._is_jena = False
        self._writing: Client | None = None
        self._credentials = credentials
        self.pager = Pager(self._reading)
        self.name = self._reading.name

    @property
    def software(self) -> str:
        """The server's name in lower case. Known once any query has been answered."""
        return "jena" if self._is_jena else self._reading.software or ""

    @property
    def is_known(self) -> bool:
        return self.software in ("oxigraph", "virtuoso", "jena")

    def rows(self, query: Query, dataset: QueryDataset = AS_SERVED, patience: float = 1) -> Iterator[Row]:
        """Raises `StoreError` rather than end early. A store of triples alone has nothing in a GRAPH."""
        try:
            return self.pager.rows(query, dataset, patience)
        except RefusedError as error:
            if "QuadsOperationInTriplesMode" in error.said:  # Blazegraph, and so Wikidata
                return iter(())
            raise

    def long_rows(self, query: Query) -> Iterator[Row]:
        return self.rows(query, patience=WHOLE_GRAPH_PATIENCE)

    @cached_property
    def splits_paths(self) -> bool:
        """Whether a repeating path stays within one of the graphs that FROM names."""
        if self.is_known:
            return False
        two_graphs = QueryDataset("FROM <urn:wosr:nothing> FROM <urn:wosr:nothing:else>")
        return len(list(self.rows(query("store/probe-paths"), two_graphs))) > 1

    def records(self) -> Layout:
        return self._layout(frozenset(self.rows(query("store/records"))), is_listed=False)

    def layout(self, *, listed: bool) -> Layout:
        """The graphs are listed anyway where the union needs them, which is on all but Oxigraph."""
        if self._reading.software is None or (self.software == "oxigraph" and not listed):
            records = self.records()
            if self.software == "oxigraph" and not listed:
                return records
            if not self.is_known:  # before the listing, which is a scan on an unknown server
                self._is_jena = any(
                    fact.startswith("jena") for (fact,) in self.rows(query("store/default-graphs"))
                )
        listing = "graph-names" if self.software in ("oxigraph", "jena") else "graphs-in-use"
        more = "virtuoso-services" if self.software == "virtuoso" else "default-graphs"
        layout = self._layout(frozenset(self.rows(_together("records", listing, more))), is_listed=True)
        self._is_jena = self._is_jena or layout.has("jena-default") or layout.has("jena-union")
        return layout

    def _layout(self, rows: frozenset[Row], *, is_listed: bool) -> Layout:
        graphs = {graph for fact, graph, _ in rows if fact == "graph"}
        if self.software == "virtuoso":
            services = (graph.removesuffix("/sparql") for fact, graph, _ in rows if fact == "service")
            hosts = {*services, *_VIRTUOSO_HOSTS, origin(self._reading.http.url)}
            graphs -= {*_VIRTUOSO_GRAPHS, *(host + path for host in hosts for path in ("/sparql", "/DAV/"))}
        return Layout(rows, Registry(rows, self.name), is_listed, sorted(graphs))

    def update(self, update: Query, patience: float = 1) -> None:
        """The first update also finds the URL that takes updates."""
        refusals = []
        for client in [self._writing] if self._writing else self._update_clients():
            try:
                client.update(str(update), patience)
            except RefusedError as error:
                refusals.append(error)
                if error.status not in _WRONG_ADDRESS:
                    break
            else:
                self._writing = client
                return
        refusal = refusals[0 if refusals[-1].status in _WRONG_ADDRESS else -1]
        is_known = self._update_url or self._writing
        cure = "" if is_known else " If updates go to another URL, name it with --update-url."
        if self.software == "virtuoso" and not self._credentials and "WOSR_USER" not in str(refusal):
            cure += " Virtuoso needs WOSR_USER and WOSR_PASSWORD."
        raise StoreError(f"cannot write: {str(refusal).rstrip('.')}.{cure}")

    def _update_clients(self) -> list[Client]:
        parts = urlsplit(self._reading.http.url)
        if self.software == "virtuoso":
            paths = [re.sub(r"/sparql/?$", "/sparql-auth", parts.path) if self._credentials else parts.path]
        else:
            sibling = re.sub(r"/(query|sparql)/?$", "/update", parts.path)  # Oxigraph and Fuseki
            sibling = re.sub(r"(/repositories/[^/]+)/?$", r"\1/statements", sibling)  # RDF4J and GraphDB
            paths = [sibling, parts.path] if self.software == "oxigraph" else [parts.path, sibling]
        urls = [self._update_url] if self._update_url else [parts._replace(path=p).geturl() for p in paths]
        return [Client(url, self._timeout, self._credentials, self.software) for url in dict.fromkeys(urls)]

    def fill(self, staging: str, triples: Iterable[Triple | Quad], graph: str) -> None:
        most = _BATCH_TRIPLES.get(self.software, _USUAL_BATCH_TRIPLES)
        with progress.step(f"Writing to {self.name}") as advance:
            for batch in _batches(statements(graph, triples), most):
                self.update(triples_update("insert-triples", staging, batch))
                advance(len(batch))

    def copy(self, source: str, target: str, *, unless_in: str) -> None:
        self._update_whole("Copying triples", "copy-graph", about(target, source=source, other=unless_in))

    def subtract(self, scratch: str, graph: str) -> None:
        self._update_whole(f"Tidying {self.name}", "subtract-graph", about(graph, source=scratch))

    def clear(self, scratch: str) -> None:
        self._update_whole(f"Tidying {self.name}", "drop-graph", about(scratch))

    def _update_whole(self, description: str, name: str, graphs: Mapping[str, Term]) -> None:
        # Row by row, and logged: Virtuoso refuses a transaction of more than 50 MB.
        pragma = "DEFINE sql:log-enable 3\n" if self.software == "virtuoso" else ""
        with progress.step(description):
            self.update(Query(pragma, update(name).bind(graphs).body), WHOLE_GRAPH_PATIENCE)


@cache
def _together(*names: str) -> Query:
    parts = [query(f"store/{name}") for name in names]
    branches = " UNION ".join(f"{{ {part.body} }}" for part in parts)
    return Query(
        "".join(part.prologue for part in parts), f"SELECT ?fact ?graph ?record WHERE {{ {branches} }}"
    )


def _batches(lines: Iterable[str], most: int) -> Iterator[list[str]]:
    """Updates of a size that the server takes."""
    batch: list[str] = []
    size = 0
    for line in lines:
        batch.append(line)
        size += len(line.encode())
        if len(batch) == most or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
