"""The SPARQL group pattern of `where`, and how it is checked."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import pyoxigraph

from wosr_kg.errors import LimitError, UsageError
from wosr_kg.iris import is_iri
from wosr_kg.store import sparql
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.store.sparql import Query, Term

MAX_LENGTH, MAX_NESTING = 20_000, 40
_LOCAL = r"(?:[\w:%-]|\\[_~.!$&'()*+,;=/?#@%-])"
_TOKEN = re.compile(
    rf"""(?P<comment>\#[^\r\n]*)
    |(?P<string>"{{3}}(?:"{{0,2}}(?:[^"\\]|\\.))*"{{3}}|'{{3}}(?:'{{0,2}}(?:[^'\\]|\\.))*'{{3}}
        |"(?:[^"\\\r\n]|\\.)*"|'(?:[^'\\\r\n]|\\.)*')
    |(?P<iri><[A-Za-z][\w+.-]*:[^<>"{{}}|^`\\\s]*>)
    |(?P<kept>[?$]\w+|_:\w+|@[A-Za-z]+(?:-[A-Za-z0-9]+)*)
    |(?P<name>(?:[^\W\d_](?:[\w.-]*[\w-])?)?:(?:\.*{_LOCAL})*)
    |(?P<word>[^\W\d]\w*)
    |(?P<less><=?)
    |(?P<sign>.)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = {"t": "\t", "b": "\b", "n": "\n", "r": "\r", "f": "\f", '"': '"', "'": "'", "\\": "\\"}


class Pattern(NamedTuple):
    """A checked pattern. It is written anew from its tokens, so every store reads it as it was checked."""

    group: Term  # in braces, with whole IRIs, so that it needs no prefix

    @classmethod
    def of(cls, text: str, prefixes: Prefixes) -> "Pattern":
        """Raises `UsageError` unless it is one valid group pattern that binds ?resource, with no SERVICE."""
        if len(text) > MAX_LENGTH:
            raise LimitError(f"a --where pattern may be at most {MAX_LENGTH:,} characters long; use --among")
        tokens = list(_tokens(text, prefixes))
        _check_nesting(tokens)
        group = Term("{ " + "".join(tokens) + " }")
        try:
            solutions = pyoxigraph.Store().query(f"SELECT * WHERE {group} LIMIT 0")
        except (SyntaxError, ValueError, RuntimeError) as error:
            cause = re.sub(r"^error at \d+:\d+: |\s+", " ", str(error)).strip()[:120]
            raise UsageError(f"--where is not a valid SPARQL group pattern: {cause}") from error
        if pyoxigraph.Variable("resource") not in getattr(solutions, "variables", ()):
            raise UsageError("--where must bind ?resource, as in '?resource schema:price ?p FILTER(?p < 50)'")
        return cls(group)

    @property
    def query(self) -> Query:
        """Gives each matching resource once. Its other variables stay inside it."""
        return Query("", f"SELECT DISTINCT ?resource WHERE {{ {self.group} FILTER(isIRI(?resource)) }}")


def _tokens(text: str, prefixes: Prefixes) -> Iterator[str]:
    for found in _TOKEN.finditer(text):
        token = found[0]
        match found.lastgroup:
            case "comment":
                yield " "
            case "string":
                quotes = 3 if token[:3] in ('"""', "'''") else 1
                yield sparql.string(
                    re.sub(r"\\(u.{4}|U.{8}|.)", _unescaped, token[quotes:-quotes], flags=re.S)
                )
            case "name":
                yield sparql.iri(_expanded(token, prefixes))
            case "less":
                yield token + " "  # so that no parser takes it for the start of an IRI
            case "word" if "service" in token.lower():
                raise UsageError("--where may not hold SERVICE; run that part yourself, and use --among")
            case "sign" if token in "\"'\\":
                raise UsageError(f"--where is not a valid SPARQL group pattern: a stray {token}")
            case _:
                yield token


def _unescaped(found: re.Match[str]) -> str:
    code = found[1]
    try:
        return _ESCAPES[code] if len(code) == 1 else chr(int(code[1:], 16))
    except (KeyError, ValueError):
        raise UsageError(f"--where is not a valid SPARQL group pattern: \\{code} is no escape") from None


def _expanded(name: str, prefixes: Prefixes) -> str:
    plain = name.replace("\\", "")
    expanded = prefixes.surely(plain)
    if expanded is None or expanded == plain or not is_iri(expanded):
        prefix = name.partition(":")[0]
        raise UsageError(f"the prefix {prefix!r} in --where is unknown; give it with --prefix {prefix}=IRI")
    return expanded


def _check_nesting(tokens: list[str]) -> None:
    """A brace that closed the group early would make the rest a part of our own query."""
    depth = 0
    for token in tokens:
        depth += (token in "{([") - (token in "})]")
        if depth < 0:
            raise UsageError(f"--where is not a valid SPARQL group pattern: {token} closes nothing")
        if depth > MAX_NESTING:
            raise LimitError(f"a --where pattern may be nested at most {MAX_NESTING} deep")
