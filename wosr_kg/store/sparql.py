"""The only place where terms enter SPARQL, so nothing typed or stored can change a query's structure."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal, NewType

from wosr_kg.disk import shipped
from wosr_kg.iris import escape_iri

# SPARQL (and N-Triples) text that one of the functions below has made safe.
Term = NewType("Term", str)

_STRING_ESCAPES = str.maketrans({'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r"})
_LANGUAGE_TAG = re.compile(r"[A-Za-z]+(-[A-Za-z0-9]+)*")
_VALUES = r"VALUES \((?P<variables>\?(?P<first>\w+)[^)]*)\) \{[^}]*\}"


def iri(text: str) -> Term:
    return Term(f"<{escape_iri(text)}>")


def string(text: str) -> Term:
    return Term(f'"{text.translate(_STRING_ESCAPES)}"')


def is_language_tag(text: str) -> bool:
    """Whether it may follow the @ of a literal."""
    return _LANGUAGE_TAG.fullmatch(text) is not None


def integer(number: int) -> Term:
    return Term(f"{number:d}")


def double(number: float) -> Term:
    return Term(f"{number:.17e}")


@dataclass(frozen=True)
class Query:
    """A SELECT query, in two parts so that a store can wrap `body` as a subquery."""

    prologue: str
    body: str

    def __str__(self) -> str:
        return self.prologue + self.body

    @property
    def names_graphs(self) -> bool:
        """Whether it may hold a GRAPH pattern."""
        return "graph" in self.body.lower() and re.search(r"(?i)(?<![\w/#:?])GRAPH\b", self.body) is not None

    @property
    def variables(self) -> list[str]:
        """Those that it projects, each with its "?". The projection must end with WHERE."""
        projection = self.body[: self.body.index(" WHERE {")]
        return re.findall(r"\?\w+", re.sub(r"\(.*? AS (\?\w+)\)", r"\1", projection))

    def bind(self, using: Mapping[str, Term] | None = None, **values: Iterable[Iterable[Term]]) -> "Query":
        """Put real terms in the place of the examples that the query's file holds.

        Each keyword gives the rows of the VALUES block whose first variable has that name.
        `using` maps a token of the query, such as an example property, to its replacement.
        Raises `LookupError` if the query lacks one of them, since its example would run instead.
        """
        tokens = using or {}
        unfilled = {*tokens, *values}

        def replacement(found: re.Match[str]) -> str:
            unfilled.discard(found["first"] or found[0])
            if found["first"] is None:
                return tokens[found[0]]
            if found["first"] not in values:
                return found[0]
            rows = " ".join([f"({' '.join(row)})" for row in values[found["first"]]])
            return f"VALUES ({found['variables']}) {{ {rows} }}"

        # One pass, so that text which was put in is never searched for placeholders.
        placeholders = "|".join([_VALUES, *(re.escape(token) + r"(?!\w)" for token in tokens)])
        body = re.sub(placeholders, replacement, self.body)
        if unfilled:
            raise LookupError(f"no placeholder {', '.join(sorted(unfilled))} in the query {self.body[:200]}")
        return Query(self.prologue, body)


@cache
def query(name: str) -> Query:
    """The query in `queries/NAME.rq`, without its comment lines."""
    prologue, select, rest = _shipped_text(f"{name}.rq").partition("SELECT")
    return Query(prologue, select + rest)


@cache
def update(name: str) -> Query:
    """The update in `queries/store/NAME.ru`, without its comment lines."""
    return Query("", _shipped_text(f"store/{name}.ru"))


def _shipped_text(name: str) -> str:
    return re.sub(r"(?m)^\s*#.*\n", "", (shipped("queries") / name).read_text(encoding="utf-8"))


def about(graph: str, **others: str) -> dict[str, Term]:
    """The binding that points one of `queries/store` at `graph`, and at its `source` or `other` graph."""
    return {f"<urn:example:{role}>": iri(name) for role, name in {"graph": graph, **others}.items()}


def triples_update(name: str, graph: str, lines: Iterable[str]) -> Query:
    """An update that inserts or deletes some lines of N-Triples."""
    example = "<urn:example:s> <urn:example:p> <urn:example:o>"
    return update(name).bind({**about(graph), example: Term("".join(lines))})


def prologue_of(queries: Iterable[Query]) -> str:
    """For a query that holds these as subqueries."""
    return "".join(
        dict.fromkeys(line for each in queries for line in each.prologue.splitlines(keepends=True))
    )


def column(iris: Iterable[str]) -> list[tuple[Term, Term]]:
    """Rows for a VALUES block of one variable. Virtuoso cannot start a path from it without a second."""
    return [(iri(text), Term(str(place))) for place, text in enumerate(iris)]


def listed(iris: Iterable[str]) -> Term:
    return Term(", ".join(map(iri, iris)))


def either(paths: Iterable[Term]) -> Term:
    return _joined("|", list(paths))


def sequence(paths: Iterable[Term]) -> Term:
    return _joined("/", list(paths))


def inverse(path: Term) -> Term:
    return Term(f"(^{path})")


def repeated(path: Term, times: Literal["*", "+", "?"]) -> Term:
    return Term(f"({path}{times})")


def _joined(operator: str, paths: list[Term]) -> Term:
    return paths[0] if len(paths) == 1 else Term(f"({operator.join(paths)})")
