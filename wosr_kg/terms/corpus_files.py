"""Read a corpus from JSON Lines, text files, folders and the literals of a graph."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from wosr_kg.api.clients import refuse_mistyped_url
from wosr_kg.api.graph import Graph
from wosr_kg.api.index import Index
from wosr_kg.api.literals import literals
from wosr_kg.api.reading import malformed, open_text, plain_name
from wosr_kg.errors import SourceError
from wosr_kg.terms.text import Passage, as_words, passages

_JSON_LINES = (".jsonl", ".ndjson", ".json")
_IN_FOLDERS = (".jsonl", ".ndjson", ".txt", ".text", ".md", ".rst")
_NOT_PLAIN_TEXT = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".epub", ".zip", ".tar", ".tgz", ".xlsx")


def corpus_files(names: Iterable[str | Path]) -> tuple[list[Path], list[Path]]:
    """The files to read, once each, and the files in folders that are passed over."""
    chosen: dict[Path, Path] = {}
    skipped = []
    for name in names:
        refuse_mistyped_url(name)
        if not (path := Path(name)).exists():
            raise SourceError(f"{path} does not exist")
        if not path.is_dir():
            if _suffix(path) in _NOT_PLAIN_TEXT:
                raise SourceError(f"{path} is not plain text; unpack it or export its text first")
            chosen.setdefault(path.resolve(), path)
            continue
        for file in sorted(path.rglob("*")):
            if not file.is_file() or any(part.startswith(".") for part in file.relative_to(path).parts):
                continue
            if _suffix(file) in _IN_FOLDERS:
                chosen.setdefault(file.resolve(), file)
            else:
                skipped.append(file)
    return list(chosen.values()), skipped


def read_passages(path: Path) -> Iterator[Passage]:
    """The passages of one file, which may be compressed. Raises SourceError or LimitError."""
    with open_text(path) as file:
        lines = enumerate(file, 1)
        yield from (_json_lines if _suffix(path) in _JSON_LINES else _plain_text)(path, lines)


def literal_passages(graph: Graph | Index) -> Iterator[Passage]:
    """A definition seldom repeats the name of what it defines, so that goes in front, as in a dictionary."""
    for text, subject, defines in literals(graph):
        yield from passages(f"{as_words(defines)}: {text}" if defines else text, subject)


def _suffix(path: Path) -> str:
    return plain_name(path).suffix.lower()


def _json_lines(path: Path, lines: Iterable[tuple[int, str]]) -> Iterator[Passage]:
    for number, line in lines:
        if not line.strip():
            continue
        try:
            document = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise malformed(path, number, f"not JSON Lines, which has one object a line ({error})") from error
        if not isinstance(document, dict) or not isinstance(document.get("text"), str):
            raise malformed(path, number, 'expected an object with a "text" string')
        source = str(document.get("url") or f"{path.name}:{number}")
        for paragraph in document["text"].splitlines():
            yield from passages(paragraph, source)


def _plain_text(path: Path, lines: Iterable[tuple[int, str]]) -> Iterator[Passage]:
    for is_blank, block in groupby(lines, key=lambda line: not line[1].strip()):
        if is_blank:
            continue
        start, paragraph = 0, [""]
        for number, line in block:
            # Wrapped lines are joined. A capital starts afresh unless a long line stopped in mid-sentence.
            previous, line = paragraph[-1], line.strip()
            is_wrapped = len(previous) > 50 and not previous.endswith((".", "!", "?"))
            if not start or not (is_wrapped or (line[0].islower() and not previous.endswith("."))):
                yield from passages(" ".join(paragraph), f"{path}:{start}")
                start, paragraph = number, []
            paragraph.append(line.lstrip("#*->• "))
        yield from passages(" ".join(paragraph), f"{path}:{start}")
