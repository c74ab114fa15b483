"""Clocks, and the rows of the table that a run prints."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import NamedTuple

WOSR = [str(Path(sys.executable).with_name("wosr"))]
_STARTER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Row(NamedTuple):
    job: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    note: str = ""


def timed(job: Callable[[], object]) -> float:
    start = perf_counter()
    job()
    return perf_counter() - start


def typical(job: Callable[[], object], runs: int = 5) -> float:
    return median(timed(job) for _ in range(runs))


def each(job: Callable[[list[str]], object], requests: Iterable[list[str]]) -> list[float]:
    """Every request is timed once, so nothing that a repeat would find warm is counted."""
    return [timed(lambda request=request: job(request)) for request in requests]


def process(*command: object) -> tuple[float, float]:
    """The wall seconds and the peak resident gigabytes of a command.

    A small process starts it, because a child's peak starts at the size of its parent.
    """
    report = subprocess.check_output([sys.executable, "-S", "-c", _STARTER, *map(str, command)])
    seconds, kilobytes = map(float, report.split())
    return seconds, kilobytes / 1e6


def side_by_side(ours: list[object], theirs: list[object], runs: int = 9) -> tuple[float, float]:
    """The median seconds of two commands, run in turn so that both meet the same machine."""
    pairs = [(process(*ours)[0], process(*theirs)[0]) for _ in range(runs)]
    return median(pair[0] for pair in pairs), median(pair[1] for pair in pairs)


@contextmanager
def silenced() -> Iterator[None]:
    """Discard standard output, also that of native code."""
    kept = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    try:
        yield
    finally:
        os.dup2(kept, 1)


def duration(seconds: float) -> str:
    return (
        f"{seconds * 1000:.3g} ms"
        if seconds < 1
        else f"{seconds:.3g} s"
        if seconds < 100
        else f"{seconds:,.0f} s"
    )


def times(row: Row) -> str:
    ratio = row.peer_seconds / row.seconds
    return f"{ratio:,.0f}×" if ratio >= 20 else f"{ratio:.3g}×"


def markdown(row: Row) -> str:
    peer = f"{row.peer}: {duration(row.peer_seconds)}" if row.peer_seconds else ""
    ratio = times(row) if row.peer_seconds else ""
    return f"| {row.job} | {duration(row.seconds)} | {peer} | {ratio} | {row.note} |"
