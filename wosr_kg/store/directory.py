"""The files of an Oxigraph store directory: recognising, locking and fingerprinting them."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from wosr_kg.errors import StoreError

_LOCK_WAIT_SECONDS = 1.0


def is_store(path: Path) -> bool:
    """Whether `path` is a RocksDB database with Oxigraph's tables."""
    return (path / "CURRENT").is_file() and any(
        b'"id2str"' in options.read_bytes() for options in path.glob("OPTIONS-*")
    )


def is_unmade(path: Path) -> bool:
    return not path.exists() or (path.is_dir() and not any(path.iterdir()))


def remove_unfinished_loads(path: Path) -> None:
    """Oxigraph's bulk loader leaves its files behind when it is killed. Only a writer may call this."""
    for file in path.glob("bulk-*.sst"):
        file.unlink()


def fingerprint(path: Path) -> str:
    """Changes with any write, since RocksDB only ever appends to its files or adds new ones."""
    with os.scandir(path) as entries:
        files = [file for file in entries if file.name.endswith((".sst", ".log")) or "MANIFEST-" in file.name]
    state = sorted((file.name, file.inode(), file.stat().st_size, file.stat().st_mtime_ns) for file in files)
    return hashlib.sha256(repr(state).encode()).hexdigest()[:32]


@contextmanager
def held(path: Path, name: str, *, writing: bool = False, create: bool = False) -> Iterator[None]:
    """Hold a store directory, alone if `writing`. A store made here is removed again on failure."""
    import fcntl

    with ExitStack() as stack:
        if create:
            stack.enter_context(_made(path))
        if not path.is_dir():
            raise StoreError(
                f"{name} is not a store directory" if path.exists() else f"{name} does not exist"
            )
        folder = os.open(path, os.O_RDONLY)
        stack.callback(os.close, folder)
        mode = fcntl.LOCK_EX if writing else fcntl.LOCK_SH
        _lock(name, lambda: fcntl.flock(folder, mode | fcntl.LOCK_NB))
        if create and not any(path.iterdir()):
            stack.enter_context(_emptied_on_failure(path))
        elif not is_store(path):
            raise StoreError(f"{name} is not a store directory: it holds no Oxigraph database")
        elif (path / "LOCK").exists():
            # Other programs know only RocksDB's own lock, which its read-only mode does not take.
            file = stack.enter_context((path / "LOCK").open("rb"))
            _lock(name, lambda: fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB))
        yield


def _lock(name: str, attempt: Callable[[], object]) -> None:
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while True:
        with suppress(BlockingIOError, PermissionError):
            attempt()
            return
        if time.monotonic() > deadline:
            raise StoreError(
                f"{name} is locked: another process has it open. "
                "Wait for that to end or, if it is a server, use its URL"
            )
        time.sleep(0.05)


@contextmanager
def _made(path: Path) -> Iterator[None]:
    missing = [folder for folder in (path, *path.parents) if not folder.exists()]
    if missing:
        path.mkdir(parents=True, exist_ok=True)
    try:
        yield
    except BaseException:
        with suppress(OSError):
            for folder in missing:
                folder.rmdir()
        raise


@contextmanager
def _emptied_on_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except BaseException:
        for entry in path.iterdir():
            entry.unlink()
        raise
