"""The records that the library returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice


@dataclass(frozen=True)
class Notice:
    """Something about the data that did not stop the job, but that its owner should know."""

    code: str
    message: str
    count: int = 1
    examples: tuple[str, ...] = ()

    @classmethod
    def about(cls, code: str, message: str, cases: Iterable[str], count: int | None = None) -> list["Notice"]:
        """One notice with the first few of `cases` as examples, or none if there are no cases."""
        found = sorted(set(cases))
        return [cls(code, message, count or len(found), tuple(islice(found, 5)))] if found else []
