"""Names as TF-IDF vectors of their runs of three letters, which compounds and slips leave mostly intact."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from wosr_kg.names.word_index import WordIndex, incidence, rarity, weighted_sum
from wosr_kg.scoring.arrays import Singles


class Trigrams:
    def __init__(self, index: WordIndex) -> None:
        own = list(map(_trigrams_of, index.words))
        self._number = {gram: at for at, gram in enumerate(dict.fromkeys(chain.from_iterable(own)))}
        grams = np.fromiter(map(self._number.__getitem__, chain.from_iterable(own)), np.int64)
        owners = np.repeat(np.arange(len(own)), list(map(len, own)))
        rows, words = index.occurrences(index.row_words)
        in_words = incidence(grams, owners, (len(self._number), len(own)))
        self._in_rows = holds = in_words @ incidence(words, rows, (len(own), len(index.texts)))
        counts = np.diff(holds.indptr)
        self._weight = rarity(counts, len(index.texts))
        squares = np.bincount(holds.indices, np.repeat(self._weight**2, counts), len(index.texts))
        self.norms = np.sqrt(squares).astype(np.float32)

    def cosines(self, words: Sequence[str]) -> tuple[Singles, float]:
        """With every row of the word index; and the norm of these words' vector."""
        grams = {gram for word in words for gram in _trigrams_of(word)}
        known = np.array(sorted(self._number[gram] for gram in grams if gram in self._number), np.int32)
        weights = self._weight[known]
        norm = float(weights @ weights + len(grams) - len(known)) ** 0.5
        cosines = weighted_sum(self._in_rows, known, weights**2 / np.float32(norm))
        cosines /= self.norms
        return cosines, norm


def _trigrams_of(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[start : start + 3] for start in range(len(word))]
