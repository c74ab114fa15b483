"""How near in meaning a typed name is to each of a vocabulary's, by an embedding model."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wosr_kg.names.embedding import EmbeddingModel, unit_rows
from wosr_kg.scoring.arrays import Singles


class TypedMeaning(NamedTuple):
    rows: Singles  # a vector for each row of the word index
    name: Singles
    words: Singles  # a vector for each of its words
    cosines: Singles  # of the name with each row
    is_common_word: bool


class MeaningSpace:
    """Vectors are centred: what all names share says nothing, and models differ in how much that is."""

    def __init__(self, model: EmbeddingModel, rows: Singles) -> None:
        self._model = model
        self._centre = rows.sum(axis=0) / (len(rows) + 3)  # so that a lone name keeps a direction
        rows -= self._centre
        self._rows = unit_rows(rows)
        self._word = lru_cache(1 << 12)(self._vector)

    def of(self, name: str, words: Sequence[str]) -> TypedMeaning:
        vector = self._vector(name)
        is_common_word = len(words) == 1 and self._model.has_word(words[0])
        own = np.array(list(map(self._word, words)))
        return TypedMeaning(self._rows, vector, own, self._rows @ vector, is_common_word)

    def _vector(self, text: str) -> Singles:
        """Each text goes alone, since a quantised model's answer depends on the rest of its batch."""
        vector: Singles = unit_rows(self._model.embed([text]) - self._centre)[0]
        return vector
