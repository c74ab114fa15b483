"""XML, checked and rewritten so that a parser with no limits of its own can read it."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.parsers import expat

from wosr_kg.errors import LimitError
from wosr_kg.files import limits
from wosr_kg.files.streams import first_block, malformed, marked_encoding, text_blocks

_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*\sencoding\s*=\s*["']([\w.-]+)""")
_REFERENCE = re.compile(r"&(#?[^&;\s]+);")
_PREDEFINED = ("amp", "lt", "gt", "quot", "apos")
_ESCAPES = str.maketrans({mark: f"&#{ord(mark)};" for mark in '>"\n'})


class SafeXml:
    """A well-formed XML file within the limits. Its `root` is the namespace and name of its first element.

    Raises SourceError or LimitError for any other. External entities and DTDs are never read.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.root = ""
        self.root_attributes: list[str] = []
        self.prefixes: dict[str, str] = {}
        self._encoding = _encoding(path)
        self._entities: dict[str, str] = {}
        self._entity_text = self._depth = self._root_offset = self._root_line = 0
        self._parser = expat.ParserCreate("utf-8", "")
        self._check()

    def blocks(self) -> Iterator[bytes]:
        """The file as UTF-8, with a plain DOCTYPE of the entities as checked, and its lines in place."""
        entities = "".join(
            f'<!ENTITY {name} "{text.translate(_ESCAPES)}">' for name, text in self._entities.items()
        )
        yield (f"<!DOCTYPE root [{entities}]>" + "\n" * (self._root_line - 1)).encode()
        skip = self._root_offset
        for block in self._utf8():
            yield block[skip:]
            skip = max(skip - len(block), 0)

    def _utf8(self) -> Iterator[bytes]:
        return (text.encode() for _, text in text_blocks(self.path, self._encoding))

    def _check(self) -> None:
        parser = self._parser
        parser.ordered_attributes = True  # a list is cheaper than a dict
        parser.EntityDeclHandler = self._declare
        parser.StartNamespaceDeclHandler = self._note_prefix
        parser.StartElementHandler = self._open
        parser.EndElementHandler = self._close
        try:
            for block in self._utf8():
                parser.Parse(block)
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            reason = expat.ErrorString(error.code)
            if "amplification" in reason:
                raise LimitError(
                    f"{self.path}, line {error.lineno}: entities expand the file past the limit of 100 times"
                ) from error
            reason = "the file ends early" if reason == "no element found" else reason
            raise malformed(self.path, error.lineno, f"malformed XML: {reason}") from error

    def _declare(self, name: str, is_parameter: bool, text: str | None, *_: object) -> None:
        line = self._parser.CurrentLineNumber
        if text is None:
            raise malformed(self.path, line, f"the entity {name!r} is external, and is never read")
        if is_parameter:
            return
        if "<" in text:
            raise malformed(self.path, line, f"the entity {name!r} holds markup; only text is supported")
        if len(self._entities) >= limits.ENTITIES:  # expat recurses through a chain of them
            raise LimitError(
                f"{self.path}, line {line}: more than the limit of {limits.ENTITIES:,} XML entities"
            )
        room = limits.ENTITY_TEXT - self._entity_text
        for reference in _REFERENCE.findall(text):
            if not (reference in self._entities or reference in _PREDEFINED or reference.startswith("#")):
                raise malformed(self.path, line, f"the entity {reference!r} is used before it is declared")
            room -= len(self._entities.get(reference, ""))
        if len(text) > room:
            raise LimitError(
                f"{self.path}, line {line}: entities expand past the limit of {limits.ENTITY_TEXT:,} bytes"
            )
        self._entities[name] = _REFERENCE.sub(lambda found: self._entities.get(found[1], found[0]), text)
        self._entity_text += len(self._entities[name])

    def _note_prefix(self, prefix: str | None, namespace: str | None) -> None:
        if namespace:
            self.prefixes.setdefault(prefix or "", namespace)

    def _open(self, name: str, attributes: list[str]) -> None:
        if not self.root:
            self.root, self.root_attributes = name, attributes[::2]
            self._root_offset, self._root_line = self._parser.CurrentByteIndex, self._parser.CurrentLineNumber
        self._depth += 1
        if self._depth > limits.NESTING_DEPTH:
            raise limits.too_deep(self.path, self._parser.CurrentLineNumber)

    def _close(self, _: str) -> None:
        self._depth -= 1


def _encoding(path: Path) -> str:
    head = first_block(path)
    declared = _DECLARED_ENCODING.match(head)
    if declared is None:
        return marked_encoding(head)
    name = declared[1].decode()
    try:
        # A declaration that reads as ASCII is not in UTF-16, whatever it says.
        return name if "<".encode(name) == b"<" else "utf-8"
    except (LookupError, UnicodeError) as error:
        raise malformed(path, 1, f"unknown encoding {name!r}") from error
