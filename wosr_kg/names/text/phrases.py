"""Which concepts a phrase of a text names, in one language, and how surely."""

import re
from collections.abc import Sequence
from functools import lru_cache
from operator import ne
from typing import NamedTuple

from wosr_kg.names.function_words import Role, roles
from wosr_kg.names.name_tables import NameTables
from wosr_kg.names.text.derivation import is_participle, is_same_noun
from wosr_kg.names.text.name_keys import UNKNOWN_KEY, NameKeys
from wosr_kg.names.words import ENGLISH, UNSPACED, is_adjective_of, is_inflection, unaccented, words_of

_UNSPACED = re.compile(f"[{UNSPACED}]")
# Where "absence" names a kind, as in "absence seizure" or "absence rate", "absence of …" still denies.
_ABSENCE, _KIND_OF_ABSENCE = {"absence", "absent"}, re.compile(r"\babsence (?!of\b)")
_LONGEST_ABBREVIATION = 5
_MOST_REMEMBERED = 1 << 17

# A phrase's score is the product of those of these that apply to it.
_NAME, _STAND_IN, _ADJECTIVE = 0.9, 0.8, 0.6


class Phrase(NamedTuple):
    concepts: Sequence[int]  # several if they have the same name
    score: float
    is_variant: bool
    may_go_on: bool  # it is no name if another word follows, as in "anomaly of the facial [nerve]"
    is_fixed: bool  # it is no name if a small word stands within it


class _Codes(dict[str, int]):
    """By token. It starts with the words of the names, and adds the other tokens as they are met."""

    def __init__(self, keys: NameKeys, language: str) -> None:
        super().__init__(keys.by_word())
        self._keys, self._roles, self._most = keys, roles(language), len(self) + _MOST_REMEMBERED
        for word in self._roles.keys() & self.keys():
            self[word] += self._roles[word]

    def __missing__(self, token: str) -> int:
        """The key of its stem, or of its stems if it is written like WoolBlend, plus its role."""
        word = unaccented(token) or token
        role = Role.BREAK if token.isspace() else self._roles.get(word, Role.CONTENT)
        if token[1:].islower():
            code = role + self._keys.reading(word)[1]
        else:
            keys = [self._keys.reading(part)[1] for part in words_of(token)]
            code = role + (sum(keys) if keys and UNKNOWN_KEY not in keys else UNKNOWN_KEY)
        if len(self) < self._most:
            self[token] = code
        return code


class Phrases:
    """It remembers the words and phrases that it has met, since texts repeat them."""

    def __init__(self, tables: NameTables, language: str) -> None:
        self._index, self._lexicon, self._language = tables.words, tables.lexicon, language
        self.keys = tables.keys(language)
        self.code = _Codes(self.keys, language).__getitem__
        self.phrase = lru_cache(_MOST_REMEMBERED)(self._phrase)

    def _phrase(self, bag: int, tokens: tuple[str, ...]) -> Phrase:
        """Of tokens whose keys add up to that of a bag."""
        index, (rows, strength) = self._index, self.keys.rows_of(bag)
        typed = tuple(words_of(" ".join(tokens)))
        words, keys = zip(*map(self.keys.reading, typed), strict=True)
        if len(words) == 1:
            fits = [(self._word_fit(tokens[0], words[0], row), " " not in index.texts[row]) for row in rows]
        else:
            fits = [self._order_fit(words, keys, row) for row in rows]
        fit, in_order = max(fits)
        rows = self._closest(
            [row for row, own in zip(rows, fits, strict=True) if own == (fit, in_order)], words
        )
        score = _NAME * fit * (1 if words == typed else _STAND_IN)
        score *= 1 if strength == 1 else min(0.35 + strength, 0.8)
        if len(words) == 1:
            is_verbal = self._language == ENGLISH and is_participle(words[0], self.keys.modifiers)
            may_go_on = fit == _ADJECTIVE or is_verbal
        else:
            may_go_on = words[-1] in self.keys.modifiers and not in_order
        is_fixed = not _ABSENCE.isdisjoint(words) and bool(_KIND_OF_ABSENCE.search(index.texts[rows[0]]))
        if is_fixed and not (in_order and "absence" in words):
            score = 0
        concepts = list(dict.fromkeys(map(index.concept.item, rows)))
        return Phrase(concepts, score, strength < 1, may_go_on, is_fixed)

    def _word_fit(self, token: str, word: str, row: int) -> float:
        """A lone word must be a form of the name: a shared stem would take "retinal" for "retinitis"."""
        name = self._lexicon.names[self._index.entry.item(row)]
        if is_abbreviation(name) and (len(name) < 3 or name != token.removesuffix("s")):
            return 0
        own = max(self._index.texts[row].split(), key=len)
        if is_inflection(word, own, self._language) or is_same_noun(word, own):
            return 1
        return _ADJECTIVE * is_adjective_of(word, own, self._language)

    def _order_fit(self, words: Sequence[str], keys: Sequence[int], row: int) -> tuple[float, bool]:
        """Whether several words can be the name, and whether they are in its order, but for one changed."""
        name = self._index.texts[row]
        if name == " ".join(words):
            return 1, True
        own = self.keys.of_row(row)
        if _UNSPACED.match(name):  # characters make no word in another order
            return keys == own, keys == own
        return 1, len(own) == len(keys) and sum(map(ne, keys, own)) <= 1

    def _closest(self, rows: list[int], words: Sequence[str]) -> list[int]:
        """Of names that fit alike, those with most of these very stems, and then labels before synonyms."""
        if len(rows) == 1:
            return rows
        index, stems = self._index, set(map(self._index.stem_of, words))
        ranks = [
            (
                len(stems.intersection(index.row_stems[row].data)),
                index.is_label.item(row),
                -self._lexicon.name_tier.item(index.entry.item(row)),
            )
            for row in rows
        ]
        best = max(ranks)
        return [row for row, rank in zip(rows, ranks, strict=True) if rank == best]


def is_abbreviation(word: str) -> bool:
    return word.isupper() and len(word) <= _LONGEST_ABBREVIATION
