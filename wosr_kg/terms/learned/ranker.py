"""Score a pool in three steps: its cues, a first network, and networks that see the first ranking."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from wosr_kg.terms.learned import cues
from wosr_kg.terms.learned.forest import Forest
from wosr_kg.terms.learned.network import Network
from wosr_kg.terms.learned.pool import Pool, feedback, gather
from wosr_kg.terms.learned.prototypes import WordView, WordWeights
from wosr_kg.terms.learned.signals import places_in
from wosr_kg.terms.learned.word_vectors import Embed, sources_of_vectors
from wosr_kg.terms.relations import Evidence
from wosr_kg.terms.statistics.corpus_statistics import Statistics
from wosr_kg.terms.statistics.stream import Array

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
    finals: list[list[Network]]  # without an embedding model, and then with one if it was trained so
    phrase_penalty: float  # on the log-odds of two-word terms, when the training pairs had none
    word_weights: WordWeights | None  # models of format 1 lack these,
    forests: dict[str, Forest]  # and have these instead, by relation, with half the say

    @property
    def reads_embeddings(self) -> bool:
        return len(self.finals) > 1

    def rank(
        self, corpus: Statistics, word: str, embed: Embed | None, favoured: frozenset[str]
    ) -> "Ranking | None":
        """None if the corpus says nothing of the word."""
        sources = sources_of_vectors(corpus, embed if self.reads_embeddings else None)
        views = [WordView(self.word_weights, it, word) for it in sources] if self.word_weights else []
        pool = gather(corpus, word, [name for view in views for name in view.offers()], favoured)
        if pool is None:
            return None
        penalty = self.phrase_penalty * pool.is_phrase[:, None]
        features = np.hstack([pool.features, self.cue_weights.features(CueCounts.of(corpus, pool))])
        first = self.first.log_odds(features) - penalty
        of_words = (view.features(pool, first) for view in views)
        informed = np.hstack([features, feedback(corpus, pool.terms, first), *of_words])
        log_odds = np.mean([network.log_odds(informed) for network in self.finals[len(sources) - 1]], axis=0)
        for relation, forest in self.forests.items():
            column = self.relations.index(relation)
            log_odds[:, column] = (log_odds[:, column] + forest.log_odds(features)) / 2
        return Ranking(self, corpus, pool, first, log_odds - penalty)


@dataclass
class Ranking:
    """One word's scored pool, which can show its evidence. Log-odds have a column for each relation."""

    ranker: Ranker
    corpus: Statistics
    pool: Pool
    first_log_odds: Array  # from the text alone
    log_odds: Array

    def scores(self, relation: str) -> Array:
        scores: Array = expit(self.log_odds[:, self.ranker.relations.index(relation)])
        return scores

    def evidence(self, row: int, relation: str) -> Evidence:
        """The passage whose cues speak most for the relation; failing that, one that shows the candidate."""
        cooccurrences = self.pool.cooccurrences.where(self.pool.cooccurrences.terms == self.pool.terms[row])
        if not len(cooccurrences.terms):
            position, _ = self.corpus.occurrences.sample(self.pool.terms[row : row + 1], 1)
            return Evidence((INDIRECT,), *self.corpus.passage(int(self.corpus.passages_at(position)[0])))
        found, owners = cues.find_cues(self.corpus, cooccurrences)
        weights = self.ranker.cue_weights.of(found)[:, self.ranker.relations.index(relation)]
        best = int(np.argmax(np.bincount(owners, weights, len(cooccurrences.terms))))
        order = np.argsort(-weights, kind="stable")
        patterns = dict.fromkeys(map(cues.describe, found[order][owners[order] == best].tolist()))
        shown = sorted(list(patterns)[:_PATTERNS_SHOWN], key=lambda text: "…" in text)  # plain ones first
        return Evidence(tuple(shown) or ("X … Y",), *self.corpus.passage(int(cooccurrences.passages[best])))
