"""Type-ahead: the names whose words start with the words that were typed."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile

import numpy as np

from wosr_kg.names.lexicon import CODE, LOCAL_NAME, Lexicon
from wosr_kg.names.word_index import WordIndex
from wosr_kg.names.words import words_of
from wosr_kg.scoring.arrays import offsets

_MOST_WORDS = 8
_SORTED_AT_FIRST = 64


class Completion:
    def __init__(self, lexicon: Lexicon, index: WordIndex) -> None:
        self._lexicon, self._index = lexicon, index
        rows, words = index.occurrences(index.row_words)
        # Words are sorted, so the rows of all the words with one prefix are one slice.
        self._rows = rows[np.argsort(words, kind="stable")].astype(np.int32)
        self._starts = offsets(np.bincount(words, minlength=len(index.words)))
        self._letters = np.fromiter(map(len, index.texts), np.int64, len(index.texts)).clip(max=255)

    def entries(self, text: str) -> Iterator[int]:
        """Entries of the lexicon, the best first: names, then codes."""
        if words := words_of(text)[:_MOST_WORDS]:
            yield from self._names(words)
            if any(letter.isdigit() for letter in text):
                yield from self._codes(" ".join(words))

    def _names(self, words: Sequence[str]) -> Iterator[int]:
        """Labels come before synonyms, whole words before longer ones, and the start before the middle."""
        index = self._index
        spans = [index.starting(word) for word in words]
        postings = [self._rows[self._starts[span.start] : self._starts[span.stop]] for span in spans]
        rows, *others = sorted(postings, key=len)
        for other in others:
            holds = np.zeros(len(index.texts), np.bool_)
            holds[other] = True
            rows = rows[holds[rows]]
        first = index.row_words[rows, 0]
        demotions = 2 * ~index.is_label[rows] + ((first < spans[0].start) | (first >= spans[0].stop))
        if len(words[-1]) > 2 and (stems := index.stems_of(words[-1])):
            demotions += 2 * ~(index.row_stems[rows] == stems[0]).any(axis=1)
        keys = (demotions << 40) | (self._letters[rows] << 32) | rows
        enough = _SORTED_AT_FIRST
        while len(keys):  # only as many are sorted as the caller turns out to need
            if len(keys) > enough:
                keys = np.partition(keys, enough)
            yield from index.entry[np.sort(keys[:enough]) & 0xFFFFFFFF].tolist()
            keys, enough = keys[enough:], 4 * enough

    def _codes(self, typed: str) -> Iterator[int]:
        codes = self._sorted_codes
        later = (codes[place] for place in range(bisect_left(codes, (typed,)), len(codes)))
        return (entry for _, entry in takewhile(lambda code: code[0].startswith(typed), later))

    @cached_property
    def _sorted_codes(self) -> list[tuple[str, int]]:
        """Each notation and local name with a digit, whole and without its prefix: "hp 0001", "0001"."""
        lexicon, codes = self._lexicon, []
        is_live = lexicon.member_concept[lexicon.name_member] >= 0
        entries = np.flatnonzero(np.isin(lexicon.name_tier, (LOCAL_NAME, CODE)) & is_live).tolist()
        for entry, name in zip(entries, lexicon.names.take(entries), strict=True):
            words = words_of(name)
            codes.append((" ".join(words), entry))
            if len(words) == 2 and words[0].isalpha():
                codes.append((words[1], entry))
        return sorted(codes)
