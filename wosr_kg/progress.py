"""Long jobs say how far they are. The library shows nothing; an interface installs a display."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

_displays: list[Display] = [lambda description, total: nullcontext(lambda done: None)]


def step(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Announce a step. The context gives a function that takes the number of units just done."""
    return _displays[-1](description, total)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    """Send every step in this process to `display`."""
    _displays.append(display)
    try:
        yield
    finally:
        _displays.pop()


def hidden() -> AbstractContextManager[None]:
    """For many small jobs inside one step, whose own steps would only flicker."""
    return shown_by(_displays[0])
