"""The table of proposals: written for a person to review, and read back with their verdicts."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from wosr_kg.api.reading import malformed, parse_number, read_rows
from wosr_kg.disk import replacing
from wosr_kg.errors import OutputError, SourceError, choose
from wosr_kg.output.tables import Cell, delimited, inert
from wosr_kg.terms.relations import ACTIONS, Proposal
from wosr_kg.terms.text import words

COLUMNS = ("accept", "term", "action", "concept_label", "score", "snippet", "patterns", "source", "concept")
_SEPARATORS = {".tsv": "\t", ".csv": ","}
_YES = ("yes", "y", "x", "true", "1", "accept", "✓")
_NO = ("", "no", "n", "false", "0", "reject", "?")


@dataclass(frozen=True)
class Accepted:
    line: int
    term: str
    action: str
    concept: str  # by any of its names, or by the term of another accepted row
    score: float | None
    snippet: str
    source: str


def proposals_as_text(proposals: Iterable[Proposal], separator: str = "\t") -> str:
    rows: list[list[Cell]] = [list(COLUMNS)]
    for it in proposals:
        evidence = (it.evidence.snippet, " | ".join(it.evidence.patterns), it.evidence.source)
        rows.append(["", it.term, it.action, it.concept_label, round(it.score, 4), *evidence, it.concept])
    return delimited(rows, separator)


def check_output(path: Path) -> str:
    """The separator for a table at `path`. Refuses to replace one that someone has begun to review."""
    separator = choose("file ending", path.suffix.lower(), _SEPARATORS)
    with suppress(SourceError):
        if path.is_file() and any(row["accept"] for _, row in read_rows(path, ("term", "accept"))):
            raise OutputError(f"{path} holds a review, which would be lost; write to another file")
    return separator


def write_proposals(proposals: Iterable[Proposal], path: str | PathLike[str]) -> None:
    """Write proposals as a .tsv or .csv table with an empty `accept` column. No cell can run as a formula.

    Raises:
        UsageError: The name has another ending.
        OutputError: The file cannot be written, or holds a review that would be lost.
    """
    separator = check_output(Path(path))
    with replacing(Path(path)) as file:
        # Without the byte order mark, Excel takes a CSV file for the local code page.
        file.write(
            proposals_as_text(proposals, separator).encode("utf-8-sig" if separator == "," else "utf-8")
        )


def read_accepted(path: Path) -> list[Accepted]:
    """Raises SourceError for an unclear verdict or row, or if no row is accepted."""
    accepted = []
    for line, cells in read_rows(
        path, ("term", "accept", "action", "concept"), ("score", "snippet", "source")
    ):
        verdict = cells["accept"].lower()
        if verdict in _YES:
            accepted.append(_accepted(path, line, {name: _as_typed(cell) for name, cell in cells.items()}))
        elif verdict not in _NO:
            raise malformed(path, line, f"{cells['accept']!r} in the accept column is neither yes nor no")
    if not accepted:
        raise SourceError(f"{path} has no accepted row; write yes in the accept column of those to apply")
    return accepted


def _accepted(path: Path, line: int, cells: dict[str, str]) -> Accepted:
    if cells["action"].lower() not in ACTIONS:
        raise malformed(path, line, f"the action {cells['action']!r} is neither {' nor '.join(ACTIONS)}")
    if not words(cells["term"]) or not cells["concept"]:
        raise malformed(path, line, "an accepted row needs both a term and a concept")
    try:
        score = parse_number(cells["score"]) if cells.get("score") else None
    except ValueError as error:
        raise malformed(path, line, f"the score {error}") from error
    term, snippet, source = " ".join(cells["term"].split()), cells.get("snippet", ""), cells.get("source", "")
    return Accepted(line, term, cells["action"].lower(), cells["concept"], score, snippet, source)


def _as_typed(cell: str) -> str:
    """Without the quote that kept it from being a formula."""
    return cell[1:] if cell and inert(cell[1:]) == cell else cell
