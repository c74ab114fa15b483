"""Standard error: progress, notices and errors."""

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING, Self

from wosr_kg.output.tables import printable
from wosr_kg.progress import Advance
from wosr_kg.records import Answer, Notice

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_PATIENCE = 0.4  # seconds of work before progress is shown at all
_LOG_EVERY = 10.0


def complain(message: str) -> None:
    print(f"wosr: {printable(message)}", file=sys.stderr)


def tell(notices: Iterable[Notice]) -> None:
    for notice in dict.fromkeys(notices):
        complain(f"notice: {notice}")


def report_failure(answer: Answer, table: object) -> None:
    place = f"{table}, line {answer.line}, " if answer.line else ""
    complain(f"{place}request {answer.request!r}: {answer.error}")


@dataclass(eq=False)
class _Step:
    description: str
    total: int | None
    done: int = 0


class Display:
    """A bar on a terminal, and a plain line for each step in a log. A quick command shows neither."""

    quiet = False

    def __init__(self) -> None:
        self._steps: list[_Step] = []
        self._lock = threading.Lock()
        self._finished = threading.Event()
        self._bars: Progress | None = None
        self._shown: tuple[_Step, TaskID] | None = None
        self._worked = 0.0
        self._logged: dict[str, float] = {}

    def __enter__(self) -> Self:
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._finished.set()
            self._clear()

    @contextmanager
    def step(self, description: str, total: int | None) -> Iterator[Advance]:
        step = _Step(printable(description), total)

        def advance(units: int) -> None:
            step.done += units

        self._steps.append(step)
        try:
            yield advance
        finally:
            with self._lock:
                self._steps.remove(step)
                if not self._steps:
                    self._clear()

    def _watch(self) -> None:
        last = monotonic()
        while not self._finished.wait(0.1):
            with self._lock:
                now = monotonic()
                if self._steps and not self.quiet and not self._finished.is_set():
                    self._worked += now - last
                    if self._worked > _PATIENCE:
                        (self._draw if sys.stderr.isatty() else self._log)(self._steps[-1])
                last = now

    def _log(self, step: _Step) -> None:
        logged_at = self._logged.get(step.description)
        if logged_at is None or (step.done and monotonic() - logged_at > _LOG_EVERY):
            self._logged[step.description] = monotonic()
            print(f"{step.description}… {_count(step)}".rstrip(), file=sys.stderr)

    def _draw(self, step: _Step) -> None:
        if self._bars is None:
            from rich import progress as bars
            from rich.console import Console

            text = bars.TextColumn("{task.description}", markup=False)
            columns = (
                text,
                bars.BarColumn(),
                bars.TextColumn("{task.fields[count]}"),
                bars.TimeRemainingColumn(),
            )
            self._bars = bars.Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
            )
            self._bars.start()
        if self._shown is None or self._shown[0] is not step:
            if self._shown:
                self._bars.remove_task(self._shown[1])
            self._shown = step, self._bars.add_task(step.description, total=step.total, count="")
        self._bars.update(self._shown[1], completed=step.done, count=_count(step))

    def _clear(self) -> None:
        if self._bars:
            self._bars.stop()
        self._bars = self._shown = None


def _count(step: _Step) -> str:
    return f"{step.done / step.total:.0%}" if step.total else f"{step.done:,}" if step.done else ""
