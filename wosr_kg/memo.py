"""Results that are kept in memory for as long as what they were made from stays the same."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

T = TypeVar("T")


class Memo:
    """It holds the last result under each name."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[object, Any]] = {}

    def get(self, name: str, version: object, make: Callable[[], T]) -> T:
        """The kept result if it has this `version`, else a new one. None is never the same version."""
        kept = self._kept.get(name)
        if version is not None and kept and kept[0] == version:
            return cast(T, kept[1])
        self._kept[name] = version, (made := make())
        return made

    def clear(self) -> None:
        self._kept.clear()
