"""Keeping the index fresh: watch the sources, rebuild in a child process, and swap."""

import gc
import logging
import os
import tempfile
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from pathlib import Path
from typing import Any, Literal
from weakref import WeakSet

from wosr_kg import progress
from wosr_kg.api.shared_index import SharedIndex
from wosr_kg.api.watching import Watch, watched_index
from wosr_kg.errors import OutputError, SourceError, StoreError, UsageError, WosrError
from wosr_kg.records import now
from wosr_kg.service.children import Child
from wosr_kg.service.served_index import Layout, ServedIndex
from wosr_kg.service.settling import Files, Settling

log = logging.getLogger("wosr")

SourceState = Literal["up", "down", "unreadable"]
_LOCAL_SECONDS, _ENDPOINT_SECONDS = 2.0, 60.0


class Refresher:
    """A request takes `served` once, so a swap never shows it a mixture."""

    def __init__(self, sources: Sequence[str], options: Mapping[str, Any], settle: float) -> None:
        self._sources, self._options, self._settle = sources, options, settle
        self._stopped = threading.Event()
        self._builder: Child | None = None
        self._unreadable: Hashable | None = None  # a state that is known not to build
        self._retired: WeakSet[object] = WeakSet()  # replaced indexes that are still in memory
        self.source: SourceState = "up"
        self.refreshing = False
        self.refreshes = self.failures = 0
        with progress.step("Building the index"):
            self._rebuild(Files(map(Path, sources)), lambda: None, at_once=True)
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
        while not self._stopped.wait(seconds):
            try:
                self._check()
            except Exception as error:  # whatever went wrong, the last index still serves
                self._failed(error)
            finally:
                self.refreshing, self.checked_at = False, now()
            if self._retired:
                self._stopped.wait(min(seconds, 0.5))  # for the requests that still use it
                gc.collect()  # an index's caches form cycles, which would keep its file mapped

    def _check(self) -> None:
        state = self._watch.state()
        if state is not None and state == self._unreadable:
            self.source = "unreadable"
            return
        if state is None or state != self._state:
            self.refreshing, replaced = True, self.served.index
            self._rebuild(self.served.layout.files, self._watch.state)
            self._retired.add(replaced)
            self.refreshes += 1
            log.info("refreshed: %s resources", f"{len(self.served.index.resources):,}")
            for notice in self.served.index.notices:
                if notice not in replaced.notices:
                    log.warning("%s", notice)
        elif self.source != "up":
            log.info("the sources can be read again")
        self.source, self._unreadable = "up", None

    def _failed(self, error: Exception) -> None:
        source: SourceState = "down" if isinstance(error, StoreError) else "unreadable"
        if (source != self.source or source == "unreadable") and not self._stopped.is_set():
            as_of, unexpected = self.served.index.as_of, not isinstance(error, WosrError)
            log.warning("%s; still serving the index of %s", error, as_of, exc_info=unexpected)
        self.source = source
        self.failures += 1

    def _rebuild(
        self, served_files: Files, state_of: Callable[[], Hashable], *, at_once: bool = False
    ) -> None:
        settling = Settling(served_files, self._settle, self._stopped)
        while not self._stopped.is_set():
            files, at_once = settling.wait(state_of, at_once=at_once), False
            before = state_of()
            try:
                served, watch, state = self._built()
            except (SourceError, UsageError):
                if settling.held(files):
                    self._unreadable = before
                    raise
            else:
                if settling.held(files):
                    served.warm()
                    self.served, self._watch, self._state = served, watch, state
                    return

    def _built(self) -> tuple[ServedIndex, Watch, Hashable | None]:
        with tempfile.TemporaryFile(prefix="wosr-") as file:
            builder = self._builder = Child(_build, self._sources, self._options)
            try:
                send_handle(builder.connection, file.fileno(), builder.process.pid)
                built = builder.connection.recv()
            except (EOFError, ConnectionError):
                built = WosrError(f"the process that builds the index ended with status {builder.end()}")
            else:
                builder.end()
            if isinstance(built, WosrError):
                raise built
            shared, watch, state = built
            layout = Layout(os.urandom(8), shared, Files(watch.paths))
            return ServedIndex(os.dup(file.fileno()), layout), watch, state


def _build(connection: Connection, sources: Sequence[str], options: Mapping[str, Any]) -> None:
    try:
        with os.fdopen(recv_handle(connection), "wb") as stream:
            index, watch, state = watched_index(sources, options)
            try:
                shared = SharedIndex.write(index, sources, stream)
                stream.flush()
            except OSError as error:
                raise OutputError(
                    f"cannot keep the index in {tempfile.gettempdir()}: {error.strerror}"
                ) from error
        connection.send((shared, watch, state))
    except WosrError as error:  # a subclass may not survive pickling
        kinds = (UsageError, StoreError, OutputError)
        connection.send(next((kind for kind in kinds if isinstance(error, kind)), SourceError)(str(error)))
    except MemoryError:
        connection.send(WosrError("there is not enough memory to build the index"))
    except Exception as error:  # a fault of ours, which the same sources would only meet again
        log.exception("building the index failed")
        connection.send(SourceError(f"the sources cannot be indexed ({type(error).__name__}: {error})"))
