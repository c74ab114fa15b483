"""Checks for the nesting that would overflow the stack of a parser written in Rust."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wosr_kg.errors import LimitError
from wosr_kg.files import limits

_STRING = rb'"(?:[^"\\]++|\\.)*+"?'
_FUNCTIONAL_TOKEN = re.compile(_STRING + rb"|<[^>]*+|#[^\r\n]*+|(\()|(\))", re.DOTALL)
# Turtle's brackets and lists are parsed without recursion. Only its triple terms nest.
_TURTLE_TOKEN = re.compile(
    b"|".join(
        [
            rb"(<<\()|(\)>>)|<<|<[^>]*+|#[^\r\n]*+|\\.",
            *(rb'"""(?:[^"\\]++|\\.|"(?!""))*+(?:""")?'.replace(b'"', mark) for mark in (b'"', b"'")),
            *(_STRING.replace(b'"', mark) for mark in (b'"', b"'")),
        ]
    ),
    re.DOTALL,
)


def check_json_ld(path: Path, value: Any) -> None:
    pending = [(value, 1)]
    while pending:
        value, depth = pending.pop()
        if depth > limits.NESTING_DEPTH:
            raise limits.too_deep(path)
        if isinstance(value, dict) and _chained_terms(value.get("@context")) > limits.NESTING_DEPTH:
            raise LimitError(
                f"{path}: its @context chains more terms than the limit of {limits.NESTING_DEPTH}"
            )
        parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        pending += [(part, depth + 1) for part in parts if isinstance(part, dict | list)]


def check_functional(path: Path, content: bytes) -> None:
    _check_brackets(path, content, _FUNCTIONAL_TOKEN)


def check_turtle(path: Path, content: bytes) -> None:
    _check_brackets(path, content, _TURTLE_TOKEN)


def _chained_terms(context: Any) -> int:
    """A bound on the longest chain of terms that are each defined by the next, scoped contexts included."""
    longest = 0
    pending = [(context, 0)]
    while pending:
        context, above = pending.pop()
        if isinstance(context, list):
            pending += [(part, above) for part in context]
        elif isinstance(context, dict):
            uses = {
                term: (context.keys() & _names(term, meaning)) - {term} for term, meaning in context.items()
            }
            links = above + sum(bool(uses[term]) for term in set().union(*uses.values()))
            longest = max(longest, links)
            pending += [(it.get("@context"), links) for it in context.values() if isinstance(it, dict)]
    return longest


def _names(term: str, meaning: Any) -> Iterator[str]:
    for text in (term, *(meaning.values() if isinstance(meaning, dict) else [meaning])):
        if isinstance(text, str):
            yield from (text, text.partition(":")[0])


def _check_brackets(path: Path, content: bytes, tokens: re.Pattern[bytes]) -> None:
    """The first group of `tokens` opens a level, and the second closes one."""
    depth = 0
    for token in tokens.finditer(content):
        if token.lastindex:
            depth = depth + 1 if token.lastindex == 1 else max(depth - 1, 0)
            if depth > limits.NESTING_DEPTH:
                raise limits.too_deep(path, content.count(b"\n", 0, token.start()) + 1)
