"""HTTP to one origin: kept connections, a deadline on each whole answer, redirects and retries."""

import logging
import os
import re
import ssl
import threading
import time
import weakref
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache, partial
from typing import IO
from urllib.parse import urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx

from wosr_kg.errors import LimitError, StoreError, UsageError
from wosr_kg.store.addresses import endpoint_url, origin, shown, without_secrets
from wosr_kg.store.remote.authentication import Authentication
from wosr_kg.store.remote.credentials import Credentials
from wosr_kg.store.rows import spool

USER_AGENT = "wosr-kg/0.1 (https://w3id.org/wosr)"
CONNECT_SECONDS = 5.0
LONGEST_RETRY_AFTER = 120
_RETRIES = 3
_FIRST_PAUSE_SECONDS = 0.25
_MOST_REDIRECTS = 5
_BUSY = (429, 502, 503, 504)
_REDIRECTS = (301, 302, 303, 307, 308)
_VIRTUOSO_DEADLOCK = "Virtuoso 40001"
_TIME_LIMIT = re.compile(r"(?i)timed?[ -]?out|cancell?ed")  # Fuseki says so with 503, and QLever with 429

logging.getLogger("stamina").addHandler(logging.NullHandler())  # or each retry is printed


class RefusedError(StoreError):
    """The server answered with an error status. `said` is its text, which may hold anything."""

    def __init__(self, message: str, said: str = "", status: int = 0) -> None:
        super().__init__(message)
        self.said = said
        self.status = status


class _TransientError(StoreError):
    """A fault that may pass, after `wait` seconds if the server said so."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


@dataclass
class Response:
    """A whole answer, decompressed. Close `body` after reading it."""

    status: int
    headers: httpx.Headers
    body: IO[bytes]


class HttpClient:
    """Sends requests that are safe to repeat to the origin of `url`. Threads may share it."""

    def __init__(self, url: str, credentials: Credentials | None = None) -> None:
        self.url = url
        self.name = shown(url)
        self._credentials = credentials if credentials and credentials.are_for(url) else None
        self._authentication = Authentication(self._credentials, url)
        self._pools: dict[int, httpx.HTTPTransport] = {}

    def send(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None = None,
        *,
        seconds: float,
        most_bytes: int,
    ) -> Response:
        """The answer, if its status is 2xx. Each try may take `seconds` in all.

        Raises `RefusedError` for another status, `LimitError` past `most_bytes`, and else `StoreError`.
        """
        headers = {"user-agent": USER_AGENT, "accept-encoding": "gzip", **httpx.Headers(headers)}
        request = partial(httpx.Request, method, headers=headers, content=body)

        def attempt() -> Response:
            target = url
            for _ in range(_MOST_REDIRECTS + 1):
                response = self._exchange(request(target), seconds, most_bytes)
                if response.status not in _REDIRECTS:
                    return self._checked(response)
                target = self._redirected(target, response.headers.get("Location", ""))
            raise StoreError(f"{self.name} redirects more than {_MOST_REDIRECTS} times")

        try:
            return attempt()
        except _TransientError as error:
            return _retried(attempt, error)

    def excerpt(self, text: str, *, end: bool = False) -> str:
        """The start or the end of a server's words, as one short, harmless line."""
        text = without_secrets(self._credentials.redact(text) if self._credentials else text, self.url)
        text = re.sub(r"(?s)<(/?[a-zA-Z][a-zA-Z0-9]*(\s[^<>]*)?|![^<>]*)>|SPARQL query:.*", " ", text)
        line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
        return line[-120:] if end else line[:240]

    @property
    def _pool(self) -> httpx.HTTPTransport:
        """One for each process, since a forked child must not talk on its parent's connections.

        It is a bare transport because `httpx.Client` logs whole URLs, which may hold a key.
        """
        if (process := os.getpid()) not in self._pools:
            parts = urlsplit(self.url)
            proxy = None if proxy_bypass(parts.netloc) else getproxies().get(parts.scheme)
            self._pools[process] = pool = httpx.HTTPTransport(
                verify=_tls() if parts.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
                proxy=f"http://{proxy}" if proxy and "://" not in proxy else proxy,
            )
            weakref.finalize(self, pool.close)
        return self._pools[process]

    def _exchange(self, request: httpx.Request, seconds: float, most_bytes: int) -> Response:
        """httpx's time-out restarts with each byte, so the exchange runs in a thread that can be left."""
        deadline, outcome = time.monotonic() + seconds, Future[Response]()
        limits = httpx.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))
        request.extensions["timeout"] = limits.as_dict()

        def run() -> None:
            try:
                answer = self._authentication.send(request, self._pool)
                outcome.set_result(self._received(answer, deadline, most_bytes))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        try:
            return outcome.result(seconds)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            reason = re.sub(r"^\[Errno -?\d+\] ", "", self.excerpt(str(error)))
            raise StoreError(f"cannot reach {self.name}: {reason}") from None
        except (TimeoutError, httpx.TimeoutException):
            raise StoreError(f"{self.name} timed out after {seconds:g} s; --timeout allows longer") from None
        except httpx.RequestError as error:
            raise _TransientError(f"{self.name} broke off its answer: {self.excerpt(str(error))}") from None
        except OSError as error:
            raise StoreError(f"cannot keep the answer of {self.name}: {error.strerror}") from None

    def _received(self, answer: httpx.Response, deadline: float, most_bytes: int) -> Response:
        body = spool()
        try:
            for chunk in answer.iter_bytes():
                body.write(chunk)
                if body.tell() > most_bytes:
                    raise LimitError(f"{self.name} sent an answer of more than {most_bytes >> 20:,} MiB")
                if time.monotonic() > deadline:
                    raise TimeoutError
        finally:
            answer.close()
        body.seek(0)
        return Response(answer.status_code, answer.headers, body)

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

    def _checked(self, response: Response) -> Response:
        status = response.status
        if 200 <= status < 300:
            return response
        text = response.body.read(1 << 16).decode(errors="replace")
        said, retry_after = self.excerpt(text), response.headers.get("Retry-After", "")
        message = f"{self.name} answered HTTP {status}" + (f": {said}" if said else "")
        if status in _BUSY and _TIME_LIMIT.search(said) and not retry_after:
            message += "; that is the server's own time limit, which --timeout does not change"
        elif status in _BUSY or said.startswith(_VIRTUOSO_DEADLOCK):
            if (wait := _seconds_to_wait(retry_after)) <= LONGEST_RETRY_AFTER:
                raise _TransientError(message, wait)
            raise StoreError(f"{message}; it asks for a wait of {wait:.0f} s")
        elif status in (401, 403) and self._credentials:
            message += "; it refused the credentials"
        elif status in (401, 403):
            message += (
                "; set WOSR_USER and WOSR_PASSWORD, or WOSR_TOKEN, "
                "and WOSR_AUTH_ORIGIN unless this is the only origin that you typed"
            )
        elif status in (404, 405):
            message += "; check the URL: that of a SPARQL endpoint often ends in /sparql or /query"
        raise RefusedError(message, text, status)


def _retried(attempt: Callable[[], Response], first_fault: _TransientError) -> Response:
    import stamina  # only now, since it adds a tenth to the start of a search

    def pause(error: BaseException) -> bool | float:
        return isinstance(error, _TransientError) and (max(error.wait, 0) or True)

    tries = stamina.retry_context(
        pause, _RETRIES + 1, None, wait_initial=_FIRST_PAUSE_SECONDS, wait_jitter=0, wait_exp_base=4
    )
    try:
        for each in tries:
            with each:
                if each.num > 1:
                    return attempt()
                raise first_fault
    except _TransientError as error:
        first_fault = error
    raise StoreError(f"{first_fault} (tried {_RETRIES + 1} times)")


@cache
def _tls() -> ssl.SSLContext:
    """The system's certificates, where an organisation's own authority is found."""
    return ssl.create_default_context()


def _seconds_to_wait(retry_after: str) -> float:
    try:
        if retry_after.strip().isdigit():
            return float(retry_after)
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0
