"""Which concepts a phrase of a text names, in one language, and how surely."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wosr_kg.names.function_words import Role, roles
from wosr_kg.names.name_keys import ROLE_BITS, UNKNOWN_KEY, NameKeys
from wosr_kg.names.strings import Strings
from wosr_kg.names.word_index import WordIndex
from wosr_kg.names.words import UNSPACED, is_adjective_of, is_inflection, unaccented

_UNSPACED = re.compile(f"[{UNSPACED}]")
_LONGEST_ABBREVIATION = 5

# A phrase's score is the product of those of these that apply to it.
_NAME, _MISSPELT, _ADJECTIVE = 0.9, 0.8, 0.6


class Phrase(NamedTuple):
    concepts: Sequence[int]  # several if they have the same name
    score: float
    is_variant: bool
    may_go_on: bool  # it is no name if another word follows, as in "anomaly of the facial [nerve]"


class Phrases:
    """It remembers the words and phrases that it has met, since texts repeat them."""

    def __init__(self, index: WordIndex, names: Strings, language: str) -> None:
        self._index, self._names, self._language = index, names, language
        self.keys = NameKeys(index, language)
        self.code, self.phrase = lru_cache(1 << 17)(self._code), lru_cache(1 << 16)(self._phrase)
        self._by_shortening = {short: word for word in index.words for short in _shortenings(word)}
        last_words = index.row_words[np.arange(len(index.texts)), index.length - 1]
        ends, uses = (
            np.bincount(words, minlength=len(index.words))
            for words in (last_words, index.occurrences(index.row_words)[1])
        )
        self._modifiers = {index.words[word] for word in np.flatnonzero(uses > 10 * ends + 3).tolist()}

    def _code(self, token: str) -> int:
        """The key of its stem, plus its role."""
        word = unaccented(token) or token
        role = Role.BREAK if token.isspace() else roles(self._language).get(word, Role.CONTENT)
        stem = self._index.stem_of(word)
        if stem is None and (meant := self._corrected(word)):
            stem = self._index.stem_of(meant)
        return role + (UNKNOWN_KEY if stem is None else self.keys.stem_key.item(stem))

    def _corrected(self, word: str) -> str | None:
        """The word of some name that it is one slip from.

        A short word is too often one slip from another, so there only swapped letters count.
        """
        for form in (word, word[:-1]) if word.endswith("s") else (word,):
            for short in (form, *_shortenings(form)):
                other = short if short in self._index.word_number else self._by_shortening.get(short)
                if other and (len(form) > 9 or sorted(other) == sorted(form)):
                    return other
        return None

    def _phrase(self, bag: int, tokens: tuple[str, ...]) -> Phrase:
        """Of tokens whose keys add up to that of a bag."""
        index, (rows, strength) = self._index, self.keys.rows_of(bag)
        typed = [unaccented(token) for token in tokens]
        words = [word if index.stem_of(word) is not None else self._corrected(word) or word for word in typed]
        keys = [self.code(token) >> ROLE_BITS << ROLE_BITS for token in tokens]
        fits = {}
        for row in rows:
            name, in_order = self._names[index.entry.item(row)], keys == self.keys.of_row(row)
            if len(words) == 1:
                fit = self._word_fit(tokens[0], words[0], name, max(index.texts[row].split(), key=len))
            else:
                fit = float(in_order or not _UNSPACED.match(name))  # characters make no word in another order
            fits[row] = fit, in_order, index.is_label.item(row)
        best = max(fits.values())
        concepts = list(dict.fromkeys(index.concept.item(row) for row in rows if fits[row] == best))
        score = (
            _NAME
            * best[0]
            * (1 if words == typed else _MISSPELT)
            * (1 if strength == 1 else min(0.35 + strength, 0.8))
        )
        may_go_on = best[0] == _ADJECTIVE if len(words) == 1 else words[-1] in self._modifiers and not best[1]
        return Phrase(concepts, score, strength < 1, may_go_on)

    def _word_fit(self, token: str, word: str, name: str, own: str) -> float:
        """A lone word must be a form of the name: a shared stem would take "retinal" for "retinitis"."""
        if is_abbreviation(name) and (len(name) < 3 or name != token.removesuffix("s")):
            return 0
        if is_inflection(word, own, self._language):
            return 1
        return _ADJECTIVE * is_adjective_of(word, own, self._language)


def is_abbreviation(word: str) -> bool:
    return word.isupper() and len(word) <= _LONGEST_ABBREVIATION


def _shortenings(word: str) -> list[str]:
    """A long word with one letter less. People seldom get the first one wrong."""
    return [word[:at] + word[at + 1 :] for at in range(1, len(word))] if len(word) > 5 else []
