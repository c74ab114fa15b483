"""Train the ranker: cue weights, a first network and trees, then networks that see the first ranking."""

import random
import warnings
from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from wosr_kg import progress
from wosr_kg.errors import needs_extra
from wosr_kg.terms.learned import forest, network
from wosr_kg.terms.learned.pool import feedback
from wosr_kg.terms.learned.ranker import CueWeights, Ranker
from wosr_kg.terms.learned.signals import places_in
from wosr_kg.terms.learned.training_pools import Example, in_smaller_corpora, in_whole_corpus
from wosr_kg.terms.relations import RELATIONS, Pairs
from wosr_kg.terms.statistics.corpus_statistics import Statistics
from wosr_kg.terms.statistics.stream import Array
from wosr_kg.terms.text import Passage

LEAST_PAIRS = 200  # of a relation, among the candidates; below this the shipped ranker does better
_MOST_WORDS = 2_000
_FOLDS = 5
_FINAL_NETWORKS = 2
_WORDS_PER_CUE = 120  # a cue must occur with one in so many words, which no single pair's wording does
_SLIGHTEST_WEIGHT = 0.012
_PHRASE_PENALTY = 1.0
# The rarer a relation, the more the order of each list counts.
_EMPHASIS = {"synonym": 0.5, "hypernym": 3.0, "hyponym": 1.5}
# Trees are slow to grow, so only the hardest relation gets them as a second opinion.
_WITH_TREES = ("hypernym",)
_NEGATIVES_FOR_TREES = 130_000


def train_ranker(corpus: Statistics, passage: Callable[[int], Passage], pairs: Pairs) -> Ranker | None:
    """A ranker for the relations that have enough pairs in the corpus, or None if none has."""
    words = sorted({word for related in pairs.values() for word in related})
    words = random.Random(0).sample(words, min(len(words), _MOST_WORDS))
    examples = in_whole_corpus(corpus, words, pairs)
    found = sum((example.labels.sum(axis=0) for example in examples), np.zeros(len(RELATIONS)))
    relations = [relation for relation, count in zip(RELATIONS, found, strict=True) if count >= LEAST_PAIRS]
    if not relations:
        return None
    return _fit(examples + in_smaller_corpora(corpus, passage, words, pairs), relations, words, pairs)


def _fit(examples: Sequence[Example], relations: Sequence[str], words: Sequence[str], pairs: Pairs) -> Ranker:
    columns = [RELATIONS.index(relation) for relation in relations]
    # Pairs without two-word terms say nothing about them, so those candidates are then left unjudged.
    phrase_pairs = sum(example.labels[example.is_phrase].sum() for example in examples)
    penalty = _PHRASE_PENALTY if phrase_pairs < LEAST_PAIRS else 0.0
    judged = [~example.is_phrase | (not penalty) for example in examples]
    labels = [example.labels[:, columns] for example in examples]
    emphases = [
        np.array([_EMPHASIS[relation] * (words[example.word] in pairs[relation]) for relation in relations])
        for example in examples
    ]

    def lists() -> list[network.RankedList]:
        return [
            network.RankedList(example.features[rows], answers[rows], emphasis)
            for example, rows, answers, emphasis in zip(examples, judged, labels, emphases, strict=True)
            if rows.any()
        ]

    # Each word is described by weights that never saw it, as a new word will be (Wolpert 1992).
    folds = _cue_weights_by_fold(examples, judged, labels, len(words))
    for example in examples:
        example.extend(folds[example.word % _FOLDS].features(example.seen))
    first = network.train(lists(), seed=0)
    forests = {name: _forest(lists(), column) for column, name in enumerate(relations) if name in _WITH_TREES}
    with progress.step("Ranking the training words", len(examples)) as advance:
        for example in examples:
            log_odds = first.log_odds(example.features) - penalty * example.is_phrase[:, None]
            example.extend(feedback(example.corpus, example.terms, log_odds))
            advance(1)
    final_lists = lists()
    finals = [network.train(final_lists, seed) for seed in range(1, _FINAL_NETWORKS + 1)]

    weights = np.mean([fold.weights for fold in folds], axis=0)
    kept = np.abs(weights).max(axis=1) > _SLIGHTEST_WEIGHT
    cue_weights = CueWeights(folds[0].cues[kept], weights[kept].astype(np.float16))
    return Ranker(tuple(relations), cue_weights, first, finals, forests, penalty)


def _forest(lists: Sequence[network.RankedList], column: int) -> forest.Forest:
    chance = np.random.default_rng(0)
    known = [ranked for ranked in lists if ranked.emphasis[column]]
    share = min(1.0, _NEGATIVES_FOR_TREES / sum(len(ranked.labels) for ranked in known))
    drawn = [(it, it.labels[:, column] | (chance.random(len(it.labels)) < share)) for it in known]
    rows = np.vstack([ranked.features[kept] for ranked, kept in drawn])
    labels = np.concatenate([ranked.labels[kept, column] for ranked, kept in drawn])
    return forest.grow(rows, labels, np.log(share))  # which undoes the sampling's effect on the odds


def _cue_weights_by_fold(
    examples: Sequence[Example], judged: Sequence[Array], labels: Sequence[Array], word_count: int
) -> list[CueWeights]:
    """A logistic regression for each relation, on the cues alone, without each fold of the words in turn."""
    with needs_extra("terms"):
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

    cues, support = np.unique(np.concatenate([example.seen.cues for example in examples]), return_counts=True)
    cues = cues[support >= max(3, word_count // _WORDS_PER_CUE)]
    chance = np.random.default_rng(0)
    blocks, answers, folds = [], [], []
    for example, rows, known in zip(examples, judged, labels, strict=True):
        places, found = places_in(cues, example.seen.cues)
        is_drawn = known.any(axis=1) | (chance.random(len(rows)) < 0.3)
        drawn = np.flatnonzero(rows & is_drawn & (np.diff(example.seen.counts.indptr) > 0))
        counts = example.seen.counts[drawn][:, np.flatnonzero(found)]
        columns = places[found].astype(np.int32)[counts.indices]
        blocks.append(sparse.csr_array((counts.data, columns, counts.indptr), (len(drawn), len(cues))))
        answers.append(known[drawn])
        folds.append(np.full(len(drawn), example.word % _FOLDS))
    matrix, targets, fold_of = sparse.vstack(blocks, format="csr"), np.vstack(answers), np.concatenate(folds)

    fitted = []
    with progress.step("Weighing cues", _FOLDS) as advance, warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is part of the regularisation
        for fold in range(_FOLDS):
            rows, weights = matrix[fold_of != fold], np.zeros((len(cues), targets.shape[1]), np.float32)
            for column, target in enumerate(targets[fold_of != fold].T):
                if len(cues) and 0 < target.sum() < len(target):
                    weights[:, column] = LogisticRegression(C=0.05, max_iter=40).fit(rows, target).coef_[0]
            fitted.append(CueWeights(cues, weights))
            advance(1)
    return fitted
