"""Child processes. Unlike a thread, one can be stopped, and all of its memory comes back when it ends."""

import logging
import multiprocessing
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import forkserver
from multiprocessing.connection import Connection

_CONTEXT = multiprocessing.get_context("forkserver")
_PRELOADED = (
    "service.building",
    "scoring.kernels.machine_code",
    "service.workers",
    "service.sparql.answering",
)
_NICENESS = 5


def prepare() -> None:
    """Start the process that children are forked from. It imports what they need, once."""
    _CONTEXT.set_forkserver_preload([f"wosr_kg.{name}" for name in _PRELOADED])
    # Ctrl-C reaches the whole process group. Children inherit deafness to it, and the server ends them.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        forkserver.ensure_running()
    finally:
        signal.signal(signal.SIGINT, handler)


class Child:
    def __init__(self, main: Callable[..., None], *arguments: object) -> None:
        self.connection, theirs = _CONTEXT.Pipe()
        self.process = _CONTEXT.Process(target=_run, args=(main, theirs, *arguments), daemon=True)
        self.process.start()
        theirs.close()

    def end(self) -> int | None:
        """Its exit code, which is minus the signal if one ended it."""
        self.process.join(0.2)
        self.process.kill()
        self.process.join()
        self.connection.close()
        return self.process.exitcode


def _run(main: Callable[..., None], connection: Connection, *arguments: object) -> None:
    logging.basicConfig(format="wosr: %(message)s")
    os.nice(_NICENESS)  # light requests, which the server answers itself, come first
    with suppress(EOFError, ConnectionError):  # the server has gone
        main(connection, *arguments)
