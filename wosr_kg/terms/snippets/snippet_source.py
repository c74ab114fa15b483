"""What every snippet source offers. One contract suite holds all three to it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol, runtime_checkable

from wosr_kg.terms.text import Passage, spaced

ANY = "*"  # exactly one word

# Words as `text.words` gives them, and ANY. At least one is a word.
Phrase = tuple[str, ...]


class SnippetSource(Protocol):
    @property
    def name(self) -> str:
        """The source as messages name it, without credentials."""

    def search(self, phrase: Phrase, limit: int) -> list[Passage]:
        """Up to `limit` passages that hold the phrase, ignoring punctuation and letter case."""

    def expect(self, searches: int, limit: int) -> None:
        """Told the most searches that a job can make, before it starts. Raises LimitError if over budget."""


@runtime_checkable
class CountingSource(SnippetSource, Protocol):
    def count(self, phrases: Sequence[Phrase]) -> int:
        """The number of passages that hold all the phrases, which have no ANY; with none, of all passages."""


def placed_words(phrase: Phrase) -> list[tuple[int, str]]:
    """The words, each with its distance from the first. Engines cannot ask for ANY at either end."""
    placed = [(place, word) for place, word in enumerate(phrase) if word != ANY]
    return [(place - placed[0][0], word) for place, word in placed]


@lru_cache(maxsize=256)
def expression(phrase: Phrase) -> re.Pattern[str]:
    """Finds the phrase in `spaced` text, with a group for each ANY. Matches may overlap."""
    parts = ("([^ ]+)" if word == ANY else re.escape(word) for word in phrase)
    return re.compile(f" (?={' '.join(parts)} )")


def holding(phrase: Phrase, passages: Sequence[Passage]) -> list[Passage]:
    """Those of an engine's passages that really hold the phrase."""
    return [passage for passage in passages if expression(phrase).search(spaced(passage.text))]
