"""One HTTP exchange, with a deadline on the whole of it. No redirect is followed here."""

import gzip
import socket
import ssl
import threading
import zlib
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from functools import cache
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection, IncompleteRead
from typing import IO, Any
from urllib.error import URLError
from urllib.request import AbstractHTTPHandler, OpenerDirector, ProxyHandler, Request

from wosr_kg.store.rows import spool

CONNECT_SECONDS = 5.0
_CHUNK_BYTES = 1 << 20


class UnreachableError(Exception):
    """No connection was made."""


class CutError(Exception):
    """The connection broke, or the body is not whole."""


class TooLargeError(Exception):
    """The body, once decompressed, is past the limit."""


@dataclass
class Response:
    status: int
    headers: Message
    body: IO[bytes]


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


class _DeadlineHandler(AbstractHTTPHandler):
    """A socket's time-out restarts with each byte, so a timer shuts the socket down instead."""

    http_request = https_request = AbstractHTTPHandler.do_request_

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._seconds = seconds
        self.socket: socket.socket | None = None
        self.expired = False
        self.timer = threading.Timer(seconds, self._expire)
        self.timer.daemon = True

    def _expire(self) -> None:
        self.expired = True
        if self.socket:
            with suppress(OSError):
                socket.socket.shutdown(self.socket, socket.SHUT_RDWR)

    def http_open(self, request: Request) -> HTTPResponse:
        return self._open(HTTPConnection, request)

    def https_open(self, request: Request) -> HTTPResponse:
        return self._open(HTTPSConnection, request, context=_tls())

    def _open(self, kind: Any, request: Request, **options: Any) -> HTTPResponse:
        handler = self

        class Watched(kind):  # type: ignore[misc]
            def connect(self) -> None:
                super().connect()
                self.sock.settimeout(handler._seconds + 1)
                handler.socket = self.sock
                if handler.expired:
                    raise TimeoutError

        return self.do_open(Watched, request, **options)


def exchange(request: Request, seconds: float, most_bytes: int) -> Response:
    """Send `request` and take in the whole answer. Raises `TimeoutError` or one of the errors above."""
    deadline = _DeadlineHandler(seconds)
    opener = OpenerDirector()
    opener.add_handler(ProxyHandler())
    opener.add_handler(deadline)
    deadline.timer.start()
    try:
        with opener.open(request, timeout=min(seconds, CONNECT_SECONDS)) as answer:
            response = Response(answer.status, answer.headers, _body(answer, most_bytes))
    except (OSError, HTTPException, EOFError, zlib.error) as error:
        cause = error.reason if isinstance(error, URLError) else error
        reason = getattr(cause, "strerror", None) or str(cause)
        if deadline.socket is None:
            raise UnreachableError(reason) from None
        if not deadline.expired:
            raise CutError(reason) from None
    finally:
        deadline.timer.cancel()
    if deadline.expired:  # a body of no stated length seems to end normally when the timer cuts it
        raise TimeoutError
    return response


def _body(answer: HTTPResponse, most_bytes: int) -> IO[bytes]:
    compressed = answer.headers.get("Content-Encoding", "").lower() == "gzip"
    source = gzip.GzipFile(fileobj=answer) if compressed else answer
    body = spool()
    while chunk := source.read(_CHUNK_BYTES):
        body.write(chunk)
        if body.tell() > most_bytes:
            raise TooLargeError
    if answer.length:
        raise IncompleteRead(b"", answer.length)
    body.seek(0)
    return body
