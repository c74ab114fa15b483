"""Which of a vocabulary's words are spelt like a word, or are used in its place."""

from bisect import bisect_left

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, Prefix

from wosr_kg.names.word_index import Sparse, WordIndex

_LEAST_ROOT = 4  # letters that two words must share to be taken for relatives
_NEIGHBOURS = 20  # on each side of a word in the alphabet, among which its relatives are sought
_PAIRED_NAMES = 8  # each name of a concept is compared with this many of the next
_LEAST_STAND_IN = 0.1


class SimilarWords:
    """Each method gives stems by their numbers, with a likeness between 0 and 1."""

    def __init__(self, index: WordIndex) -> None:
        self._index = index
        # Stems count as spellings too, since a word that is still being typed is nearer to its stem.
        stems = index.stem_number | dict(zip(index.words, index.word_stem.tolist(), strict=False))
        self._spellings, self._stems = np.array(list(stems), object), list(stems.values())
        self._letters = np.fromiter(map(_letter_bits, stems), np.uint32, len(stems))
        self._lengths = np.fromiter(map(len, stems), np.int32, len(stems))
        self._stand_ins = _stand_ins(index)

    def misspelt_as(self, word: str) -> dict[int, float]:
        """Those that a slip or two of the fingers would turn into `word`."""
        if len(word) < 3 or not word.isalpha():
            return {}
        edits = 1 if len(word) < 6 else 2
        near = np.flatnonzero(np.bitwise_count(self._letters ^ np.uint32(_letter_bits(word))) <= edits + 1)
        near = near[np.abs(self._lengths[near] - len(word)) <= edits]
        spellings = self._spellings[near].tolist()
        found = process.extract(word, spellings, scorer=OSA.distance, score_cutoff=edits, limit=20)
        return {
            self._stems[near[place]]: max(0.95 - 1.3 * distance / max(len(word), len(text)), 0.3)
            for text, distance, place in reversed(found)
        }

    def relatives(self, word: str) -> dict[int, float]:
        """Those of words that start as `word` does, or that it ends with, as a compound would."""
        index = self._index
        if len(word) < _LEAST_ROOT:
            return {}
        span, place = index.starting(word[:_LEAST_ROOT]), bisect_left(index.words, word)
        shared = {
            number: Prefix.similarity(word, index.words[number])
            for number in range(max(span.start, place - _NEIGHBOURS), min(span.stop, place + _NEIGHBOURS))
        }
        parts = (part for size in range(_LEAST_ROOT, len(word)) for part in (word[:size], word[-size:]))
        shared |= {index.word_number[part]: len(part) for part in parts if part in index.word_number}
        found: dict[int, float] = {}
        for number, letters in shared.items():
            likeness = 0.8 * (2 * letters / (len(word) + len(index.words[number]))) ** 1.5
            if likeness > found.get(stem := index.word_stem.item(number), 0.2):
                found[stem] = likeness
        return found

    def stand_ins(self, stem: int) -> dict[int, float]:
        """Those that the vocabulary's synonyms use in its place, as "renal" for "kidney"."""
        matrix = self._stand_ins
        span = slice(*matrix.indptr[stem : stem + 2])
        return dict(zip(matrix.indices[span].tolist(), matrix.data[span].tolist(), strict=True))


def _stand_ins(index: WordIndex) -> Sparse:
    """Learned from what is left of two names of one concept once their common words are taken away."""
    rows = np.arange(len(index.texts))
    pairs = np.hstack([np.array([rows[:-gap], rows[gap:]]) for gap in range(1, _PAIRED_NAMES + 1)])
    first, second = pairs[:, index.concept[pairs[0]] == index.concept[pairs[1]]]
    holds = index.stem_rows.T.tocsr()
    common = holds[first].multiply(holds[second])
    one, other = holds[first] - common, holds[second] - common
    # A concept with many names should not decide alone, and a long remainder says little of each word.
    sizes = np.diff(index.first_row)[index.concept[first]]
    weight = 1 / (np.sqrt(sizes - 1) * np.maximum(one.sum(axis=1) * other.sum(axis=1), 1))
    counts = one.T @ other.multiply(weight[:, None])
    counts = (counts + counts.T).tocoo()
    totals = counts.sum(axis=1) + 1
    likeness = np.sqrt(counts.data / np.sqrt(totals[counts.row] * totals[counts.col]))
    counts.data = np.where(likeness < _LEAST_STAND_IN, 0, likeness).astype(np.float32)
    counts.eliminate_zeros()
    return counts.tocsr()


def _letter_bits(word: str) -> int:
    """A bit for each letter. An edit changes few of them, so most words can be ruled out at once."""
    return sum({1 << (ord(letter) & 31) for letter in word})
