"""Telling when a writer has finished with the sources, so that no half-written one is served."""

import fcntl
import logging
import signal
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from pathlib import Path
from threading import Event
from time import monotonic

from wosr_kg.disk import file_stamp

log = logging.getLogger("wosr")

_PATIENCE = 20  # times the settling time


class Files:
    """The state of some files at one moment."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.paths = list(paths)
        self.sizes: dict[Path, int] = {}
        self._stamps = []
        for path in self.paths:
            with suppress(OSError):
                if path.is_file():
                    self.sizes[path] = path.stat().st_size
                    self._stamps.append(file_stamp(path))

    def have_changed(self) -> bool:
        return Files(self.paths)._stamps != self._stamps

    def have_shrunk(self) -> bool:
        now = Files(self.paths).sizes
        return any(now.get(path, 0) < size for path, size in self.sizes.items())


class Settling:
    """One wait for the sources to rest. `served` are their files as the index in service read them."""

    def __init__(self, served: Files, seconds: float, stopped: Event) -> None:
        self._served, self._seconds, self._stopped = served, seconds, stopped
        self._deadline, self._logged = monotonic() + _PATIENCE * seconds, False

    def wait(self, state: Callable[[], Hashable], *, at_once: bool = False) -> Files:
        """Until nothing has changed for the settling time, and no file is open for writing."""
        while True:
            files, before = Files(self._served.paths), state()
            if self._stopped.wait(0 if at_once else self._seconds) or self._is_overdue():
                return Files(files.paths)
            written = [path for path in files.sizes if _is_open_for_writing(path)]
            if not written and not files.have_changed() and state() == before:
                return files
            if not self._logged:
                log.info("waiting for %s to be written", written[0] if written else "the sources")
            self._logged, at_once = True, False

    def held(self, files: Files) -> bool:
        """Whether what was read since `wait` gave these files may be served."""
        return not files.have_changed() or self._is_overdue() or self._stopped.is_set()

    def _is_overdue(self) -> bool:
        """A busy store or a growing log never rests. A file that is smaller than it was may be cut short."""
        return monotonic() > self._deadline and not self._served.have_shrunk()


def _is_open_for_writing(path: Path) -> bool:
    """Linux refuses a read lease on such a file. Elsewhere, and for another user's file, it is not known."""
    try:
        with path.open("rb") as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # a writer's arrival would otherwise end us
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except (AttributeError, OSError) as error:
        return isinstance(error, BlockingIOError)
    return False
