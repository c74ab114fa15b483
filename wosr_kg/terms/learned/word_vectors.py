"""Vectors of words from two sources: the corpus, and a sentence-embedding model if the user names one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from wosr_kg.api.clients import EmbeddingModel
from wosr_kg.terms.learned.signals import vectors_of
from wosr_kg.terms.statistics.corpus_statistics import Statistics
from wosr_kg.terms.statistics.stream import Array

Embed = Callable[[Sequence[str]], Array]

_MOST_KEPT = 200_000
_MOST_DEFINITIONS = 20
_DEFINITION_LETTERS = 120


class Senses(NamedTuple):
    """A word's vector, and one for each of its definitions."""

    word: Array
    definitions: Array


def unit(rows: Array) -> Array:
    scaled: Array = rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-9)
    return scaled


def embedder(name: str | None) -> Embed | None:
    """The model of that name. It keeps its vectors, since the same candidates come up for many words."""
    if not name:
        return None
    embed = EmbeddingModel(name).embed
    known: dict[str, Array] = {}

    def embed_new(texts: Sequence[str]) -> Array:
        if len(known) > _MOST_KEPT:
            known.clear()
        found = {text: known.get(text) for text in texts}
        if new := [text for text, vector in found.items() if vector is None]:
            found |= (fresh := dict(zip(new, embed(new), strict=True)))
            known.update(fresh)
        return np.array([found[text] for text in texts])

    return embed_new


class WordVectors:
    """Those of `embed`, or without it the corpus's own, which are zeros for a word that it lacks."""

    def __init__(self, corpus: Statistics, embed: Embed | None = None) -> None:
        self.corpus, self.embed = corpus, embed

    def of_terms(self, terms: Array) -> Array:
        if self.embed:
            return self.embed(list(map(self.corpus.name, terms.tolist())))
        return np.hstack([vectors_of(self.corpus, space, terms) for space in self.corpus.vectors])

    def of_names(self, names: Sequence[str]) -> Array:
        return self.embed(names) if self.embed else self.of_terms(self.corpus.terms_of(names))

    def senses(self, word: str) -> Senses:
        """An embedding model also reads the definitions, which say more than the word does."""
        if not self.embed:
            whole, last = self.of_names([word, word.rpartition(" ")[2]])
            return Senses(whole if whole.any() else last, np.zeros((0, len(whole)), np.float32))
        passages = self.corpus.definitions(word)[:_MOST_DEFINITIONS]
        vectors = self.embed(
            [word, *((it.partition(": ")[2] or it)[:_DEFINITION_LETTERS] for it in passages)]
        )
        return Senses(unit(vectors[0] + unit(vectors[1:].sum(axis=0))), vectors[1:])


def sources_of_vectors(corpus: Statistics, embed: Embed | None) -> list[WordVectors]:
    return [WordVectors(corpus), *([WordVectors(corpus, embed)] if embed else [])]
