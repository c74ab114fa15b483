"""How hot loops are compiled."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from wosr_kg import progress
from wosr_kg.scoring.arrays import Ids

F = TypeVar("F", bound=Callable[..., Any])

# Casts for compiled code. An unsigned index spares the check for a negative one, and a signed 64-bit
# argument keeps Numba from compiling a helper again for each literal or narrower type.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]
unsigned: Callable[[Any], int] = np.uint64  # type: ignore[assignment]


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait of a first run."""

    def __init__(self) -> None:
        self._steps: list[AbstractContextManager[object]] = []

    def on_start(self, compiling: object) -> None:
        self._steps.append(
            nullcontext() if self._steps else progress.step("Compiling the matcher, this once")
        )
        self._steps[-1].__enter__()

    def on_end(self, compiling: object) -> None:
        self._steps.pop().__exit__(None, None, None)


event.register("numba:compile", _CompileNotice())


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, without importing the whole compiler first, which takes half a second."""

    def load_overload(self, signature: object, context: object) -> object:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
        return None


def kernel(function: F) -> F:
    """Compile on first use, keep the machine code beside the bytecode, and let other threads run."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder can be written to, so each process compiles for itself
        compiled._cache = _QuickCache(function)
    return cast(F, compiled)


def helper(function: F) -> F:
    """Compile as a part of the kernels that call it."""
    options = {
        "error_model": "numpy",
        "forceinline": True,
        "no_cpython_wrapper": True,
        "no_cfunc_wrapper": True,
    }
    return cast(F, numba.njit(**options)(function))


@helper
def place_of(ascending: Ids, value: int) -> int:
    """`numpy.searchsorted`, which takes Numba seconds to compile."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] < value else (low, middle)
    return low
