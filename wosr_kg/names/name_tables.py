"""Everything that is worked out from a lexicon's names, each part when it is first needed."""

from functools import cached_property

from wosr_kg import progress
from wosr_kg.iterables import grouped
from wosr_kg.names.lexicon import Lexicon
from wosr_kg.names.ranking.completion import Completion
from wosr_kg.names.ranking.similar_words import SimilarWords
from wosr_kg.names.ranking.trigrams import Trigrams
from wosr_kg.names.text.name_keys import NameKeys
from wosr_kg.names.word_index import WordIndex


class NameTables:
    """The parts that have been built are kept by pickling, so one process can build them for others."""

    def __init__(self, lexicon: Lexicon) -> None:
        with progress.step("Indexing the words of names"):
            self.lexicon, self.words = lexicon, WordIndex(lexicon)
        self._keys: dict[str, NameKeys] = {}

    @cached_property
    def similar(self) -> SimilarWords:
        return SimilarWords(self.words)

    @cached_property
    def trigrams(self) -> Trigrams:
        return Trigrams(self.words)

    @cached_property
    def rows_by_initials(self) -> dict[str, list[int]]:
        """Of the names of several words, leaving out such short ones as "of"."""
        initials = ("".join([word[0] for word in text.split() if len(word) > 3]) for text in self.words.texts)
        return grouped((letters, row) for row, letters in enumerate(initials) if len(letters) > 1)

    @cached_property
    def completion(self) -> Completion:
        return Completion(self.lexicon, self.words)

    def keys(self, language: str) -> NameKeys:
        if language not in self._keys:
            self._keys[language] = NameKeys(self.words, language)
        return self._keys[language]
