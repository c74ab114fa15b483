"""Which concepts a phrase of a text names, in one language, and how surely."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from wosr_kg.names.function_words import Role, roles
from wosr_kg.names.name_tables import NameTables
from wosr_kg.names.text.name_keys import UNKNOWN_KEY
from wosr_kg.names.words import UNSPACED, is_adjective_of, is_inflection, unaccented, words_of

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

    def __init__(self, tables: NameTables, language: str) -> None:
        self._index, self._lexicon, self._language = tables.words, tables.lexicon, language
        self.keys, self._roles = tables.keys(language), roles(language)
        self.code, self.phrase = lru_cache(1 << 17)(self._code), lru_cache(1 << 16)(self._phrase)

    def _code(self, token: str) -> int:
        """The key of its stem, or of its stems if it is written like WoolBlend, plus its role."""
        word = unaccented(token) or token
        role = Role.BREAK if token.isspace() else self._roles.get(word, Role.CONTENT)
        if token[1:].islower():
            return role + self._key(word)
        keys = list(map(self._key, words_of(token)))
        return role + (sum(keys) if keys and UNKNOWN_KEY not in keys else UNKNOWN_KEY)

    def _key(self, word: str) -> int:
        stem = self._index.stem_of(word)
        if stem is None and (meant := self.keys.corrected(word)):
            stem = self._index.stem_of(meant)
        return UNKNOWN_KEY if stem is None else self.keys.stem_key.item(stem)

    def _phrase(self, bag: int, tokens: tuple[str, ...]) -> Phrase:
        """Of tokens whose keys add up to that of a bag."""
        index, lexicon, (rows, strength) = self._index, self._lexicon, self.keys.rows_of(bag)
        typed = words_of(" ".join(tokens))
        words = [
            word if index.stem_of(word) is not None else self.keys.corrected(word) or word for word in typed
        ]
        keys, fits = list(map(self._key, words)), {}
        for row in rows:
            entry, in_order = index.entry.item(row), keys == self.keys.of_row(row)
            name = lexicon.names[entry]
            if len(words) == 1:
                fit = self._word_fit(tokens[0], words[0], name, max(index.texts[row].split(), key=len))
            else:
                fit = float(in_order or not _UNSPACED.match(name))  # characters make no word in another order
            fits[row] = fit, in_order, index.is_label.item(row), -lexicon.name_tier.item(entry)
        best = max(fits.values())
        concepts = list(dict.fromkeys(index.concept.item(row) for row in rows if fits[row] == best))
        score = (
            _NAME
            * best[0]
            * (1 if words == typed else _MISSPELT)
            * (1 if strength == 1 else min(0.35 + strength, 0.8))
        )
        may_go_on = (
            best[0] == _ADJECTIVE if len(words) == 1 else words[-1] in self.keys.modifiers and not best[1]
        )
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
