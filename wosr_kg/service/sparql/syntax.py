"""The outline of a SPARQL query: its groups, triples and VALUES. Expressions stay as they were written.

Oxigraph judges whether a query is valid, but does not show its parse tree, and rdflib cannot write its own
back as the same query.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count, pairwise

from wosr_kg.errors import LimitError
from wosr_kg.service.replies import RequestError

_LETTER = r"\w\u00b7\u00c0-\u1fff\u200c\u200d\u203f\u2040\u2070-\U000effff"
_LOCAL = rf"(?:[{_LETTER}:%-]|\\\S)"
_IRI = rf"""<[^<>"{{}}|^`\x00-\x20]*>|(?:[^\W\d][{_LETTER}.-]*+)?:{_LOCAL}*+(?:\.+{_LOCAL}++)*+"""
_STRING = "|".join(rf"{q * 3}(?:{q}{{0,2}}(?:[^{q}\\]|\\.))*+{q * 3}|{q}(?:[^{q}\\]|\\.)*+{q}" for q in "\"'")
_NUMBER = r"[+-]?(?:(?:\d+\.?\d*|\.\d+)[eE][+-]?\d+|\d*\.\d+|\d+)"
_TOKEN = re.compile(
    rf"""\#[^\r\n]*|((?:{_STRING})(?:\s*@[a-zA-Z0-9-]+|\s*\^\^\s*(?:{_IRI}))?
    |{_IRI}|[?$][{_LETTER}]+|{_NUMBER}|\w+|[<>!]=|&&|\|\||\S)""",
    re.VERBOSE | re.DOTALL,
)
_DEEPEST = 60


@dataclass(eq=False)
class Triple:
    subject: str
    link: str  # an IRI, a variable or a path
    target: str

    @property
    def parts(self) -> list[str]:
        return [self.subject, self.link, self.target, "."]


@dataclass(eq=False)
class Values:
    variables: list[str]
    rows: list[list[str]]

    @property
    def parts(self) -> list[str]:
        rows = (f"({' '.join(row)})" for row in self.rows)
        return ["VALUES (", *self.variables, ") {", *rows, "}"]


@dataclass(eq=False)
class Clause:
    """A query, a subquery, or an element of a group. A group that is merely nested is a UNION of one."""

    keyword: str
    parts: list["Part"]


@dataclass(eq=False)
class Group:
    elements: list["Element"]

    @property
    def parts(self) -> list["Part"]:
        return ["{", *self.elements, "}"]


Element = Triple | Values | Clause
Part = str | Element | Group


def tokens_of(text: str) -> list[str]:
    tokens = ["?" + token[1:] if token[0] == "$" else token for token in _TOKEN.findall(text) if token]
    depth = 0
    for token in tokens:
        if (depth := depth + (token in "{[(") - (token in "}])")) > _DEEPEST:
            raise LimitError(f"the query is nested more than {_DEEPEST} deep")
    return tokens


def split_prologue(tokens: list[str]) -> tuple[str, list[str]]:
    start = 0
    while start < len(tokens) and (size := {"PREFIX": 3, "BASE": 2}.get(tokens[start].upper())):
        start += size
    return " ".join(tokens[:start]), tokens[start:]


def parse(tokens: list[str]) -> Clause:
    """`tokens` are those after the prologue. Not every fault in them is noticed."""
    return _Parser(tokens).query()


def walk(part: Part) -> Iterator[Part]:
    """The part and all that it holds."""
    yield part
    if not isinstance(part, str):
        for inner in part.parts:
            yield from walk(inner)


def text_of(part: Part) -> str:
    return part if isinstance(part, str) else spaced(list(map(text_of, part.parts)))


def spaced(tokens: list[str]) -> str:
    """Oxigraph refuses a space between the name of some functions, such as CONCAT, and their parenthesis."""
    return "".join(
        token if token == "(" and last.isalpha() else " " + token for last, token in pairwise(["", *tokens])
    )[1:]


def star_of(query: Clause) -> int | None:
    """Where the star of SELECT * stands among the query's parts."""
    words = [part.upper() if isinstance(part, str) else "" for part in query.parts[:3]]
    return words.index("*") if query.keyword == "SELECT" and "*" in words and "(" not in words else None


def is_variable(term: object) -> bool:
    """A blank node in a pattern is a variable too."""
    return isinstance(term, str) and term.startswith(("?", "_:")) and term != "?"


def variables_in(parts: Iterable[Part]) -> set[str]:
    return {str(inner) for part in parts for inner in walk(part) if is_variable(inner)}


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens[::-1]
        self._blank_nodes = (f"_:wosr_node{number}" for number in count())

    @property
    def _next(self) -> str:
        return self._tokens[-1].upper() if self._tokens else ""

    def _take(self, expected: str = "") -> str:
        if not self._tokens or expected not in ("", self._next):
            raise RequestError(400, f"the query is not SPARQL 1.1: {self._next[:40]!r} is unexpected")
        return self._tokens.pop()

    def _skip(self, token: str) -> bool:
        return self._next == token and bool(self._take())

    def query(self) -> Clause:
        clause = Clause(self._next, [self._take()])
        if clause.keyword == "CONSTRUCT":
            is_short = self._skip("WHERE")
            template = self._tokens[-1 - [*reversed(self._tokens), "}"].index("}") :]
            clause.parts.append(" ".join(reversed(template)))
            if not is_short:
                del self._tokens[-len(template) :]
        while self._next not in ("", "}"):
            clause.parts += [self._values()] if self._next == "VALUES" else self._bracketed()
        return clause

    def _bracketed(self) -> list[Part]:
        """A group, a token, or all that stands between two parentheses."""
        if self._next == "{":
            return [self._group()]
        parts: list[Part] = [self._take()]
        if parts == ["("]:
            while self._next != ")":
                parts += self._bracketed()
            parts.append(self._take())
        return parts

    def _group(self) -> Group:
        self._take("{")
        elements: list[Element] = []
        while not self._skip("}"):
            if self._next == "SELECT":
                elements.append(self.query())
            elif self._next == "VALUES":
                elements.append(self._values())
            elif self._next in ("{", "OPTIONAL", "MINUS", "GRAPH", "LATERAL", "FILTER", "BIND"):
                elements.append(self._clause())
            elif not self._skip("."):
                self._properties(self._node(elements), elements)
        return Group(elements)

    def _clause(self) -> Clause:
        clause = Clause("UNION" if self._next == "{" else self._next, self._bracketed())
        while (isinstance(clause.parts[-1], str) and clause.parts[-1] != ")") or self._next == "UNION":
            clause.parts += self._bracketed()
        return clause

    def _values(self) -> Values:
        self._take()
        variables = [token for token in map(str, self._bracketed()) if token not in "()"]
        self._take("{")
        rows = []
        while not self._skip("}"):
            row = (token for token in map(str, self._bracketed()) if token not in "()")
            rows.append(["UNDEF" if token.upper() == "UNDEF" else token for token in row])
        return Values(variables, rows)

    def _node(self, elements: list[Element]) -> str:
        if not self._skip("["):
            return " ".join(map(text_of, self._bracketed()))
        self._properties(node := next(self._blank_nodes), elements)
        self._take("]")
        return node

    def _properties(self, subject: str, elements: list[Element]) -> None:
        while self._next in ("A", "(", "^", "!") or self._next[:1] in ("?", "<") or ":" in self._next:
            link = self._path()
            while True:
                place = len(elements)
                elements.insert(place, Triple(subject, link, self._node(elements)))
                if not self._skip(","):
                    break
            if self._next != ";":
                return
            while self._skip(";"):
                pass

    def _path(self) -> str:
        parts = self._bracketed()
        while parts[-1] in ("^", "!", "/", "|") or self._next in ("/", "|", "*", "+", "?"):
            parts += self._bracketed()
        return " ".join(map(text_of, parts))
