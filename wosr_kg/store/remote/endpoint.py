"""An endpoint as it is: whole answers and plain updates, with the quirks of known servers."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from urllib.parse import urlsplit

from wosr_kg import progress
from wosr_kg.errors import StoreError
from wosr_kg.store.addresses import origin
from wosr_kg.store.protocol import Row
from wosr_kg.store.registry import about, update
from wosr_kg.store.remote.client import LONGEST_FORM, Client
from wosr_kg.store.remote.credentials import Credentials
from wosr_kg.store.remote.http import RefusedError
from wosr_kg.store.remote.paging import AS_SERVED, Answers, Dataset
from wosr_kg.store.sparql import Query, Term, iri, query

WHOLE_GRAPH_PATIENCE = 10  # copying or dropping a graph is one request, however large the graph
_BATCH_BYTES = LONGEST_FORM // 4  # URL-encoding makes three bytes of one
_BATCH_TRIPLES = {"oxigraph": 20_000}
_USUAL_BATCH_TRIPLES = 1_000
_WRONG_ADDRESS = (400, 404, 405, 406, 415)
_EXAMPLE_TRIPLE = "<urn:example:s> <urn:example:p> <urn:example:o>"
_VIRTUOSO_GRAPHS = (
    "http://www.openlinksw.com/schemas/virtrdf#",
    "http://www.w3.org/2002/07/owl#",
    "http://www.w3.org/ns/ldp#",
    "urn:activitystreams-owl:map",
    "urn:core:services:sparql",
)
_VIRTUOSO_HOSTS = ("http://localhost:8890", "http://localuriqaserver")


class Endpoint:
    def __init__(
        self, url: str, update_url: str | None, timeout: float, credentials: Credentials | None
    ) -> None:
        self._reading = Client(url, timeout, credentials)
        self._update_url = update_url
        self._timeout = timeout
        self._writing: Client | None = None
        self._credentials = credentials
        self.answers = Answers(self._reading)
        self.name = self._reading.name

    @property
    def software(self) -> str:
        """The server's name in lower case. Known once any query has been answered."""
        return self._reading.software

    def rows(self, query: Query, dataset: Dataset = AS_SERVED) -> Iterator[Row]:
        """Raises `StoreError` rather than end early. A store of triples alone has nothing in a GRAPH."""
        try:
            return self.answers.rows(query, dataset)
        except RefusedError as error:
            if "QuadsOperationInTriplesMode" in error.said:  # Blazegraph, and so Wikidata
                return iter(())
            raise

    def finds(self, name: str, dataset: Dataset = AS_SERVED) -> bool:
        return any(self.rows(query(f"store/{name}"), dataset))

    def named_graphs(self) -> list[str]:
        listing = "graph-names" if self.software == "oxigraph" else "graphs-in-use"
        return sorted({graph for (graph,) in self.rows(query(f"store/{listing}"))} - self.system_graphs)

    @cached_property
    def system_graphs(self) -> set[str]:
        if self.software != "virtuoso":
            return set()
        services = (graph.removesuffix("/sparql") for (graph,) in self.rows(query("store/virtuoso-services")))
        hosts = {*services, *_VIRTUOSO_HOSTS, origin(self._reading.http.url)}
        return {*_VIRTUOSO_GRAPHS, *(host + path for host in hosts for path in ("/sparql", "/DAV/"))}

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

    def batches(self, statements: Iterable[bytes]) -> Iterator[list[bytes]]:
        """Group lines of N-Triples into updates of a size that the server takes."""
        most = _BATCH_TRIPLES.get(self.software, _USUAL_BATCH_TRIPLES)
        batch: list[bytes] = []
        size = 0
        for statement in statements:
            batch.append(statement)
            size += len(statement)
            if len(batch) == most or size > _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def insert(self, graph: str, batch: list[bytes]) -> None:
        triples = Term(b"".join(batch).decode())
        self.update(update("insert-triples").bind({**about(graph), _EXAMPLE_TRIPLE: triples}))

    def clear(self, graph: str) -> None:
        self._update_whole(f"Tidying {self.name}", update("drop-graph").bind(about(graph)))

    def copy(self, source: str, target: str) -> None:
        copying = update("copy-graph").bind({**about(target), "<urn:example:staging>": iri(source)})
        self._update_whole(f"Moving the triples into {target}", copying)

    def _update_whole(self, description: str, change: Query) -> None:
        # Row by row, and logged: Virtuoso refuses a transaction of more than 50 MB.
        pragma = "DEFINE sql:log-enable 3\n" if self.software == "virtuoso" else ""
        with progress.step(description):
            self.update(Query(pragma, change.body), WHOLE_GRAPH_PATIENCE)
