"""Requests that may be heavy run in worker processes, under limits that the system enforces."""

import asyncio
import gc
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

from wosr_kg.errors import LimitError, WosrError
from wosr_kg.service.children import Child
from wosr_kg.service.config import Limits
from wosr_kg.service.replies import Reply, problem, problem_for
from wosr_kg.service.served_index import ServedIndex

Job = Callable[[ServedIndex], Reply]  # picklable

_MOST_WAITING = 256
_BUSY = problem(503, "every worker is busy; try again shortly")
_CLOSING = problem(503, "the service is shutting down")


def attempt(job: Job, edition: ServedIndex) -> Reply:
    try:
        return job(edition)
    except WosrError as error:
        return problem_for(error)


class Workers:
    def __init__(self, limits: Limits, edition: ServedIndex) -> None:
        count = min(max(os.cpu_count() or 1, 2), 8)
        self._all = [_Worker(limits, edition) for _ in range(count)]
        self._idle: LifoQueue[_Worker] = LifoQueue()
        for worker in self._all:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(count, "worker")
        self._limits = limits
        self.waiting = 0

    async def run(self, job: Job, edition: ServedIndex) -> Reply:
        if self.waiting >= _MOST_WAITING:
            return _BUSY
        self.waiting += 1
        try:
            deadline = monotonic() + 2 * self._limits.seconds
            return await asyncio.wrap_future(self._threads.submit(self._run, job, edition, deadline))
        finally:
            self.waiting -= 1

    def close(self) -> None:
        for worker in self._all:
            worker.close()

    def _run(self, job: Job, edition: ServedIndex, deadline: float) -> Reply:
        if monotonic() > deadline:
            return _BUSY
        worker = self._idle.get()
        try:
            return worker.run(job, edition)
        finally:
            self._idle.put(worker)


class _Worker:
    def __init__(self, limits: Limits, edition: ServedIndex) -> None:
        self._limits, self._closed = limits, False
        self._start(edition)

    def run(self, job: Job, edition: ServedIndex) -> Reply:
        if self._closed:
            return _CLOSING
        if self._child.connection.poll():  # an idle worker says nothing, unless it has died
            self._child.end()
            self._start(edition)
        try:
            self._share(edition)
            self._child.connection.send(job)
            reply: Reply = self._child.connection.recv()
        except (EOFError, ConnectionError):
            return self._after_death(edition)
        return reply

    def close(self) -> None:
        self._closed = True
        self._child.process.kill()

    def _start(self, edition: ServedIndex) -> None:
        self._child, self._key = Child(_work, self._limits), b""
        self._share(edition)

    def _share(self, edition: ServedIndex) -> None:
        if self._key != edition.layout.key:
            self._child.connection.send(edition.layout)
            send_handle(self._child.connection, edition.descriptor, self._child.process.pid)
            self._key = edition.layout.key

    def _after_death(self, edition: ServedIndex) -> Reply:
        code = self._child.end()
        if self._closed:
            return _CLOSING
        self._start(edition)
        if code == -signal.SIGALRM:
            return problem_for(
                LimitError(f"the request was stopped after {self._limits.seconds:g} s of work")
            )
        return problem(500, "the worker failed; the service's log says why")


def _work(connection: Connection, limits: Limits) -> None:
    gc.freeze()
    edition = None
    while True:
        message = connection.recv()
        if edition and callable(message):
            connection.send(_bounded(message, edition, limits))
            continue
        _limit_memory(None)
        is_first, edition = edition is None, ServedIndex(recv_handle(connection), message)
        if is_first:
            edition.warm()
        else:
            gc.collect()  # lets go of the last edition's file
        _limit_memory(limits.memory)


def _bounded(job: Job, edition: ServedIndex, limits: Limits) -> Reply:
    # The alarm's default action ends the process, even inside a regular expression or a compiled loop.
    signal.setitimer(signal.ITIMER_REAL, limits.seconds)
    try:
        with suppress(MemoryError):
            return attempt(job, edition)
        return problem_for(LimitError(f"the request needs more than {limits.memory >> 20:,} MiB of memory"))
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _limit_memory(more: int | None) -> None:
    """Allow `more` bytes than are in use now. Only Linux tells how many that is."""
    with suppress(OSError, ValueError):
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        resource.setrlimit(resource.RLIMIT_AS, (hard if more is None else used + more, hard))
