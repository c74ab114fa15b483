"""Answers as data frames. They have the columns of the TSV."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from wosr_kg.errors import needs_extra
from wosr_kg.output.tables import Cell, Layout
from wosr_kg.records import Answer, Notice, Results, warn

if TYPE_CHECKING:
    import pandas
    import polars

_NUMBERS: Mapping[str, type] = {"rank": int, "score": float, "similarity": float, "importance": float}


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


def of_results(results: Results, *, explain: bool) -> Table:
    layout = Layout(batch=False, explain=explain, importance=bool(results.importance))
    return Table(layout.header, list(layout.rows(results)))


def of_answers(answers: Iterable[Answer], *, explain: bool) -> Table:
    every = list(answers)
    if failed := [answer for answer in every if answer.results is None]:
        first = f"the first is {failed[0].request!r}: {failed[0].error}"
        warn([Notice("failed-request", f"{len(failed):,} of {len(every):,} requests failed; {first}")])
    found = [(answer.request, answer.results) for answer in every if answer.results is not None]
    warn(notice for _, results in found for notice in results.notices)
    layout = Layout(batch=True, explain=explain, importance=any(results.importance for _, results in found))
    return Table(layout.header, [row for name, results in found for row in layout.rows(results, name)])


def as_pandas(table: Table) -> "pandas.DataFrame":
    with needs_extra("pandas"):
        import pandas

    numbers = {title: _NUMBERS[title] for title in table.header if title in _NUMBERS}
    return pandas.DataFrame(table.rows, columns=table.header).astype(numbers)


def as_polars(table: Table) -> "polars.DataFrame":
    with needs_extra("polars"):
        import polars

    return polars.DataFrame(
        table.rows, {title: _NUMBERS.get(title, str) for title in table.header}, orient="row"
    )
