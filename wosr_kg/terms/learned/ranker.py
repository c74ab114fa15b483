"""Score a pool in three steps: its cues, a first network, and networks that see the first ranking."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import expit

from wosr_kg.terms.learned import cues
from wosr_kg.terms.learned.forest import Forest
from wosr_kg.terms.learned.network import Network
from wosr_kg.terms.learned.pool import Pool, feedback
from wosr_kg.terms.learned.signals import places_in
from wosr_kg.terms.relations import Evidence
from wosr_kg.terms.statistics.corpus_statistics import Statistics
from wosr_kg.terms.statistics.stream import Array
from wosr_kg.terms.text import Passage
from wosr_kg.terms.threads import one_thread

INDIRECT = "X and Y are linked through other terms or similar contexts"
_PATTERNS_SHOWN = 3


@dataclass
class CueCounts:
    """A row for each candidate and a column for each of `cues`, holding log(1 + count)."""

    cues: Array
    counts: sparse.csr_array

    @classmethod
    def of(cls, corpus: Statistics, pool: Pool) -> "CueCounts":
        found, owners = cues.find_cues(corpus, pool.cooccurrences)
        distinct, columns = np.unique(found, return_inverse=True)
        rows = np.searchsorted(pool.terms, pool.cooccurrences.terms).astype(np.int32)[owners]
        shape = (len(pool.terms), len(distinct))
        counts = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns.astype(np.int32))), shape)
        return cls(distinct, counts.log1p())


@dataclass(frozen=True)
class CueWeights:
    cues: Array  # sorted
    weights: Array  # a column for each relation

    def of(self, wanted: Array) -> Array:
        places, found = places_in(self.cues, wanted)
        weights = np.zeros((len(wanted), self.weights.shape[1]), np.float32)
        weights[found] = self.weights[places[found]]
        return weights

    def features(self, seen: CueCounts) -> Array:
        """By relation: the score, that of the reversed pair, that of the cues in favour, and the best cue."""
        counts, weights = seen.counts, self.of(seen.cues)
        best = np.zeros((counts.shape[0], weights.shape[1]), np.float32)
        has_cues = np.diff(counts.indptr) > 0
        best[has_cues] = np.maximum.reduceat(weights[counts.indices], counts.indptr[:-1][has_cues])
        sums = counts @ np.hstack([weights, self.of(cues.reversed_cues(seen.cues)), weights.clip(0)])
        features: Array = np.arcsinh(np.hstack([sums, 5 * best]))
        return features


@dataclass(frozen=True)
class Ranker:
    relations: tuple[str, ...]
    cue_weights: CueWeights
    first: Network
    finals: list[Network]
    forests: dict[str, Forest]  # by relation; where there is one, it has half the say
    phrase_penalty: float  # on the log-odds of two-word terms, when the training pairs had none

    def probabilities(self, corpus: Statistics, pool: Pool) -> Array:
        """A row for each candidate and a column for each relation."""
        penalty = self.phrase_penalty * (pool.terms >= corpus.occurrences.word_count)[:, None]
        features = np.hstack([pool.features, self.cue_weights.features(CueCounts.of(corpus, pool))])
        informed = np.hstack(
            [features, feedback(corpus, pool.terms, self.first.log_odds(features) - penalty)]
        )
        log_odds = np.mean([network.log_odds(informed) for network in self.finals], axis=0)
        for relation, forest in self.forests.items():
            column = self.relations.index(relation)
            log_odds[:, column] = (log_odds[:, column] + forest.log_odds(features)) / 2
        scores: Array = expit(log_odds - penalty)
        return scores


@dataclass
class Ranking:
    """One word's scored pool, which can show its evidence."""

    ranker: Ranker
    corpus: Statistics
    passage: Callable[[int], Passage]
    pool: Pool

    @cached_property
    def _probabilities(self) -> Array:
        with one_thread():
            return self.ranker.probabilities(self.corpus, self.pool)

    def scores(self, relation: str) -> Array:
        return self._probabilities[:, self.ranker.relations.index(relation)]

    def meets(self, row: int) -> bool:
        """Whether the candidate shares a passage with the word."""
        return bool((self.pool.cooccurrences.terms == self.pool.terms[row]).any())

    def evidence(self, row: int, relation: str) -> Evidence:
        """The passage whose cues speak most for the relation; failing that, one that shows the candidate."""
        cooccurrences = self.pool.cooccurrences.where(self.pool.cooccurrences.terms == self.pool.terms[row])
        if not len(cooccurrences.terms):
            position, _ = self.corpus.occurrences.sample(self.pool.terms[row : row + 1], 1)
            return Evidence((INDIRECT,), *self.passage(int(self.corpus.passages_at(position)[0])))
        found, owners = cues.find_cues(self.corpus, cooccurrences)
        weights = self.ranker.cue_weights.of(found)[:, self.ranker.relations.index(relation)]
        best = int(np.argmax(np.bincount(owners, weights, len(cooccurrences.terms))))
        order = np.argsort(-weights, kind="stable")
        patterns = dict.fromkeys(map(cues.describe, found[order][owners[order] == best].tolist()))
        shown = sorted(list(patterns)[:_PATTERNS_SHOWN], key=lambda text: "…" in text)  # plain ones first
        return Evidence(tuple(shown) or ("X … Y",), *self.passage(int(cooccurrences.passages[best])))
