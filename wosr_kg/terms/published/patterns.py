"""Lexical patterns, and the candidates that they extract (the paper's step 3)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from wosr_kg.terms.relations import Evidence
from wosr_kg.terms.snippets.snippet_source import ANY, Phrase, SnippetSource, expression
from wosr_kg.terms.text import STOP_WORDS, Passage, spaced, stem, words

SNIPPETS_PER_QUERY = 100


@dataclass(frozen=True)
class Pattern:
    text: str  # words in lower case around X, the word asked about, and Y, the related term
    chi_square: float
    weight: float = 0.0

    def phrase(self, word: Phrase, slot: Phrase) -> Phrase:
        fillers = {"X": word, "Y": slot}
        return tuple(part for token in self.text.split() for part in fillers.get(token, (token,)))

    @property
    def ends_in_slot(self) -> bool:
        """If so, one query serves for candidates of one word and of two."""
        return self.text.startswith("Y") or self.text.endswith("Y")


@dataclass
class Candidate:
    counts: Counter[Pattern] = field(default_factory=Counter)
    spellings: Counter[str] = field(default_factory=Counter)
    examples: dict[Pattern, Passage] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The commonest spelling; of equals, the shortest."""
        return min(self.spellings, key=lambda spelling: (-self.spellings[spelling], len(spelling), spelling))

    def evidence(self) -> Evidence:
        patterns = sorted(self.counts, key=lambda pattern: (-pattern.weight, pattern.text))
        return Evidence(tuple(pattern.text for pattern in patterns), *self.examples[patterns[0]])


def query_count(patterns: Sequence[Pattern]) -> int:
    return sum(2 - pattern.ends_in_slot for pattern in patterns)


def extract(source: SnippetSource, word: str, patterns: Sequence[Pattern]) -> dict[str, Candidate]:
    """The candidates for `word`, by their Porter stems."""
    candidates: dict[str, Candidate] = {}
    own_stem = stem(word)
    for pattern in patterns:
        for spelling, passage in _fillers(source, words(word), pattern):
            if (key := stem(spelling)) != own_stem:
                candidate = candidates.get(key) or candidates.setdefault(key, Candidate())
                candidate.counts[pattern] += 1
                candidate.spellings[spelling] += 1
                candidate.examples.setdefault(pattern, passage)
    return candidates


def _fillers(source: SnippetSource, word: Phrase, pattern: Pattern) -> Iterator[tuple[str, Passage]]:
    snippets: list[Passage] = []
    for slot in ((ANY,), (ANY, ANY)):
        phrase = pattern.phrase(word, slot)
        if len(slot) == 1 or not pattern.ends_in_slot:
            snippets = source.search(phrase, SNIPPETS_PER_QUERY)
        for passage in snippets:
            for match in expression(phrase).finditer(spaced(passage.text)):
                if all(
                    len(part) > 1 and part.isalpha() and part not in STOP_WORDS for part in match.groups()
                ):
                    yield " ".join(match.groups()), passage
