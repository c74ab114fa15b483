"""The names of one language as bags of stems, with the variants that the vocabulary's own synonyms license.

A bag's key is the sum of a random number for each of its stems, so it is the same in any word order.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA

from wosr_kg.names.function_words import Role, roles
from wosr_kg.names.word_index import MOST_WORDS, WordIndex, incidence
from wosr_kg.scoring.arrays import Ids, Singles

Keys = NDArray[np.int64]

ROLE_BITS = 4  # a key leaves these free
UNKNOWN_KEY = -1 << 59  # of a word that no name has
_LEAST_STRENGTH = 0.1
_MOST_VARIED = 5  # words of a name that has variants
_FILTER_BITS = 22
_SHORTEST_CORRECTED, _LONG_WORD = 6, 10  # letters


class Bags(NamedTuple):
    keys: Keys
    rows: NDArray[np.int64]  # of the word index
    strength: Singles  # 1 for a name itself, and less for a variant


class NameKeys:
    def __init__(self, index: WordIndex, language: str) -> None:
        self._index = index
        self.stem_key: Keys = np.random.default_rng(0).integers(1, 1 << 54, len(index.stems) + 1) << ROLE_BITS
        self.stem_key[-1] = 0
        role = np.array([*(roles(language).get(word, Role.CONTENT) for word in index.words), Role.FILLER])
        kept = is_kept(role[index.row_words])
        self._row_stems: Ids = np.where(kept, index.row_stems, len(index.stems))  # without the fillers
        is_spoken = np.array([tag in (language, "") for tag in index.tag], np.bool_)
        is_content = (role[index.row_words] == Role.CONTENT).any(axis=1)
        rows = np.flatnonzero(is_spoken & is_content & (index.length < MOST_WORDS))
        names = Bags(self.stem_key[self._row_stems[rows]].sum(axis=1), rows, np.ones(len(rows), np.float32))
        variants = self._variants(names)
        bags = Bags._make(np.append(names[part], variants[part]) for part in range(len(names)))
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
        likely = np.flatnonzero(self._may_hold.take(_slots(keys, 0)))
        likely = likely[self._may_hold.take(_slots(keys[likely], 1))]
        places = self._bags.keys.searchsorted(keys[likely])
        found = self._bags.keys.take(places, mode="clip") == keys[likely]
        return likely[found], places[found]

    def of_row(self, row: int) -> list[int]:
        """The keys of a name's words, in order."""
        return [key for key in self.stem_key[self._row_stems[row]].tolist() if key]

    def rows_of(self, bag: int) -> tuple[list[int], float]:
        """The names that share the key and the strength of a bag, labels first; and that strength."""
        keys, rows, strength = self._bags
        end = bag + 1
        while end < len(keys) and keys[end] == keys[bag] and strength[end] == strength[bag]:
            end += 1
        return rows[bag:end].tolist(), strength.item(bag)

    def corrected(self, word: str) -> str | None:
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
        name, stem = np.nonzero(cells)[0], stems[cells]
        rest = names.keys[name] - self.stem_key[stem]
        frames, frame = np.unique(
            rest + index.concept[names.rows[name]].astype(np.int64) * 1_000_003, return_inverse=True
        )
        fills = incidence(frame, stem, (len(frames), nothing + 1))
        changes = (fills.T @ fills).tocoo()
        uses = changes.diagonal()
        old, new = changes.row, changes.col
        changes.data = changes.data / (uses[np.where(new == nothing, old, new)] + 2)
        changes.data[(changes.data < _LEAST_STRENGTH) | (old == new) | (old == nothing)] = 0
        changes.eliminate_zeros()
        varied = np.flatnonzero((sizes[name] > 1) & (sizes[name] <= _MOST_VARIED))
        made = changes.tocsr()[stem[varied]].tocoo()
        cell = varied[made.row]
        long_enough = (made.col != nothing) | (sizes[name[cell]] > 2)
        variants = Bags(rest[cell] + self.stem_key[made.col], names.rows[name[cell]], made.data)
        return Bags._make(part[long_enough] for part in variants)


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
    """The word, and it with one letter less. People seldom get the first one wrong."""
    return [word[:at] + word[at + 1 :] for at in range(1, len(word) + 1)]
