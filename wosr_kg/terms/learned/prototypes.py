"""What a ranker learns about single candidates: how often each is an answer, and for what sort of word.

A candidate's prototype is the mean vector of the words below it (a nearest-centroid classifier: Rocchio
1971). Vectors are first restated as likenesses to common words, the anchors, so that prototypes carry over
to other corpora and other embedding models (relative representations: Moschella et al. 2023).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from wosr_kg.terms.learned.pool import Candidates
from wosr_kg.terms.learned.signals import Signal, spread
from wosr_kg.terms.learned.word_vectors import WordVectors, unit
from wosr_kg.terms.statistics.stream import Array

_SHARE_OF_ANCHORS = 0.5  # that a corpus of general language has
_OFFERS = 25
_LEADERS = 12
_EMBEDDED_PER_RELATION = 50
_NEIGHBOUR_LINKS = ("genus", "gloss", "example", "definer")


class Prototypes(NamedTuple):
    """For one source of vectors. The rows belong to the first words of `WordWeights`."""

    centre: Array  # of the likenesses to the anchors
    axes: Array  # their principal components
    direct: Array  # of the words that the candidate is the hypernym of
    below: Array  # of its hyponyms

    def project(self, vectors: Array, anchors: Array) -> Array:
        projected: Array = unit((likenesses(vectors, anchors) - self.centre) @ self.axes)
        return projected * vectors.any(axis=-1, keepdims=True)


def likenesses(vectors: Array, anchors: Array) -> Array:
    is_known = anchors.any(axis=1, keepdims=True)
    return unit(vectors @ ((anchors - anchors.sum(axis=0) / max(int(is_known.sum()), 1)) * is_known).T)


@dataclass(frozen=True)
class WordWeights:
    words: Sequence[str]  # the commonest hypernyms first; the anchors are the first of all
    counts: Array  # how often each was an answer, by relation
    prototypes: Sequence[Prototypes]  # for the corpus's vectors, then for an embedding model's

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def unit_prototypes(self) -> list[Array]:
        """Direct and below, with a last row of zeros for every other word."""
        pairs = (np.array([it.direct, it.below], np.float32) for it in self.prototypes)
        return [np.pad(unit(pair), ((0, 0), (0, 1), (0, 0))) for pair in pairs]

    def rows(self, names: Sequence[str]) -> Array:
        """-1 for a word that has none."""
        return np.array([self._rows.get(name, -1) for name in names])


class WordView:
    """One word and its candidates, as seen through one source of vectors."""

    def __init__(self, weights: WordWeights, vectors: WordVectors, word: str) -> None:
        self._weights, self._vectors = weights, vectors
        self._prototypes = weights.prototypes[bool(vectors.embed)]
        self._direct, self._below = weights.unit_prototypes[bool(vectors.embed)]
        anchors = self._anchors()
        # A narrow text has answers of its own, which what was learned of common words would only hold back.
        known = vectors.corpus.terms_of(weights.words[: len(anchors)]) >= 0
        self._is_general = bool(known.mean() >= _SHARE_OF_ANCHORS)
        self._word, self._definitions = (self._prototypes.project(it, anchors) for it in vectors.senses(word))

    def offers(self) -> list[str]:
        """Hypernyms that suit a word of this sort, which the corpus may never link to it."""
        counts = self._weights.counts[: len(self._direct) - 1, 1].astype(np.float32)
        fits = self._direct[:-1] @ self._word * np.log1p(counts) ** 0.3 * self._is_general
        return [self._weights.words[row] for row in np.argsort(-fits)[:_OFFERS].tolist() if fits[row] > 0]

    def features(self, candidates: Candidates, log_odds: Array) -> Array:
        """`log_odds` is the first ranking, with a column for each relation."""
        terms, corpus = candidates.terms, self._vectors.corpus
        rows = self._weights.rows(candidates.names) if self._is_general else np.full(len(terms), -1)
        counts = np.log1p(self._weights.counts[rows].astype(np.float32)) * (rows >= 0)[:, None]
        rows[rows >= len(self._direct)] = -1
        direct, below = self._direct[rows], self._below[rows]
        fit = direct @ self._word
        own = self._candidate_vectors(terms, np.column_stack([log_odds, fit]))
        likeness = own @ self._word
        columns = [*counts.T, fit, fit * counts[:, 1], fit - fit.max(), below @ self._word]
        columns += [likeness, own.any(axis=1), np.full(len(terms), self._is_general)]
        # The leaders of each ranking stand for the word's several senses.
        for scores in (*log_odds.T / 2, 8 * likeness):
            leaders, shares, is_other = _leaders(scores + likeness)
            of_own, of_direct, of_below = (it @ own[leaders].T * is_other for it in (own, direct, below))
            columns += [of_own @ shares, of_direct @ shares, _peak(of_direct, shares), of_below @ shares]
        nearest = Signal(terms[leaders], shares)
        columns += [np.log1p(100 * spread(corpus, nearest, link).at(terms)) for link in _NEIGHBOUR_LINKS]
        # Synonyms are the hypernyms of the same words, so they have the same prototype.
        leaders, shares, is_other = _leaders(log_odds[:, min(1, log_odds.shape[1] - 1)] + 4 * fit)
        columns.append(_peak(direct @ direct[leaders].T * is_other, shares))
        if self._vectors.embed:
            senses = np.vstack([self._definitions, self._word]).T
            columns += [
                it for part in (own, direct) for it in ((part @ senses).max(1), (part @ senses).mean(1))
            ]
        return np.array(columns, np.float32).T

    def _anchors(self) -> Array:
        return self._vectors.of_names(self._weights.words[: len(self._prototypes.centre)])

    def _candidate_vectors(self, terms: Array, scores: Array) -> Array:
        """An embedding model is slow, so it reads only the candidates that have a chance."""
        most = _EMBEDDED_PER_RELATION if self._vectors.embed else len(terms)
        chosen = np.unique(np.argsort(-scores, axis=0, kind="stable")[:most])
        vectors = np.zeros((len(terms), len(self._word)), np.float32)
        vectors[chosen] = self._prototypes.project(self._vectors.of_terms(terms[chosen]), self._anchors())
        return vectors


def _leaders(scores: Array) -> tuple[Array, Array, Array]:
    """The best rows in order of row, their shares, and for each row and leader whether the two differ."""
    best = np.sort(np.argsort(-scores, kind="stable")[:_LEADERS])
    return best, softmax(scores[best]), np.arange(len(scores))[:, None] != best


def _peak(cosines: Array, shares: Array) -> Array:
    """A mean in which a close likeness to one leader counts most."""
    peak: Array = np.sqrt(np.square(np.square(cosines.clip(0))) @ shares)
    return peak
