"""Kernels as Numba compiles them, kept beside the bytecode. No fault of that cache stops an answer."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from threading import Lock
from types import FunctionType
from typing import Any

import numba
from numba.core import event
from numba.core.errors import NumbaError
from numba.extending import register_jitable

from wosr_kg import progress
from wosr_kg.scoring.kernels import instructions  # noqa: F401 (it registers them)
from wosr_kg.scoring.kernels.compiled import VERSION, Function, new_helpers

_OPTIONS = {"nogil": True, "error_model": "numpy"}
# Counting references to arrays takes a fifth of a pairing's time. Only this private option stops it.
_CPU_OPTIONS = getattr(sys.modules.get("numba.core.cpu"), "CPUTargetOptions", None)
_UNCOUNTED = {"_nrt": False} if hasattr(_CPU_OPTIONS, "_nrt") else {}
_lock = Lock()


class MachineCode:
    def __init__(self, function: Function) -> None:
        with _lock:
            while new_helpers:
                helper, makes_arrays = new_helpers.popitem()
                options = {} if makes_arrays else _UNCOUNTED
                register_jitable(error_model="numpy", forceinline=True, **options)(helper)
        self._dispatchers = _dispatchers(function)
        self._dispatcher = next(self._dispatchers)

    def __call__(self, *arguments: Any) -> Any:
        while True:
            dispatcher = self._dispatcher
            try:
                return dispatcher(*arguments)
            except (NumbaError, MemoryError):
                raise
            except Exception:  # a damaged cache raises whatever unpickling it does
                with _lock:
                    if self._dispatcher is dispatcher:
                        if (following := next(self._dispatchers, None)) is None:
                            raise
                        self._dispatcher = following


def _dispatchers(function: Function) -> Iterator[Any]:
    """Ways to compile a function, each for when the one before has failed."""
    # The name of a cache file is that of its function.
    versioned = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    versioned.__qualname__ = f"{function.__qualname__}.{VERSION}"
    with suppress(RuntimeError, OSError):  # no folder can be written to
        cached = numba.njit(cache=True, **_OPTIONS)(versioned)
        _remove_other_versions(Path(cached.stats.cache_path), function)
        yield _loading_quickly(cached)
        if cached.signatures:  # it was compiled, and only could not be saved
            yield cached.__call__
        cached = numba.njit(cache=True, **_OPTIONS)(versioned)
        cached.recompile()  # this empties its cache
        yield cached
    yield numba.njit(**_OPTIONS)(function)


def _remove_other_versions(folder: Path, function: Function) -> None:
    for path in folder.glob(f"{Path(function.__code__.co_filename).stem}.*.nb[ic]"):
        if VERSION not in path.name:
            with suppress(OSError):
                path.unlink()


def _loading_quickly(dispatcher: Any) -> Any:
    """Numba imports its whole compiler before it loads cached code, which adds half to a search's start.

    Skipping that takes private parts. If they change, this does nothing, or fails and the next way is taken.
    """
    with suppress(AttributeError, ImportError):
        from numba.core.runtime import rtsys

        load, initialize = dispatcher._cache._load_overload, rtsys.initialize

        def load_overload(signature: object, context: object) -> object:
            initialize(context)
            return load(signature, context)

        dispatcher._cache.load_overload = load_overload
    return dispatcher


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
