"""Keeping the served fresh: watch the sources, rebuild in a child process, and swap."""

import gc
import logging
import os
import tempfile
import threading
from collections.abc import Hashable, Mapping, Sequence
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from typing import Any, Literal
from weakref import WeakSet

from wosr_kg import progress
from wosr_kg.api.watching import watched_index
from wosr_kg.errors import OutputError, SourceError, StoreError, UsageError, WosrError
from wosr_kg.records import now
from wosr_kg.service.children import Child
from wosr_kg.service.served_index import ServedIndex, write_index

log = logging.getLogger("wosr")

SourceState = Literal["up", "down", "unreadable"]
_LOCAL_SECONDS, _ENDPOINT_SECONDS = 2.0, 60.0
_SETTLING_CHECKS = 3


class Refresher:
    """A request takes `served` once, so a swap never shows it a mixture."""

    def __init__(self, sources: Sequence[str], options: Mapping[str, Any]) -> None:
        self._sources, self._options = sources, options
        self._stopped = threading.Event()
        self._builder: Child | None = None
        self._unreadable: Hashable | None = None  # a state that is known not to build
        self._retired: WeakSet[object] = WeakSet()  # replaced indexes that are still in memory
        self.source: SourceState = "up"
        self.refreshing = False
        self.refreshes = self.failures = 0
        with progress.step("Building the index"):
            self._rebuild()
        self.checked_at = self.served.index.as_of

    def start(self, seconds: float | None) -> None:
        if seconds is None:
            seconds = _ENDPOINT_SECONDS if self._watch.endpoint else _LOCAL_SECONDS
        if seconds:
            threading.Thread(target=self._keep_fresh, args=[seconds], name="refresh", daemon=True).start()

    def close(self) -> None:
        self._stopped.set()
        if builder := self._builder:
            builder.process.kill()

    def _keep_fresh(self, seconds: float) -> None:
        while not self._stopped.wait(min(seconds, threading.TIMEOUT_MAX)):
            try:
                self._check(seconds)
            except Exception as error:  # whatever went wrong, the last served still serves
                self._failed(error)
            finally:
                self.refreshing, self.checked_at = False, now()
            if self._retired:
                self._stopped.wait(min(seconds, 0.5))  # for the requests that still use it
                gc.collect()  # an index's caches form cycles, which would keep its file mapped

    def _check(self, seconds: float) -> None:
        state = self._watch.state()
        if state is not None and state == self._unreadable:
            self.source = "unreadable"
            return
        if state is None or state != self._state:
            self.refreshing = True
            state = self._settled(state, min(seconds, 0.5))
            replaced = self.served.index
            try:
                self._rebuild()
            except (SourceError, UsageError):
                self._unreadable = state
                raise
            self._retired.add(replaced)
            self.refreshes += 1
            log.info("refreshed: %s resources", f"{len(self.served.index.resources):,}")
        elif self.source != "up":
            log.info("the sources can be read again")
        self.source, self._unreadable = "up", None

    def _settled(self, state: Hashable | None, pause: float) -> Hashable | None:
        """Give a writer a moment to finish, but do not wait for ever on a source that never rests."""
        for _ in range(_SETTLING_CHECKS):
            self._stopped.wait(pause)
            earlier, state = state, self._watch.state()
            if state == earlier:
                break
        return state

    def _failed(self, error: Exception) -> None:
        source: SourceState = "down" if isinstance(error, StoreError) else "unreadable"
        if (source != self.source or source == "unreadable") and not self._stopped.is_set():
            as_of, unexpected = self.served.index.as_of, not isinstance(error, WosrError)
            log.warning("%s; still serving the index of %s", error, as_of, exc_info=unexpected)
        self.source = source
        self.failures += 1

    def _rebuild(self) -> None:
        with tempfile.TemporaryFile(prefix="wosr-") as file:
            builder = self._builder = Child(_build, self._sources, self._options)
            try:
                send_handle(builder.connection, file.fileno(), builder.process.pid)
                built = builder.connection.recv()
            except (EOFError, ConnectionError):
                built = WosrError("the process that builds the index died; memory may have run out")
            finally:
                builder.end()
            if isinstance(built, WosrError):
                raise built
            layout, watch, state = built
            served = ServedIndex(os.dup(file.fileno()), layout)
        served.warm()
        served.suggester.suggest("a")
        served.browser.concept(0)
        self.served, self._watch, self._state = served, watch, state


def _build(connection: Connection, sources: Sequence[str], options: Mapping[str, Any]) -> None:
    descriptor = recv_handle(connection)
    try:
        index, watch, state = watched_index(sources, options)
        connection.send((write_index(index, descriptor), watch, state))
    except WosrError as error:  # a subclass may not survive pickling
        kind = next((kind for kind in (UsageError, StoreError) if isinstance(error, kind)), SourceError)
        connection.send(kind(str(error)))
    except OSError as error:
        connection.send(OutputError(f"cannot keep the index in {tempfile.gettempdir()}: {error.strerror}"))
