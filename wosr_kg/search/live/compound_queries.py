"""Queries made of others: several in one request, or one along several paths."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from wosr_kg.store.protocol import Reader, Row, Select
from wosr_kg.store.sparql import Query, Term, prologue_of

Name = TypeVar("Name")

MOST_SORTED = 10_000  # Virtuoso refuses ORDER BY with a greater LIMIT


def along(paths: Iterable[Term], start: str = "?resource", end: str = "?concept") -> Term:
    """A group that follows any of `paths`. Stores run a UNION far sooner than a path with alternatives."""
    return Term("{ " + " UNION ".join(f"{{ {start} {path} {end} }}" for path in paths) + " }")


def annotated_along(paths: Iterable[Term]) -> dict[str, Term]:
    """The binding that puts `paths` in the place of a query's example annotation."""
    return {"{ ?resource wosr:annotatedWith ?concept }": along(paths)}


def in_order(reader: Reader, graph: str | None = None) -> Select:
    """For queries that start from VALUES, and so must be joined in the order in which they are written.

    Left to itself, Virtuoso may scan a whole property and read the VALUES again for each row, which stalls.
    """
    pragma = 'DEFINE sql:select-option "order"\n' if reader.software == "virtuoso" else ""
    return lambda asked: reader.select(Query(pragma + asked.prologue, asked.body), graph=graph)


def select_together(select: Select, queries: Mapping[Name, Query]) -> dict[Name, list[Row]]:
    """The rows of each query. They take one request, and so come from one state of the store."""
    if len(queries) < 2:
        return {name: list(select(asked)) for name, asked in queries.items()}
    projections = [asked.variables for asked in queries.values()]
    columns = list(dict.fromkeys(variable for projection in projections for variable in projection))
    branches = (
        f"{{ {{ {asked.body} }} BIND({part} AS ?wosrPart) }}" for part, asked in enumerate(queries.values())
    )
    body = f"SELECT ?wosrPart {' '.join(columns)} WHERE {{ {' UNION '.join(branches)} }}"

    places = [[columns.index(variable) + 1 for variable in projection] for projection in projections]
    answers: list[list[Row]] = [[] for _ in queries]
    for row in select(Query(prologue_of(queries.values()), body)):
        part = int(row[0])
        answers[part].append(tuple([row[place] for place in places[part]]))
    return dict(zip(queries, answers, strict=True))
