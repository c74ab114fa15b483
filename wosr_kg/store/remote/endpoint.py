"""An endpoint as it is: whole answers and plain updates, with the quirks of known servers."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from urllib.parse import urlsplit

from wosr_kg import progress
from wosr_kg.errors import StoreError
from wosr_kg.store.protocol import Row
from wosr_kg.store.registry import about, update
from wosr_kg.store.remote.client import Client, RefusedError
from wosr_kg.store.remote.credentials import Credentials, origin
from wosr_kg.store.remote.paging import AS_SERVED, Answers, Dataset
from wosr_kg.store.sparql import Query, Term, iri, query

WHOLE_GRAPH_PATIENCE = 10  # copying or dropping a graph is one request, however large the graph
_BATCH_BYTES = 1 << 20
_BATCH_TRIPLES = {"oxigraph": 20_000}
_USUAL_BATCH_TRIPLES = 1_000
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
        self._knowledge = Client(url, timeout, credentials)
        self._update_url = update_url
        self._timeout = timeout
        self._credentials = credentials
        self.answers = Answers(self._knowledge)
        self.name = self._knowledge.name

    @property
    def software(self) -> str:
        """The server's name in lower case. Known once any query has been answered."""
        return self.answers.software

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
        hosts = {*services, *_VIRTUOSO_HOSTS, origin(self._knowledge.url)}
        return {*_VIRTUOSO_GRAPHS, *(host + path for host in hosts for path in ("/sparql", "/DAV/"))}

    @cached_property
    def _writing(self) -> Client:
        parts = urlsplit(self._knowledge.url)
        path = parts.path
        if self.software == "oxigraph":
            path = re.sub(r"/query$", "/update", path)
        elif self.software == "virtuoso" and self._credentials:
            path = re.sub(r"/sparql/?$", "/sparql-auth", path)
        return Client(
            self._update_url or parts._replace(path=path).geturl(), self._timeout, self._credentials
        )

    def update(self, update: Query, patience: float = 1) -> None:
        try:
            self._writing.send(str(update), patience=patience).body.close()
        except RefusedError as error:
            cure = "" if self._update_url else " If updates go to another URL, name it with --update-url."
            if self.software == "virtuoso" and not self._credentials and "WOSR_USER" not in str(error):
                cure += " Virtuoso needs WOSR_USER and WOSR_PASSWORD."
            raise StoreError(f"cannot write: {str(error).rstrip('.')}.{cure}") from None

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
