"""Running the service: take the port, build the first index, listen, and end cleanly."""

import gc
import logging
import signal
import socket
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import uvicorn

from wosr_kg.errors import WosrError
from wosr_kg.service.app import application
from wosr_kg.service.config import Config
from wosr_kg.service.connections import Connection, Waiting
from wosr_kg.service.guard import is_loopback
from wosr_kg.service.refresh import Refresher
from wosr_kg.service.state import Service
from wosr_kg.service.workers import Workers

log = logging.getLogger("wosr")


def serve(
    sources: Sequence[str], options: Mapping[str, Any], config: Config, ready: Callable[[str, Service], None]
) -> None:
    """Serve until interrupted. `options` are those of `wosr_kg.open`, and `ready` is given the URL."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        listener = stack.enter_context(_bound(config.host, config.port))  # before the long read
        gc.freeze()  # or each full collection would walk every imported module while requests wait
        refresher = Refresher(sources, options, config.settle)
        stack.callback(refresher.close)
        service = Service(config, refresher, Workers(config.limits, refresher.served))
        stack.callback(service.workers.close)
        host, port = listener.getsockname()[:2]
        if not is_loopback(host) and not config.token:
            log.warning("anyone who can reach %s can search; set WOSR_SERVE_TOKEN to ask for a token", host)
        waiting = Waiting(config.limits.stall)
        settings = uvicorn.Config(
            application(service, on_loopback=is_loopback(host)),
            http=partial(Connection, waiting),  # type: ignore[arg-type]
            log_config=None,
            access_log=False,  # a URL may hold the token
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=3,
        )
        refresher.start(config.refresh)
        try:
            listener.listen(settings.backlog)
        except OSError as error:
            raise _cannot_listen(config.host, port, error) from error
        url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        _Server(settings, service, [waiting.sweep, partial(ready, url, service)]).run([listener])


class _Server(uvicorn.Server):
    def __init__(
        self, settings: uvicorn.Config, service: Service, on_start: list[Callable[[], None]]
    ) -> None:
        super().__init__(settings)
        self._service, self._on_start = service, on_start

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for step in self._on_start:
            step()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._service.refresher.close()
        self._service.workers.close()  # so that heavy requests end now, with an answer
        await super().shutdown(sockets)


def _bound(host: str, port: int) -> socket.socket:
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        with ExitStack() as on_failure:
            listener = on_failure.enter_context(socket.socket(family, kind, protocol))
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(address)
            on_failure.pop_all()
    except (OSError, UnicodeError) as error:
        raise _cannot_listen(host, port, error) from error
    return listener


def _cannot_listen(host: str, port: int, error: Exception) -> WosrError:
    cause = getattr(error, "strerror", None) or error
    return WosrError(f"cannot listen on {host} port {port}: {cause}; choose another --port or --host")
