"""The names of one language as bags of stems, with the variants that the vocabulary's own synonyms license.

A bag's key is the sum of a random number for each of its stems, so it is the same in any word order.
The stems of one word family share their number.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA

from wosr_kg.names.function_words import Role, roles
from wosr_kg.names.text.derivation import head, is_adverb, root
from wosr_kg.names.word_index import MOST_WORDS, WordIndex, incidence
from wosr_kg.names.words import ENGLISH
from wosr_kg.scoring.arrays import Ids, Singles

Keys = NDArray[np.int64]

ROLE_BITS = 4  # a key leaves these free
UNKNOWN_KEY = -1 << 59  # of a word that no name has
_LEAST_STRENGTH = 0.15
_LETTER_AND_NUMBER = re.compile("([a-z])([0-9]+)")
_MOST_VARIED = 5  # words of a name that has variants
_FILTER_BITS = 22
_SHORTEST_CORRECTED, _LONG_WORD = 6, 10  # letters


class Bags(NamedTuple):
    keys: Keys
    rows: NDArray[np.int64]  # of the word index
    strength: Singles  # 1 for a name itself, and less for a variant


class NameKeys:
    def __init__(self, index: WordIndex, language: str) -> None:
        self._index, self._is_english = index, language == ENGLISH
        roots = list(map(root, index.stems)) if self._is_english else index.stems
        self._root_key = _random_keys(roots)
        self._stem_key: Keys = np.array([*map(self._root_key.__getitem__, roots), 0], np.int64)
        _, firsts, families = np.unique(self._stem_key, return_index=True, return_inverse=True)
        family = firsts[families].astype(np.int32)  # the first stem of each family stands for all
        role = np.array([*(roles(language).get(word, Role.CONTENT) for word in index.words), Role.FILLER])
        kept = is_kept(role[index.row_words])
        self._row_stems: Ids = family[np.where(kept, index.row_stems, -1)]  # without the fillers
        is_spoken = np.zeros(len(index.texts), np.bool_)
        is_spoken[[row for tag in (language, "") for row in index.rows_by_tag.get(tag, ())]] = True
        is_content = (role[index.row_words] == Role.CONTENT).any(axis=1)
        rows = np.flatnonzero(is_spoken & is_content & (index.length < MOST_WORDS))
        names = Bags(self._stem_key[self._row_stems[rows]].sum(axis=1), rows, np.ones(len(rows), np.float32))
        kinds = names, self._variants(names), self._shortened(names)
        bags = Bags._make(np.concatenate([kind[part] for kind in kinds]) for part in range(len(names)))
        order = np.lexsort((~index.is_label[bags.rows], -bags.strength, bags.keys))
        self._bags = Bags._make(part[order] for part in bags)
        self._may_hold = np.zeros(1 << _FILTER_BITS, np.bool_)  # a Bloom filter, as most keys are of no name
        self._may_hold[_slots(bags.keys, 0)] = self._may_hold[_slots(bags.keys, 1)] = True
        long_words = (word for word in index.words if len(word) >= _LONG_WORD - 1)
        self._by_shortening = {short: word for word in long_words for short in _shortenings(word)}
        self._by_letters = {"".join(sorted(word)): word for word in index.words if len(word) < _LONG_WORD}
        self.modifiers = _seldom_last(index)

    def find(self, keys: Keys) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Which of `keys` some bag has, and the number of the best such bag."""
        likely = (keys > 0).nonzero()[0]
        for which in (0, 1):
            likely = likely.compress(self._may_hold.take(_slots(keys.take(likely), which)))
        places = self._bags.keys.searchsorted(keys[likely])
        found = self._bags.keys.take(places, mode="clip") == keys[likely]
        return likely[found], places[found]

    def by_word(self) -> dict[str, int]:
        """The key of each word of the names."""
        return dict(zip(self._index.words, self._stem_key[self._index.word_stem[:-1]].tolist(), strict=True))

    def reading(self, word: str) -> tuple[str, int]:
        """A word and its key. An unknown one gives way to the word that it is a slip for, or a kind of."""
        index = self._index
        if word[-1].isdigit():  # a number or a code is never inflected, and another is no slip for it
            return word, self._root_key.get(word, UNKNOWN_KEY)
        if (number := index.stem_of(word)) is not None:
            return word, self._stem_key.item(number)
        if key := self._root_key.get(root(word) if self._is_english else word):
            return word, key
        meant = self._corrected(word)
        if not meant and self._is_english:
            meant = head(word, index.word_number, first_letters=4, last_letters=7)
        return self.reading(meant) if meant else (word, UNKNOWN_KEY)

    def of_row(self, row: int) -> tuple[int, ...]:
        """The keys of a name's words, in order."""
        return tuple(filter(None, self._stem_key.take(self._row_stems[row]).tolist()))

    def rows_of(self, bag: int) -> tuple[list[int], float]:
        """The names that share the key and the strength of a bag, labels first; and that strength."""
        keys, rows, strength = self._bags
        end = bag + 1
        while end < len(keys) and keys[end] == keys[bag] and strength[end] == strength[bag]:
            end += 1
        return rows[bag:end].tolist(), strength.item(bag)

    def _corrected(self, word: str) -> str | None:
        """The word of some name that it is one slip from.

        A short word is too often one slip from another, so there only swapped letters count.
        """
        if len(word) < _SHORTEST_CORRECTED:
            return None
        for form in (word, word[:-1]) if word.endswith("s") else (word,):
            if len(form) < _LONG_WORD:
                meant = self._by_letters.get("".join(sorted(form)))
                if meant and meant[0] == form[0] and OSA.distance(meant, form) == 1:
                    return meant
            elif near := self._by_shortening.keys() & _shortenings(form):
                return self._by_shortening[max(near, key=lambda short: (len(short), short))]
        return None

    def _variants(self, names: Bags) -> Bags:
        """Each name with one word changed or left out, as the synonyms of other concepts do with that word.

        Two names of one concept that are the same but for a word show such a change. Its strength is the
        share of the new word's uses that show it, or for an omission the share of the old word's.
        """
        index, nothing = self._index, len(self._index.stems)
        stems = np.hstack([self._row_stems[names.rows], np.full((len(names.rows), 1), nothing)])
        cells = stems != nothing
        sizes, cells[:, -1] = cells.sum(axis=1), True
        name, filling = np.nonzero(cells)[0], stems[cells]
        rest = names.keys[name] - self._stem_key[filling]
        frames, frame = np.unique(
            rest + index.concept[names.rows[name]].astype(np.int64) * 1_000_003, return_inverse=True
        )
        fills = incidence(frame, filling, (len(frames), nothing + 1))
        changes = (fills.T @ fills).tocoo()
        uses = changes.diagonal()
        old, new = changes.row, changes.col
        changes.data = changes.data / (uses[np.where(new == nothing, old, new)] + 2)
        changes.data[(changes.data < _LEAST_STRENGTH) | (old == new) | (old == nothing)] = 0
        changes.eliminate_zeros()
        varied = np.flatnonzero((sizes[name] > 1) & (sizes[name] <= _MOST_VARIED))
        made = changes.tocsr()[filling[varied]].tocoo()
        cell = varied[made.row]
        long_enough = (made.col != nothing) | (sizes[name[cell]] > 2)
        variants = Bags(rest[cell] + self._stem_key[made.col], names.rows[name[cell]], made.data)
        return Bags._make(part[long_enough] for part in variants)

    def _shortened(self, names: Bags) -> Bags:
        """Weak variants that need no synonyms: without an adverb, or the first part of a long compound."""
        index, word_key = self._index, self._stem_key[self._index.word_stem]
        change = np.zeros_like(word_key)
        for number, word in enumerate(index.words if self._is_english else ()):
            if last := head(word, index.word_number, first_letters=6, last_letters=4):
                change[number] = word_key[index.word_number[last]] - word_key[number]
            elif is_adverb(word):
                change[number] = -word_key[number]
        words = index.row_words[names.rows]
        words_left = (self._row_stems[names.rows] < len(index.stems)).sum(axis=1, keepdims=True)
        name, place = np.nonzero((change[words] != 0) & (words_left - (change == -word_key)[words] > 1))
        keys = names.keys[name] + change[words[name, place]]
        return Bags(keys, names.rows[name], np.full(len(name), _LEAST_STRENGTH, np.float32))


def _random_keys(stems: Sequence[str]) -> dict[str, int]:
    """For each stem, and for the parts of one such as "a1". Its key is their sum, to match "type A-1"."""
    codes = list(filter(None, map(_LETTER_AND_NUMBER.fullmatch, stems)))
    texts = [*stems, *(part for code in codes for part in code.groups())]
    numbers = np.random.default_rng(0).integers(1, 1 << 53, len(texts)) << ROLE_BITS
    keys = dict(zip(texts, numbers.tolist(), strict=True))
    return keys | {code[0]: keys[code[1]] + keys[code[2]] for code in codes}


def is_kept(role: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Which words count in a bag, from their roles along the last axis."""
    kept: NDArray[np.bool_] = (role == Role.CONTENT) | (role > Role.VERB)
    kept[..., 1:] |= (role[..., 1:] == Role.LETTER) & (role[..., :-1] == Role.CONTENT)
    return kept


def _slots(keys: Keys, which: int) -> Keys:
    return (keys >> (ROLE_BITS + which * _FILTER_BITS)) & ((1 << _FILTER_BITS) - 1)


def _seldom_last(index: WordIndex) -> set[str]:
    """The words that hardly ever end a name, most of which are adjectives."""
    last = index.row_words[np.arange(len(index.texts)), index.length - 1]
    ends = np.bincount(last, minlength=len(index.words))
    uses = np.bincount(index.occurrences(index.row_words)[1], minlength=len(index.words))
    return {index.words[word] for word in np.flatnonzero(uses > 10 * ends + 3).tolist()}


def _shortenings(word: str) -> list[str]:
    """The word, and it with one letter less. The first two stay, since they tell "micro" from "macro"."""
    return [word[:at] + word[at + 1 :] for at in range(2, len(word) + 1)]
