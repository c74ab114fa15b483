"""HTTP connections that cannot lock others out, and that keep the body of a request to upgrade."""

import asyncio
import logging
import resource
from contextlib import suppress
from itertools import takewhile
from time import monotonic
from typing import Any

from httptools import HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

log = logging.getLogger("wosr")

_WANTED_DESCRIPTORS = 16_384
_SWEEP_SECONDS, _LOG_SECONDS = 0.5, 10


class Waiting:
    """The connections on which it is the client's turn: to send a request, or to read an answer."""

    def __init__(self, seconds: float) -> None:
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            wanted = _WANTED_DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, _WANTED_DESCRIPTORS)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            soft = wanted
        self._most = soft * 3 // 4  # the rest is for files, workers and requests that are being answered
        self._seconds = seconds
        self._since: dict[
            asyncio.Transport, tuple[float, int]
        ] = {}  # the oldest first, with its unsent bytes
        self._closed, self._logged_at = 0, -float(_LOG_SECONDS)

    def add(self, transport: asyncio.Transport) -> None:
        self.discard(transport)
        self._since[transport] = monotonic(), transport.get_write_buffer_size()
        if len(self._since) > self._most:
            self._close(next(iter(self._since)))

    def discard(self, transport: asyncio.Transport) -> None:
        self._since.pop(transport, None)

    def sweep(self) -> None:
        """Close those that have stalled, now and from now on."""
        now = monotonic()
        overdue = takewhile(lambda entry: now - entry[1][0] > self._seconds, self._since.items())
        for transport, (_, unsent) in list(overdue):
            if transport.get_write_buffer_size() < unsent:  # a slow reader is still reading
                self.add(transport)
            else:
                self._close(transport)
        if self._closed and now - self._logged_at > _LOG_SECONDS:
            log.warning("closed %s stalled connections", f"{self._closed:,}")
            self._closed, self._logged_at = 0, now
        asyncio.get_running_loop().call_later(_SWEEP_SECONDS, self.sweep)

    def _close(self, transport: asyncio.Transport) -> None:
        self.discard(transport)
        self._closed += 1
        transport.abort()


class Connection(HttpToolsProtocol):
    def __init__(self, waiting: Waiting, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._waiting = waiting
        self.parser = _Parser(self)

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._waiting.add(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._waiting.discard(self.transport)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._waiting.add(self.transport)

    def on_headers_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()
            if not self.cycle.response_complete and not self.flow.write_paused:
                self._waiting.discard(self.transport)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.cycle.response_complete or self.cycle.more_body:  # else a later request is being answered
            self._waiting.add(self.transport)

    def head_without_upgrade(self) -> bytes:
        method, version = self.parser.get_method(), self.parser.get_http_version().encode()
        if method == b"CONNECT":
            return b"\0"  # which is refused as malformed
        headers = (b"%s: %s\r\n" % pair for pair in self.headers if pair[0] != b"upgrade")
        return b"%s %s HTTP/%s\r\n%s\r\n" % (method, self.url, version, b"".join(headers))


class _Parser(HttpRequestParser):
    """httptools skips the body after `Upgrade: h2c`, so such a request is read again without that header."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn does
        self._connection = connection

    def feed_data(self, data: Any) -> None:
        connection = self._connection
        while True:
            try:
                return HttpRequestParser.feed_data(connection.parser, data)
            except HttpParserUpgrade as upgrade:
                data = connection.head_without_upgrade() + data[upgrade.args[0] :]
                connection.parser = _Parser(connection)  # the last one may take the connection for closed
