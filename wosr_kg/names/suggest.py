"""Type-ahead: the concepts with a name whose words start with the words that were typed."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from wosr_kg.names.lexicon import BUILT_IN, LOCAL_NAME, Lexicon, fold
from wosr_kg.scoring.arrays import Ids, Offsets, offsets
from wosr_kg.store.prefixes import Prefixes

_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_MOST_WORDS = 8
_MOST_MISSPELT = 2
_END = "\U0010ffff"


def words_of(text: str) -> list[str]:
    plain = fold(text)
    if not plain.isascii():
        plain = _ACCENT.sub("", unicodedata.normalize("NFD", plain))
    return _WORD.findall(plain)


class Suggestion(NamedTuple):
    concept: int
    name: str  # the label or synonym that was found


class Words(NamedTuple):
    """An inverted index of a lexicon's names. Words are sorted, so those of one prefix are one slice."""

    words: list[str]
    starts: Offsets
    postings: Ids  # a place in `entries`, plus their number for each demotion; so the least is the best
    entries: Ids  # of the lexicon, the shortest name first

    @classmethod
    def of(cls, lexicon: Lexicon) -> "Words":
        names, labels = list(lexicon.names), list(lexicon.labels)
        concepts = lexicon.member_concept[lexicon.name_member]
        order = np.lexsort((concepts, lexicon.name_tier, np.diff(lexicon.names.starts))).astype(np.int32)
        entries = order[(concepts[order] >= 0) & (lexicon.name_tier[order] != BUILT_IN)]
        retired = lexicon.member_retired[lexicon.name_member]
        found: dict[str, list[int]] = {}
        for place, entry in enumerate(entries.tolist()):
            is_code = lexicon.name_tier[entry] == LOCAL_NAME and names[entry] != labels[concepts[entry]]
            demotions = 2 if is_code or retired[entry] else 0
            for position, word in enumerate(dict.fromkeys(words_of(names[entry]))):
                found.setdefault(word, []).append(place + len(entries) * (demotions + (position > 0)))
        words = sorted(found)
        postings = np.array([posting for word in words for posting in found[word]], np.int32)
        return cls(
            words, offsets(np.array([len(found[word]) for word in words], np.int64)), postings, entries
        )


class Suggester:
    def __init__(self, lexicon: Lexicon, prefixes: Prefixes, words: Words | None = None) -> None:
        self._lexicon, self._prefixes = lexicon, prefixes
        self._words = words or Words.of(lexicon)

    def suggest(self, text: str, limit: int = 10) -> list[Suggestion]:
        """What `text` names; then names that start with it; then names that hold its words, shortest first.

        A word that starts no word of any name is taken for a misspelling.
        """
        found = dict.fromkeys(self.named(text)[:limit], text)
        for entry in self._best_first(self._candidates(words_of(text)[:_MOST_WORDS]), 4 * limit):
            concept = self._lexicon.member_concept.data[self._lexicon.name_member.data[entry]]
            if concept not in found:
                if len(found) == limit:
                    break
                found[concept] = self._lexicon.names[entry]
        return [Suggestion(*pair) for pair in found.items()]

    def named(self, text: str) -> list[int]:
        """The concepts that a search would take `text` for."""
        members = self._lexicon.matches(text, self._prefixes)
        concepts = (self._lexicon.member_concept.data[member] for member in members)
        return [concept for concept in concepts if concept >= 0]

    def _candidates(self, typed: list[str]) -> Ids:
        postings = list(map(self._starting, typed))
        misspelt = [place for place, found in enumerate(postings) if not len(found)]
        if not typed or len(misspelt) > _MOST_MISSPELT:
            return self._words.postings[:0]
        for place in misspelt:
            postings[place] = self._resembling(typed[place])
        candidates, count = postings[0], len(self._words.entries)
        for others in postings[1:]:
            holds = np.zeros(count, np.bool_)
            holds[others % count] = True
            candidates = candidates[holds[candidates % count]]
        return candidates

    def _best_first(self, postings: Ids, enough: int) -> Iterator[int]:
        """Only as many are sorted as the caller turns out to need."""
        entries = self._words.entries
        while len(postings):
            if len(postings) > enough:
                postings = np.partition(postings, enough)
            yield from entries[np.sort(postings[:enough]) % len(entries)].tolist()
            postings, enough = postings[enough:], enough * 4

    def _span(self, prefix: str) -> tuple[int, int]:
        return bisect_left(self._words.words, prefix), bisect_left(self._words.words, prefix + _END)

    def _postings(self, first: int, end: int) -> Ids:
        return self._words.postings[self._words.starts[first] : self._words.starts[end]]

    def _starting(self, prefix: str) -> Ids:
        return self._postings(*self._span(prefix))

    def _resembling(self, word: str) -> Ids:
        """The nearest words with the same first letter, which people seldom get wrong."""
        first, end = self._span(word[0])
        edits = 0 if len(word) < 4 else 1 if len(word) < 7 else 2
        near = process.extract(word, self._words.words[first:end], scorer=OSA.distance, score_cutoff=edits)
        places = [first + place for _, distance, place in near if distance == near[0][1]]
        return np.concatenate([self._postings(0, 0), *(self._postings(at, at + 1) for at in places)])
