"""Example pairs: reading them from a table, and judging a list of terms by them."""

from collections.abc import Iterable
from pathlib import Path

from wosr_kg.api.reading import malformed, read_rows
from wosr_kg.errors import SourceError
from wosr_kg.terms.relations import RELATIONS, Pairs
from wosr_kg.terms.text import normal, stem, words


def read_pairs(path: str | Path) -> Pairs:
    """Read example pairs from a table with the columns `term`, `relation` and `related`.

    Returns:
        By relation and then by term, the related terms.

    Raises:
        SourceError: The table is missing, malformed or empty.
    """
    pairs: Pairs = {}
    path = Path(path)
    for line, row in read_rows(path, ("term", "relation", "related")):
        relation = row["relation"].lower()
        if relation not in RELATIONS:
            raise malformed(path, line, f"the relation {row['relation']!r} is none of {', '.join(RELATIONS)}")
        for column in ("term", "related"):
            if not words(row[column]):
                raise malformed(path, line, f"the {column!r} cell holds no word")
        add_pair(pairs, row["term"], relation, row["related"])
    if not pairs:
        raise SourceError(f"{path} holds no pairs")
    return pairs


def add_pair(pairs: Pairs, term: str, relation: str, related: str) -> None:
    term, related = normal(term), normal(related)
    if term != related:
        pairs.setdefault(relation, {}).setdefault(term, set()).add(related)


def stems(terms: Iterable[str]) -> set[str]:
    """Candidates are merged by stem, so they are judged by stem too: "dogs" finds "dog"."""
    return set(map(stem, terms))


def f_measure(correct: int, found: int, gold: int) -> float:
    """2PR / (P + R), with P = correct / found and R = correct / gold (van Rijsbergen 1979)."""
    return 2 * correct / (found + gold) if correct else 0.0
