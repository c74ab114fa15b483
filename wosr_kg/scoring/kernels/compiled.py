"""How hot loops are run: as the plain Python that they are while inputs are tiny, and else compiled.

Loading Numba takes half a second and a first compilation many more, which a small example would never repay.
So a kernel must mean the same both ways: it may not rely on how NumPy's narrow integers overflow.
"""

import os
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from time import perf_counter
from typing import Any, TypeVar, cast
from zlib import crc32

import numpy as np

from wosr_kg.scoring.arrays import Ids

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
R = TypeVar("R")
Function = Callable[..., Any]

# Numba notices an edit to a kernel's own file only, and its helpers and records are all over this package.
VERSION = f"{crc32(b''.join(map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob('*.py'))))):08x}"

new_helpers: dict[Function, bool] = {}  # that Numba has not been told of, and whether each may make arrays


class Interpretation:
    """When a kernel that has not been compiled yet runs as Python."""

    most_cells = 10_000  # in all the arrays that it is given
    seconds_left = 0.5  # for the whole process


def always_compile() -> None:
    """For a process that will answer many requests, none of which should wait for the compiler later."""
    Interpretation.seconds_left = 0.0


def cores() -> int:
    """How many threads can run kernels at once."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(job: Callable[[T], R], items: Sequence[T], least: int = 32) -> list[R]:
    """For jobs that spend their time in kernels. Fewer than `least` do not repay starting threads."""
    if len(items) < least:
        return list(map(job, items))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(job, items))


def kernel(function: F) -> F:
    """A loop that Python calls. Compiled, it lets other threads run. It can call helpers, but not kernels."""
    compiled: Function | None = None

    @wraps(function)
    def run(*arguments: Any) -> Any:
        nonlocal compiled
        if Interpretation.seconds_left > 0 and _cells(arguments) <= Interpretation.most_cells:
            return _interpreted(function, arguments)
        if compiled is None:
            from wosr_kg.scoring.kernels.machine_code import MachineCode

            always_compile()
            compiled = MachineCode(function)
        return compiled(*arguments)

    return cast(F, run)


def helper(function: F) -> F:
    """A function that is compiled as a part of the kernels that call it."""
    new_helpers[function] = True
    return function


def borrowing_helper(function: F) -> F:
    """A helper that, with all that it calls, neither makes an array nor returns one. It is quicker."""
    new_helpers[function] = False
    return function


def _cells(value: object) -> int:
    return sum(map(_cells, value)) if isinstance(value, tuple) else getattr(value, "size", 0)


def _interpreted(function: Function, arguments: tuple[Any, ...]) -> Any:
    start = perf_counter()
    with np.errstate(all="ignore"):
        result = function(*arguments)
    Interpretation.seconds_left -= perf_counter() - start
    return result


def signed(value: Any) -> int:
    """Compiled, a 64-bit integer, which keeps Numba from compiling a helper again for each narrower type."""
    return int(value)


def unsigned(value: Any) -> int:
    """Compiled, an unsigned integer, which as an index spares the check for a negative one."""
    return int(value)


@helper
def place_of(ascending: Ids, value: int) -> int:
    """`numpy.searchsorted`, which takes Numba seconds to compile."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] < value else (low, middle)
    return low
