"""Keeping the index fresh: watch the sources, rebuild in a child process, and swap."""

import gc
import logging
import math
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from time import monotonic
from typing import Any, Literal
from weakref import WeakSet

from wosr_kg import progress
from wosr_kg.errors import SourceError, StoreError, UsageError, WosrError
from wosr_kg.records import now
from wosr_kg.service.building import Builder
from wosr_kg.service.settling import Files, Settling

log = logging.getLogger("wosr")

SourceState = Literal["up", "down", "unreadable"]
_LOCAL_SECONDS, _ENDPOINT_SECONDS = 2.0, 60.0
_FIRST_PAUSE, _LONGEST_PAUSE = 5.0, 3600.0


class Refresher:
    """A request takes `served` once, so a swap never shows it a mixture."""

    def __init__(self, sources: Sequence[str], options: Mapping[str, Any], settle: float) -> None:
        self._builder, self._settle = Builder(sources, options), settle
        self._stopped = threading.Event()
        self._unreadable: Hashable | None = None  # a state that is known not to build
        self._pause = self._retry_at = 0.0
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
        else:
            self._builder.close()

    def close(self) -> None:
        self._stopped.set()
        self._builder.close()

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
        if state is not None and state == self._unreadable and monotonic() < self._retry_at:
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

    def _give_up(self, state: Hashable, *, for_good: bool) -> None:
        """A full disk or a killed builder may pass, so those are tried again, but ever more seldom."""
        self._pause = min(2 * self._pause, _LONGEST_PAUSE) if state == self._unreadable else _FIRST_PAUSE
        self._unreadable, self._retry_at = state, math.inf if for_good else monotonic() + self._pause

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
        while True:
            files, at_once = settling.wait(state_of, at_once=at_once), False
            before = state_of()
            if self._stopped.is_set():
                return
            try:
                served, watch, state = self._builder.build()
            except StoreError:
                raise
            except WosrError as error:
                if settling.held(files):
                    self._give_up(before, for_good=isinstance(error, SourceError | UsageError))
                    raise
            else:
                if settling.held(files):
                    served.warm()
                    self.served, self._watch, self._state = served, watch, state
                    return
