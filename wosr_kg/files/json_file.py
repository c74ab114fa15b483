"""JSON and JSON Lines, with checked access to fields and faults placed at their line."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from wosr_kg.errors import SourceError
from wosr_kg.files import limits
from wosr_kg.files.streams import malformed, unicode_text

T = TypeVar("T")
JsonObject = dict[str, Any]

_SPACE = re.compile(r"\s*")
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]++|\\.)*+"|(\{)')
_LONE_SURROGATE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f])", re.IGNORECASE)
_KINDS = {str: "a text", bool: "true or false", dict: "an object", list: "a list"}


class JsonFile:
    """`values` holds the file's one value, or that of each line. Raises SourceError or LimitError."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.values: list[Any] = []
        self._text = text = unicode_text(path)
        decoder, end = json.JSONDecoder(parse_int=float), 0
        try:
            while (space := _SPACE.match(text, end)) and space.end() < len(text):
                value, end = decoder.raw_decode(text, space.end())
                self.values.append(value)
        except json.JSONDecodeError as error:
            raise malformed(path, error.lineno, f"malformed JSON: {error.msg}") from error
        except RecursionError as error:
            raise limits.too_deep(path) from error
        if "\\ud" in text or "\\uD" in text:
            for found in _LONE_SURROGATE.finditer(text):
                if found[1]:
                    raise malformed(path, self._line_at(found.start()), "malformed JSON: half a character")

    @property
    def records(self) -> list[Any]:
        """The values, with a list at the top taken as its items."""
        return [item for value in self.values for item in (value if isinstance(value, list) else [value])]

    def field(self, owner: JsonObject, key: str, kind: type[T]) -> T:
        """A field of the given kind, or that kind's empty value if it is absent or null."""
        value = owner.get(key)
        if value is None:
            return kind()
        if not isinstance(value, kind):
            raise self.fault(owner, f'"{key}" must be {_KINDS[kind]}')
        return value

    def text(self, owner: JsonObject, key: str) -> str:
        """A text that must be there."""
        if not (value := self.field(owner, key, str).strip()):
            raise self.fault(owner, f'"{key}" is missing')
        return value

    def items(self, owner: JsonObject, key: str, kind: type[T]) -> list[T]:
        """A list's items, without nulls. One item may stand for a list of one."""
        value = owner.get(key)
        items = [item for item in (value if isinstance(value, list) else [value]) if item is not None]
        if not all(isinstance(item, kind) for item in items):
            raise self.fault(owner, f'each item of "{key}" must be {_KINDS[kind]}')
        return items

    def fault(self, owner: JsonObject, reason: str) -> SourceError:
        """An error at the line where `owner` opens: the nth object of the tree is the nth "{" of the text."""
        place = next((n for n, found in enumerate(self._objects()) if found is owner), None)
        braces = (found.start() for found in _STRING_OR_BRACE.finditer(self._text) if found[1])
        line = None if place is None else self._line_at(next(islice(braces, place, None)))
        return malformed(self.path, line, reason)

    def _objects(self) -> Iterator[JsonObject]:
        pending: list[Any] = [self.values]
        while pending:
            value = pending.pop()
            if isinstance(value, dict):
                yield value
                pending += reversed(value.values())
            elif isinstance(value, list):
                pending += reversed(value)

    def _line_at(self, offset: int) -> int:
        return self._text.count("\n", 0, offset) + 1
