"""Running Python beside a store's own work, which does not hold Python's lock."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

T = TypeVar("T")


def beside(aside: Callable[[], object], job: Callable[[], T]) -> T:
    """Do `job`, with `aside` in another thread. An error of `job` comes first. Ctrl-C waits for none."""
    outcome: Future[object] = Future()

    def run() -> None:
        try:
            outcome.set_result(aside())
        except BaseException as error:
            outcome.set_exception(error)

    (thread := Thread(target=run, daemon=True)).start()
    try:
        result = job()
    except Exception:
        thread.join()
        raise
    outcome.result()
    return result
