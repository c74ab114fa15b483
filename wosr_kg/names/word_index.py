"""The words of a vocabulary's names: their stems, and where each occurs."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wosr_kg.iterables import grouped
from wosr_kg.names.function_words import Role, roles
from wosr_kg.names.lexicon import LABEL, LOCAL_NAME, Lexicon
from wosr_kg.names.words import ENGLISH, american, is_inflection, plurals, singulars, stem, words_of
from wosr_kg.scoring.arrays import Ids, Singles, offsets

MOST_WORDS = 16  # of a name; the rest of a longer one are not compared
_SMALL = (Role.FILLER, Role.AND)
_END = "\U0010ffff"

Sparse = Any  # a SciPy array in compressed rows


class WordIndex:
    """A row is one worded name. A concept's rows are together, its labels first.

    Words are numbered in sorted order. The number after the last word, and after the last stem, is padding.
    """

    def __init__(self, lexicon: Lexicon) -> None:
        entries = lexicon.worded()
        members, tiers = lexicon.name_member[entries], lexicon.name_tier[entries]
        concepts = lexicon.member_concept[members]
        labelled = np.isin(concepts, concepts[tiers <= LABEL])
        is_label = ((tiers <= LABEL) | ((tiers == LOCAL_NAME) & ~labelled)) & ~lexicon.member_retired[members]
        order = np.lexsort((tiers, ~is_label, concepts))
        texts = [" ".join(words_of(name)) for name in lexicon.names.take(entries[order].tolist())]
        for place in np.flatnonzero(lexicon.member_retired[members[order]]).tolist():
            texts[place] = texts[place].removeprefix("obsolete ")  # as OBO marks a deprecated label
        # Of a concept's names with the same words, the first stands for all.
        firsts: dict[tuple[int, str], int] = {}
        named = list(zip(concepts[order].tolist(), texts, strict=True))
        for place, key in enumerate(named):
            firsts.setdefault(key, place)
        kept = [place for (_, text), place in firsts.items() if text]
        self.texts = [texts[place] for place in kept]
        self.entry, self.concept, self.is_label = (
            each[order[kept]] for each in (entries, concepts, is_label)
        )
        self.first_row = offsets(np.bincount(self.concept, minlength=len(lexicon.iris)))
        tags = lexicon.languages(entries[order])
        self.language = [tags[place] or ENGLISH for place in kept]
        # A row also stands for the same name in other languages, as "Inflation" does in German and English.
        row_at = {place: row for row, place in enumerate(kept)}
        self.rows_by_tag = grouped(
            (tags[place], row_at[firsts[concept, text]])
            for place, (concept, text) in enumerate(named)
            if text and (tags[place] or place in row_at)
        )
        self.languages = [language for language, _ in Counter(self.language).most_common()] or [ENGLISH]

        worded = [text.split()[:MOST_WORDS] for text in self.texts]
        self.words = sorted(set(chain.from_iterable(worded)))
        self.word_number = {word: number for number, word in enumerate(self.words)}
        self.length = np.fromiter(map(len, worded), np.int32, len(worded))
        self.row_words = np.full((len(worded), MOST_WORDS), len(self.words), np.int32)
        self.row_words[np.arange(MOST_WORDS) < self.length[:, None]] = np.fromiter(
            map(self.word_number.__getitem__, chain.from_iterable(worded)), np.int32
        )
        self._stem_words()

    def _stem_words(self) -> None:
        """A word is stemmed in the language of most of the names that hold it."""
        place = {language: number for number, language in enumerate(self.languages)}
        rows, words = self.occurrences(self.row_words)
        spoken = np.fromiter(map(place.__getitem__, self.language), np.int64, len(self.language))
        uses = np.bincount(words * len(place) + spoken[rows], minlength=len(self.words) * len(place))
        languages = [self.languages[at] for at in uses.reshape(-1, len(place)).argmax(axis=1).tolist()]
        stems = [
            stem(self._singular(word) if language == ENGLISH else word, language)
            for word, language in zip(self.words, languages, strict=True)
        ]
        self.stems = sorted(set(stems))
        self.stem_number = {text: number for number, text in enumerate(self.stems)}
        self.word_stem = np.array([*map(self.stem_number.__getitem__, stems), len(self.stems)], np.int32)
        self.row_stems = self.word_stem[self.row_words]

    def _singular(self, word: str) -> str:
        """The stemmer knows no plural such as "feet" or "nevi"."""
        return next((one for one in singulars(word) if one in self.word_number), word)

    def occurrences(self, table: Ids) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The row and the value of each cell of `row_words` or `row_stems` that is not padding."""
        rows = np.repeat(np.arange(len(table)), self.length)
        return rows, table[np.arange(MOST_WORDS) < self.length[:, None]].astype(np.int64)

    def stems_of(self, word: str) -> list[int]:
        """The stems that a word may have here, the likeliest first."""
        return list(dict.fromkeys(self._stems_of(word)))

    def stem_of(self, word: str) -> int | None:
        number = self.word_number.get(word)
        return next(self._stems_of(word), None) if number is None else self.word_stem.item(number)

    def _stems_of(self, word: str) -> Iterator[int]:
        if word in self.word_number:
            yield self.word_stem.item(self.word_number[word])
        for language in self.languages:
            if (number := self.stem_number.get(stem(word, language))) is not None:
                yield number
        if ENGLISH in self.languages:
            respelt = singulars(american(word)) if "ae" in word or "oe" in word else ()
            for form in (*singulars(word), *respelt, *plurals(word)):
                if form in self.word_number:
                    yield self.word_stem.item(self.word_number[form])

    def inflections(self, words: Sequence[str]) -> list[int]:
        """The rows that are these words, in this order, but for their number or case."""
        if not 0 < len(words) <= MOST_WORDS:
            return []
        keys, rows = self._by_opening
        sought = np.array(self.stems_of(words[0]), np.int64) * (MOST_WORDS + 1) + len(words)
        spans = zip(keys.searchsorted(sought), keys.searchsorted(sought, "right"), strict=True)
        alike = np.concatenate([rows[:0], *(rows[start:end] for start, end in spans)])
        for place, word in enumerate(words[1:], 1):
            if len(alike):
                alike = alike[(self.row_stems[alike, place, None] == self.stems_of(word)).any(axis=1)]
        return [
            row
            for row in sorted(alike.tolist())
            if len(name := self.texts[row].split()) == len(words)
            and all(is_inflection(a, b, self.language[row]) for a, b in zip(words, name, strict=True))
        ]

    @cached_property
    def _by_opening(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The first stem and the length of each row as one number, in order; and the rows in that order."""
        keys = self.row_stems[:, 0].astype(np.int64) * (MOST_WORDS + 1) + self.length
        rows = np.argsort(keys)
        return keys[rows], rows

    def starting(self, prefix: str) -> range:
        """The words that start with it."""
        return range(bisect_left(self.words, prefix), bisect_left(self.words, prefix + _END))

    @cached_property
    def stem_weight(self) -> Singles:
        """The rarer among the concepts, the heavier. Padding weighs nothing."""
        rows, stems = self.occurrences(self.row_stems)
        pairs = np.unique(stems * len(self.first_row) + self.concept[rows])
        counts = np.bincount(pairs // len(self.first_row), minlength=len(self.stems))
        weights = np.append(rarity(counts, len(self.first_row)), np.float32(0))
        # However seldom names hold them, such words as "of" say little.
        small = {
            word for language in self.languages for word, role in roles(language).items() if role in _SMALL
        }
        weights[self.word_stem[[self.word_number[word] for word in small & self.word_number.keys()]]] = 0.1
        return weights

    @cached_property
    def row_weight(self) -> Singles:
        weights: Singles = self.stem_weight[self.row_stems].sum(axis=1)
        return weights

    @cached_property
    def stem_rows(self) -> Sparse:
        """A 1 for each stem and each row that holds it."""
        rows, stems = self.occurrences(self.row_stems)
        return incidence(stems, rows, (len(self.stems), len(self.texts)))


def rarity(counts: NDArray[np.integer], total: int) -> Singles:
    """Inverse document frequency, scaled to at most 1 so that vocabularies of any size are alike."""
    weights: Singles = (np.log((total + 10) / counts.clip(1)) / np.log(total + 10)).astype(np.float32)
    return weights


def incidence(rows: Iterable[int], columns: Iterable[int], shape: tuple[int, int]) -> Sparse:
    from scipy.sparse import csr_array

    places = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    matrix = csr_array((np.ones(len(places[0]), np.float32), places), shape)
    matrix.data[:] = 1
    return matrix


def weighted_sum(matrix: Sparse, rows: Ids, weights: Singles) -> Singles:
    """Of some rows of an incidence matrix. SciPy takes longer to check such a product than this to do it."""
    starts, ends = matrix.indptr[rows], matrix.indptr[rows + 1]
    columns = [matrix.indices[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    sums = np.zeros(matrix.shape[1], np.float32)
    if columns:
        np.add.at(sums, np.concatenate(columns), weights.repeat(ends - starts))
    return sums
