"""SPARQL requests, made and decoded by SPARQLWrapper. Only its sending step is replaced."""

import io
import re
from collections.abc import Sequence
from typing import IO, Any

from SPARQLWrapper import CSV, INSERT, JSON, POST, POSTDIRECTLY, SELECT, SPARQLWrapper

from wosr_kg.errors import StoreError
from wosr_kg.store.remote.credentials import Credentials
from wosr_kg.store.remote.http import USER_AGENT, HttpClient, Response

MOST_BYTES = {JSON: 512 << 20, CSV: 16 << 30}  # JSON is parsed in memory, CSV from disk
LONGEST_FORM = 1_000_000  # Fuseki refuses a form of more than 1 MiB, once it is URL-encoded

Parameters = Sequence[tuple[str, str]]


class _Results(Response):
    """An answer as SPARQLWrapper reads it. It is only ever decoded as JSON, whatever it claims to be."""

    def info(self) -> dict[str, str]:
        return {"content-type": "application/sparql-results+json"}

    def read(self) -> bytes:
        return self.body.read()


class _Request(SPARQLWrapper):
    """SPARQLWrapper's own sending has no whole time-out, and forwards passwords across redirects."""

    def __init__(self, client: "Client", kind: str, seconds: float) -> None:
        self._client, self._kind, self._seconds = client, kind, seconds
        super().__init__(client.http.url, agent=f"{USER_AGENT} SPARQLWrapper")
        self.setMethod(POST)  # as a form: long GETs fail, and a direct POST hangs Virtuoso
        self.setOnlyConneg(True)

    def _parseQueryType(self, query: str) -> str:  # noqa: N802
        return self._kind  # finding it out would search the whole text for comments

    def _query(self) -> tuple[Any, str]:
        request = self._createRequest()
        if len(request.data) > LONGEST_FORM and self._client.software != "virtuoso":  # type: ignore[arg-type]
            self.setRequestMethod(POSTDIRECTLY)
            request = self._createRequest()
            if "?" in self.endpoint:  # SPARQLWrapper adds a second question mark
                request.full_url = f"{self.endpoint}&{request.full_url[len(self.endpoint) + 1 :]}"
        response = self._client.http.send(
            "POST",
            request.full_url,
            request.headers,
            request.data,  # type: ignore[arg-type]
            seconds=self._seconds,
            most_bytes=MOST_BYTES[self.returnFormat],
        )
        return _Results(**vars(response)), self.returnFormat


class Client:
    """Sends queries or updates to one URL, each within `patience` times the time-out."""

    def __init__(
        self, url: str, timeout: float, credentials: Credentials | None, software: str | None = None
    ) -> None:
        self.http = HttpClient(url, credentials)
        self.name = self.http.name
        self.software = software  # in lower case; None until the first answer
        self._timeout = timeout

    def select(self, text: str, parameters: Parameters = (), patience: float = 1) -> dict[str, Any]:
        """The answer in SPARQL's JSON format."""
        result = self._send(SELECT, text, parameters, JSON, patience)
        response = result.response
        with response.body:
            try:
                answer: dict[str, Any] = result.convert()
                head, results = answer["head"], answer["results"]
                if answer.keys() & {"error", "exception"}:
                    raise ValueError
                # A proxy may replace the Server header, but only Virtuoso still sends these members.
                is_virtuoso = "link" in head and {"distinct", "ordered"} <= results.keys()
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                raise self.not_results(response.body) from None
        self.software = (
            "virtuoso" if is_virtuoso else response.headers.get("Server", "").split("/")[0].lower()
        )
        return answer

    def select_csv(self, text: str, parameters: Parameters = ()) -> IO[bytes]:
        """The answer as a file, which the caller closes."""
        body: IO[bytes] = self._send(SELECT, text, parameters, CSV, 1).response.body
        return body

    def update(self, text: str, patience: float = 1) -> None:
        self._send(INSERT, text, (), JSON, patience).response.body.close()

    def not_results(self, body: IO[bytes]) -> StoreError:
        """The error for an answer that cannot be decoded."""
        body.seek(0)
        if re.match(rb"(?i)\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body|form)", body.read(4096)):
            return StoreError(
                f"{self.name} sent an HTML page, not SPARQL results: it may be a login page, "
                "or the URL may not be that of the query endpoint"
            )
        body.seek(max(0, body.seek(0, io.SEEK_END) - 4096))
        ending = self.http.excerpt(body.read().decode(errors="replace"), end=True)
        return StoreError(f"{self.name} sent incomplete or malformed results, ending in: {ending}")

    def _send(self, kind: str, text: str, parameters: Parameters, form: str, patience: float) -> Any:
        request = _Request(self, kind, self._timeout * patience)
        request.setQuery(text)
        request.setReturnFormat(form)
        for name, value in parameters:
            request.addParameter(name, value)
        result: Any = request.query()
        status, headers = result.response.status, result.response.headers
        if status == 206 or headers.get("X-SQL-State", "00000") != "00000":
            detail = self.http.excerpt(headers.get("X-SQL-Message") or headers.get("X-SQL-State", "HTTP 206"))
            raise StoreError(f"{self.name} gave only a partial answer, as on its own time limit: {detail}")
        return result
