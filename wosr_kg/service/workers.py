"""Requests that may be heavy run in worker processes, under limits that the system enforces.

Pebble's pool does not serve here: ending a worker that is in compiled code holds up all the others for three
seconds, and the death of an idle worker breaks the pool for good.
"""

import asyncio
import gc
import logging
import os
import resource
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from pathlib import Path
from queue import LifoQueue
from time import monotonic

from wosr_kg.errors import LimitError, SourceError, StoreError, WosrError
from wosr_kg.service.children import Child
from wosr_kg.service.config import Limits
from wosr_kg.service.replies import Reply, problem, problem_for
from wosr_kg.service.served_index import ServedIndex

log = logging.getLogger("wosr")

Job = Callable[[ServedIndex], Reply]  # picklable

_MOST_WAITING = 256
_BUSY = problem(503, "every worker is busy; try again shortly")
_CLOSING = problem(503, "the service is shutting down")


def attempt(job: Job, served: ServedIndex) -> Reply:
    try:
        return job(served)
    except (SourceError, StoreError) as error:  # its message may name a path
        log.warning("%s", error)
        return problem(503, "the sources could not be read; the service's log says why")
    except WosrError as error:
        return problem_for(error)


class Workers:
    def __init__(self, limits: Limits, served: ServedIndex) -> None:
        count = min(max(os.cpu_count() or 1, 2), 8)
        self._all = [_Worker(limits, served) for _ in range(count)]
        self._idle: LifoQueue[_Worker] = LifoQueue()
        for worker in self._all:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(count, "worker")
        self._limits = limits
        self.waiting = 0

    async def run(self, job: Job, served: ServedIndex) -> Reply:
        if self.waiting >= _MOST_WAITING:
            return _BUSY
        self.waiting += 1
        try:
            deadline = monotonic() + 2 * self._limits.seconds
            return await asyncio.wrap_future(self._threads.submit(self._run, job, served, deadline))
        finally:
            self.waiting -= 1

    def close(self) -> None:
        for worker in self._all:
            worker.close()

    def _run(self, job: Job, served: ServedIndex, deadline: float) -> Reply:
        if monotonic() > deadline:
            return _BUSY
        worker = self._idle.get()
        try:
            return worker.run(job, served)
        finally:
            self._idle.put(worker)


class _Worker:
    def __init__(self, limits: Limits, served: ServedIndex) -> None:
        self._limits, self._closed = limits, False
        self._start(served)

    def run(self, job: Job, served: ServedIndex) -> Reply:
        if self._closed:
            return _CLOSING
        if self._child.connection.poll():  # an idle worker says nothing, unless it has died
            self._child.end()
            self._start(served)
        try:
            self._share(served)
            self._child.connection.send(job)
            reply: Reply = self._child.connection.recv()
        except (EOFError, ConnectionError):
            return self._after_death(served)
        return reply

    def close(self) -> None:
        self._closed = True
        self._child.process.kill()

    def _start(self, served: ServedIndex) -> None:
        self._child, self._key = Child(_work, self._limits), b""
        self._share(served)

    def _share(self, served: ServedIndex) -> None:
        if self._key != served.layout.key:
            self._child.connection.send(served.layout)
            send_handle(self._child.connection, served.descriptor, self._child.process.pid)
            self._key = served.layout.key

    def _after_death(self, served: ServedIndex) -> Reply:
        code = self._child.end()
        if self._closed:
            return _CLOSING
        self._start(served)
        limits: dict[int, str] = {
            signal.SIGALRM: f"the request was stopped after {self._limits.seconds:g} s of work",
            signal.SIGABRT: _memory_needed(self._limits),  # how compiled code reports a failed allocation
            signal.SIGSEGV: "the request is too long or too deeply nested",  # and a full stack
        }
        if limit := limits.get(-(code or 0)):
            return problem_for(LimitError(limit))
        return problem(500, "the worker failed; the service's log says why")


def _work(connection: Connection, limits: Limits) -> None:
    gc.freeze()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    served = None
    while True:
        message = connection.recv()
        if served and callable(message):
            connection.send(_bounded(message, served, limits))
            continue
        _limit_memory(None)
        served = ServedIndex(recv_handle(connection), message)
        gc.collect()  # lets go of the last index's file
        served.warm()
        with suppress(WosrError):  # reading the files counts against no request's limits
            _ = limits.allow_where and served.with_sources
        _limit_memory(limits.memory)


def _bounded(job: Job, served: ServedIndex, limits: Limits) -> Reply:
    # The alarm's default action ends the process, even inside a regular expression or a compiled loop.
    signal.setitimer(signal.ITIMER_REAL, limits.seconds)
    try:
        with suppress(MemoryError):
            return attempt(job, served)
        return problem_for(LimitError(_memory_needed(limits)))
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _memory_needed(limits: Limits) -> str:
    return f"the request needs more than {limits.memory >> 20:,} MiB of memory"


def _limit_memory(more: int | None) -> None:
    """Allow `more` bytes than are in use now. Only Linux tells how many that is."""
    with suppress(OSError, ValueError):
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        resource.setrlimit(resource.RLIMIT_AS, (hard if more is None else used + more, hard))
