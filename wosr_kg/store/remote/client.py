"""SPARQLWrapper builds each request. Sending is replaced, for credentials, redirects and retries."""

import hashlib
import re
from collections.abc import Callable, Sequence
from email.utils import parsedate_to_datetime
from time import sleep, time
from typing import Any, cast
from urllib.parse import urljoin
from urllib.request import (
    HTTPDigestAuthHandler,
    HTTPPasswordMgrWithDefaultRealm,
    Request,
    parse_http_list,
    parse_keqv_list,
)

from SPARQLWrapper import CSV, JSON, POST, SPARQLWrapper

from wosr_kg.errors import LimitError, StoreError, UsageError
from wosr_kg.store.remote import http
from wosr_kg.store.remote.credentials import Credentials, endpoint_url, origin, shown

USER_AGENT = "wosr-kg/0.1 (https://w3id.org/wosr) SPARQLWrapper"
BACK_OFF_SECONDS = (0.25, 1.0, 3.0)
LONGEST_RETRY_AFTER = 120
MOST_BYTES = {JSON: 512 << 20, CSV: 16 << 30}  # JSON is parsed in memory, CSV from disk

_PROLOGUE_CHARACTERS = 1 << 14  # SPARQLWrapper need not search a whole batch for its first keyword
_MOST_REDIRECTS = 5
_BUSY = (429, 502, 503, 504)
_REDIRECTS = (301, 302, 303, 307, 308)
_VIRTUOSO_DEADLOCK = "Virtuoso 40001"

Parameters = Sequence[tuple[str, str]]


class RefusedError(StoreError):
    """The server answered with an error status. `said` is its text, which may hold anything."""

    def __init__(self, message: str, said: str = "") -> None:
        super().__init__(message)
        self.said = said


class TransientError(StoreError):
    """A fault that may pass, after `wait` seconds if the server said so."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


class _Digest(HTTPDigestAuthHandler):
    """urllib's own knows neither SHA-256 nor passwords beyond ASCII (RFC 7616)."""

    def get_algorithm_impls(self, algorithm: str) -> tuple[Callable[[str], str], Callable[[str, str], str]]:
        def hashed(*parts: str) -> str:
            return hashlib.new(algorithm.replace("-", "").lower(), ":".join(parts).encode()).hexdigest()

        return hashed, hashed


class _Wrapper(SPARQLWrapper):
    def __init__(self, client: "Client", seconds: float) -> None:
        super().__init__(client.url, agent=USER_AGENT)
        self._client = client
        self._seconds = seconds
        self.setMethod(POST)  # form-encoded: long GETs fail, and a direct POST hangs Virtuoso
        self.setOnlyConneg(True)
        self.addCustomHttpHeader("Accept-Encoding", "gzip")

    def _parseQueryType(self, query: str) -> str | None:  # noqa: N802
        return super()._parseQueryType(query[:_PROLOGUE_CHARACTERS])

    def _query(self) -> tuple[Any, str]:
        response = self._client.deliver(self._createRequest(), self._seconds, MOST_BYTES[self.returnFormat])
        return response, self.returnFormat


class Client:
    """Sends queries or updates to one URL. Each is safe to repeat, so each is retried."""

    def __init__(self, url: str, timeout: float, credentials: Credentials | None) -> None:
        self.url = url
        self.name = shown(url)
        self._timeout = timeout
        self._credentials = credentials if credentials and credentials.are_for(url) else None
        # Without TLS, a password waits for a challenge, which may ask for Digest and so not for the password.
        self._challenge = "Basic" if url.startswith("https:") else ""
        passwords = HTTPPasswordMgrWithDefaultRealm()
        if self._credentials:
            passwords.add_password(None, origin(url), self._credentials.user, self._credentials.password)
        self._digest = _Digest(passwords)

    def send(
        self, text: str, parameters: Parameters = (), *, csv: bool = False, patience: float = 1
    ) -> http.Response:
        """The whole answer, within `patience` times the time-out."""
        wrapper = _Wrapper(self, self._timeout * patience)
        wrapper.setQuery(text)
        wrapper.setReturnFormat(CSV if csv else JSON)
        for name, value in parameters:
            wrapper.addParameter(name, value)
        return cast(http.Response, wrapper.query().response)

    def deliver(self, request: Request, seconds: float, most_bytes: int) -> http.Response:
        pauses = iter(BACK_OFF_SECONDS)
        while True:
            try:
                return self._checked(self._follow(request, seconds, most_bytes))
            except TransientError as error:
                pause = next(pauses, None)
                if error.wait > LONGEST_RETRY_AFTER:
                    raise StoreError(f"{error}; it asks for a wait of {error.wait:.0f} s") from None
                if pause is None:
                    raise StoreError(f"{error} (tried {len(BACK_OFF_SECONDS) + 1} times)") from None
                sleep(max(pause, error.wait))

    def excerpt(self, text: str, *, end: bool = False) -> str:
        """The start or the end of a server's words, as one short, harmless line."""
        text = self._credentials.redact(text) if self._credentials else text
        text = re.sub(r"(?s)<(/?[a-zA-Z][a-zA-Z0-9]*(\s[^<>]*)?|![^<>]*)>|SPARQL query:.*", " ", text)
        line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
        return line[-120:] if end else line[:240]

    def _follow(self, request: Request, seconds: float, most_bytes: int) -> http.Response:
        url = self.url
        for _ in range(_MOST_REDIRECTS + 1):
            response = self._exchange(url, request, seconds, most_bytes)
            if self._is_challenged(response):
                response = self._exchange(url, request, seconds, most_bytes)
            if response.status not in _REDIRECTS:
                return response
            url = self._redirected(url, response.headers.get("Location", ""))
        raise StoreError(f"{self.name} redirects more than {_MOST_REDIRECTS} times")

    def _redirected(self, url: str, location: str) -> str:
        try:
            target = endpoint_url(urljoin(url, location))
            if origin(target) == origin(self.url):
                return target
        except (UsageError, ValueError):
            pass
        raise StoreError(
            f"{self.name} redirects to another origin, {self.excerpt(shown(location))}; "
            "if that is the endpoint, give its URL"
        )

    def _exchange(self, url: str, template: Request, seconds: float, most_bytes: int) -> http.Response:
        request = Request(url, template.data, dict(template.headers), method=template.get_method())
        if authorization := self._authorization(request):
            request.add_header("Authorization", authorization)
        try:
            return http.exchange(request, seconds, most_bytes)
        except http.UnreachableError as error:
            raise StoreError(f"cannot reach {self.name}: {error}") from None
        except http.CutError as error:
            raise TransientError(f"{self.name} broke off its answer: {self.excerpt(str(error))}") from None
        except http.TooLargeError:
            raise LimitError(f"{self.name} sent an answer of more than {most_bytes >> 20:,} MiB") from None
        except TimeoutError:
            raise StoreError(f"{self.name} timed out after {seconds:g} s; --timeout allows longer") from None

    def _is_challenged(self, response: http.Response) -> bool:
        """Note how the server wants the password, and say whether to send the request again."""
        if not self._credentials or self._credentials.token or response.status not in (401, 403):
            return False
        offered = ", ".join(response.headers.get_all("WWW-Authenticate", []))
        digests = re.findall(
            r"(?i)\bDigest\s+(.*?)(?=,\s*(?:Basic|Bearer|Digest|Negotiate)\b(?!=)|$)", offered
        )
        if digests:
            self._challenge = digests[0]
            return True
        is_first, self._challenge = not self._challenge, self._challenge or "Basic"
        return is_first

    def _authorization(self, request: Request) -> str | None:
        if self._credentials and self._credentials.token:
            return f"Bearer {self._credentials.token}"
        if not (self._credentials and self._challenge):
            return None
        if self._challenge == "Basic":
            return f"Basic {self._credentials.basic}"
        try:
            challenge = parse_keqv_list([item for item in parse_http_list(self._challenge) if "=" in item])
            answer = self._digest.get_authorization(request, challenge)
        except (ValueError, IndexError, OSError):
            answer = None
        if not answer:
            raise StoreError(f"{self.name} asks for a kind of Digest authentication that is not supported")
        return f"Digest {answer}".encode().decode("latin-1")

    def _checked(self, response: http.Response) -> http.Response:
        status, headers = response.status, response.headers
        if 200 <= status < 300:
            if status == 206 or headers.get("X-SQL-State", "00000") != "00000":
                detail = self.excerpt(
                    headers.get("X-SQL-Message") or headers.get("X-SQL-State") or "HTTP 206"
                )
                raise StoreError(
                    f"{self.name} gave only a partial answer, as on its own time limit: {detail}"
                )
            return response
        text = response.body.read(1 << 16).decode(errors="replace")
        said = self.excerpt(text)
        message = f"{self.name} answered HTTP {status}" + (f": {said}" if said else "")
        if status in _BUSY or said.startswith(_VIRTUOSO_DEADLOCK):
            raise TransientError(message, _retry_after(headers.get("Retry-After", "")))
        if status in (401, 403) and self._credentials:
            message += "; it refused the credentials"
        elif status in (401, 403):
            message += (
                "; set WOSR_USER and WOSR_PASSWORD, or WOSR_TOKEN, "
                "and WOSR_AUTH_ORIGIN unless this is the only origin that you typed"
            )
        raise RefusedError(message, text)


def _retry_after(header: str) -> float:
    try:
        return int(header) if header.strip().isdigit() else parsedate_to_datetime(header).timestamp() - time()
    except (ValueError, OverflowError):
        return 0
