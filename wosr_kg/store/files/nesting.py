"""Checks for the nesting that would overflow the stack of pyoxigraph's parsers."""

import re
from pathlib import Path

from wosr_kg.store.files import limits

_STRING = rb'"(?:[^"\\]++|\\.)*+"?'
_JSON_TOKEN = re.compile(_STRING + rb"|([\[{])|([\]}])", re.DOTALL)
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


def check_json(path: Path, content: bytes) -> None:
    _check_brackets(path, content, _JSON_TOKEN)


def check_turtle(path: Path, content: bytes) -> None:
    _check_brackets(path, content, _TURTLE_TOKEN)


def _check_brackets(path: Path, content: bytes, tokens: re.Pattern[bytes]) -> None:
    """The first group of `tokens` opens a level, and the second closes one."""
    depth = 0
    for token in tokens.finditer(content):
        if token.lastindex:
            depth = depth + 1 if token.lastindex == 1 else max(depth - 1, 0)
            if depth > limits.NESTING_DEPTH:
                raise limits.too_deep(path, content.count(b"\n", 0, token.start()) + 1)
