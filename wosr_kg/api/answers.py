"""The answers of a batch."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from wosr_kg.records import Answer

if TYPE_CHECKING:
    import pandas
    import polars


class Answers(Iterator[Answer]):
    """An `Answer` for each request, in order. They are worked out as they are read, and can be read once."""

    def __init__(self, answers: Iterator[Answer], *, has_importance: bool = False) -> None:
        self._answers, self.has_importance = answers, has_importance

    def __next__(self) -> Answer:
        return next(self._answers)

    def close(self) -> None:
        """Stop the work on the requests that were not read yet."""
        getattr(self._answers, "close", lambda: None)()

    def to_pandas(self, *, explain: bool = False) -> "pandas.DataFrame":
        """Give the hits as a pandas frame, with the columns request, rank, resource and score.

        Args:
            explain: Give a row for each pair of concepts, with the columns that describe it.

        Returns:
            The frame. A request that failed has no row in it, and is reported by a warning.
        """
        from wosr_kg.output import frames

        return frames.as_pandas(frames.of_answers(self, explain=explain))

    def to_polars(self, *, explain: bool = False) -> "polars.DataFrame":
        """Give the same as `to_pandas`, as a Polars frame."""
        from wosr_kg.output import frames

        return frames.as_polars(frames.of_answers(self, explain=explain))
