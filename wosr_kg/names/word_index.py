"""The words of a vocabulary's names: where each occurs, and which others are spelt or used like it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA, Prefix

from wosr_kg.names.lexicon import LABEL, LOCAL_NAME, Lexicon
from wosr_kg.names.words import ENGLISH, american, is_inflection, plurals, singulars, stem, words_of
from wosr_kg.scoring.arrays import Ids, Singles, offsets

MOST_WORDS = 16  # of a name; the rest of a longer one are not compared
_END = "\U0010ffff"
_LEAST_ROOT = 4  # letters that two words must share to be taken for relatives
_MOST_RELATIVES = 40
_PAIRED_NAMES = 8  # each name of a concept is compared with this many of the next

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
        firsts = dict(
            zip(
                zip(concepts[order].tolist()[::-1], texts[::-1], strict=True),
                range(len(texts))[::-1],
                strict=True,
            )
        )
        kept = sorted(place for (_, text), place in firsts.items() if text)
        self.texts = [texts[place] for place in kept]
        self.entry, self.concept, self.is_label = (
            each[order[kept]] for each in (entries, concepts, is_label)
        )
        self.first_row = offsets(np.bincount(self.concept, minlength=len(lexicon.iris)))
        self.tag = lexicon.languages(self.entry)
        self.language = [tag or ENGLISH for tag in self.tag]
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
        return next(self._stems_of(word), None)

    def _stems_of(self, word: str) -> Iterator[int]:
        if word in self.word_number:
            yield self.word_stem.item(self.word_number[word])
        for language in self.languages:
            if (number := self.stem_number.get(stem(word, language))) is not None:
                yield number
        for form in (
            singulars(word) + singulars(american(word)) + plurals(word) if ENGLISH in self.languages else ()
        ):
            if form in self.word_number:
                yield self.word_stem.item(self.word_number[form])

    def inflections(self, words: Sequence[str]) -> list[int]:
        """The rows that are these words, in this order, but for their number or case."""
        if not 0 < len(words) <= MOST_WORDS:
            return []
        rows = np.flatnonzero(self.length == len(words))
        for place, word in enumerate(words):
            fits = np.zeros(len(self.stems) + 1, np.bool_)
            fits[self.stems_of(word)] = True
            rows = rows[fits[self.row_stems[rows, place]]]
            if not len(rows):
                return []
        return [
            row
            for row in rows.tolist()
            if len(own := self.texts[row].split()) == len(words)
            and all(is_inflection(a, b, self.language[row]) for a, b in zip(words, own, strict=True))
        ]

    def starting(self, prefix: str) -> range:
        """The words that start with it."""
        return range(bisect_left(self.words, prefix), bisect_left(self.words, prefix + _END))

    def misspelt_as(self, word: str) -> dict[int, float]:
        """The stems that a slip or two of the fingers would turn into `word`, and how alike each is."""
        if len(word) < 3 or not word.isalpha():
            return {}
        edits = 1 if len(word) < 6 else 2
        texts, stems, letters, lengths = self._spellings
        near = np.flatnonzero(np.bitwise_count(letters ^ np.uint32(_letters(word))) <= edits + 1)
        near = near[np.abs(lengths[near] - len(word)) <= edits]
        found = process.extract(word, texts[near].tolist(), scorer=OSA.distance, score_cutoff=edits, limit=20)
        return {
            stems.item(near[place]): max(0.95 - 1.3 * distance / max(len(word), len(text)), 0.3)
            for text, distance, place in reversed(found)
        }

    def relatives(self, word: str) -> dict[int, float]:
        """The stems of words that start as `word` does, or that it ends with, and how alike each is."""
        found: dict[int, float] = {}
        if len(word) < _LEAST_ROOT:
            return found
        span, place = self.starting(word[:_LEAST_ROOT]), bisect_left(self.words, word)
        half = _MOST_RELATIVES // 2
        shared = {
            number: Prefix.similarity(word, self.words[number])
            for number in range(max(span.start, place - half), min(span.stop, place + half))
        }
        for end in range(_LEAST_ROOT, len(word)):
            for part in (word[:end], word[-end:]):
                if part in self.word_number:
                    shared[self.word_number[part]] = end
        for number, letters in shared.items():
            likeness = 0.8 * (2 * letters / (len(word) + len(self.words[number]))) ** 1.5
            own = self.word_stem.item(number)
            if likeness > found.get(own, 0.2):
                found[own] = likeness
        return found

    @cached_property
    def _spellings(self) -> tuple[NDArray[np.object_], Ids, NDArray[np.uint32], Ids]:
        """Words and stems alike, since a word that is still being typed is nearer to its stem."""
        stems = self.stem_number | dict(zip(self.words, self.word_stem.tolist(), strict=False))
        return (
            np.array(list(stems), object),
            np.array(list(stems.values()), np.int32),
            np.fromiter(map(_letters, stems), np.uint32, len(stems)),
            np.fromiter(map(len, stems), np.int32, len(stems)),
        )

    @cached_property
    def stem_weight(self) -> Singles:
        """The rarer among the concepts, the heavier. Padding weighs nothing."""
        rows, stems = self.occurrences(self.row_stems)
        pairs = np.unique(stems * len(self.first_row) + self.concept[rows])
        counts = np.bincount(pairs // len(self.first_row), minlength=len(self.stems))
        return np.append(rarity(counts, len(self.first_row)), np.float32(0))

    @cached_property
    def row_weight(self) -> Singles:
        weights: Singles = self.stem_weight[self.row_stems].sum(axis=1)
        return weights

    @cached_property
    def stem_rows(self) -> Sparse:
        """A 1 for each stem and each row that holds it."""
        rows, stems = self.occurrences(self.row_stems)
        return incidence(stems, rows, (len(self.stems), len(self.texts)))

    @cached_property
    def stand_ins(self) -> Sparse:
        """How readily one stem takes the place of another, as "renal" does that of "kidney".

        It is learned from the vocabulary: from what is left of two names of one concept without their
        common words.
        """
        rows = np.arange(len(self.texts))
        pairs = [(rows[:-gap], rows[gap:]) for gap in range(1, _PAIRED_NAMES + 1)]
        first, second = (np.concatenate(side) for side in zip(*pairs, strict=True))
        same = self.concept[first] == self.concept[second]
        holds = self.stem_rows.T.tocsr()
        one, other = holds[first[same]], holds[second[same]]
        common = one.multiply(other)
        one, other = one - common, other - common
        # A concept counts once however many names it has, and a long remainder says little of each word.
        sizes = np.diff(self.first_row)[self.concept[first[same]]]
        weight = 1 / (np.sqrt(sizes - 1) * np.maximum(one.sum(axis=1) * other.sum(axis=1), 1))
        counts = one.T @ other.multiply(weight[:, None])
        counts = (counts + counts.T).tocoo()
        totals = counts.sum(axis=1) + 1
        counts.data = np.sqrt(counts.data / np.sqrt(totals[counts.row] * totals[counts.col])).astype(
            np.float32
        )
        counts.data[counts.data < 0.1] = 0
        counts.eliminate_zeros()
        return counts.tocsr()

    @cached_property
    def trigrams(self) -> "Trigrams":
        return Trigrams(self)


class Trigrams:
    """Each row as a TF-IDF vector of its runs of three letters, and of its initials."""

    def __init__(self, index: WordIndex) -> None:
        own = [trigrams_of(word) for word in index.words]
        initials = [initials_of(text) for text in index.texts]
        self.number = {gram: at for at, gram in enumerate(dict.fromkeys(chain.from_iterable(own)))}
        grams = np.fromiter(map(self.number.__getitem__, chain.from_iterable(own)), np.int64)
        owners = np.repeat(np.arange(len(own)), list(map(len, own)))
        rows, words = index.occurrences(index.row_words)
        holds = incidence(grams, owners, (len(self.number), len(own))) @ incidence(
            words, rows, (len(own), len(index.texts))
        )
        counts = np.diff(holds.indptr)
        self.weight = rarity(counts, len(index.texts))
        holds.data = np.repeat(self.weight, counts)
        self.norm = np.sqrt(np.bincount(holds.indices, holds.data**2, len(index.texts))).astype(np.float32)
        holds.data /= self.norm[holds.indices]
        self.rows = holds
        self.initials = np.array(initials, "U6")
        self.by_initials = np.argsort(self.initials, kind="stable")


def trigrams_of(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[start : start + 3] for start in range(len(word))]


def initials_of(text: str) -> str:
    """Of a name of several words, leaving out such short ones as "of"."""
    return "".join([word[0] for word in text.split() if len(word) > 3]) if " " in text else ""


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


def _letters(word: str) -> int:
    """A bit for each letter. An edit changes few of them, so most words can be ruled out at once."""
    return sum({1 << (ord(letter) & 31) for letter in word})
