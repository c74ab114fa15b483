"""How a list of terms is judged against a gold list."""

from collections.abc import Iterable

from wosr_kg.terms.text import stem


def stems(terms: Iterable[str]) -> set[str]:
    """Candidates are merged by stem, so they are judged by stem too: "dogs" finds "dog"."""
    return set(map(stem, terms))


def f_measure(correct: int, found: int, gold: int) -> float:
    """2PR / (P + R), with P = correct / found and R = correct / gold (van Rijsbergen 1979)."""
    return 2 * correct / (found + gold) if correct else 0.0
