"""Train the ranker: the weights of words and of cues, a first network, then those that see its ranking."""

import random
import warnings
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy import sparse

from wosr_kg import progress
from wosr_kg.errors import needs_extra
from wosr_kg.terms.learned import network
from wosr_kg.terms.learned.pool import feedback
from wosr_kg.terms.learned.prototype_training import train_word_weights
from wosr_kg.terms.learned.prototypes import WordView
from wosr_kg.terms.learned.ranker import CueWeights, Ranker
from wosr_kg.terms.learned.signals import places_in
from wosr_kg.terms.learned.training_pools import Example, smaller_corpora
from wosr_kg.terms.learned.word_vectors import Embed, sources_of_vectors
from wosr_kg.terms.relations import RELATIONS, Pairs
from wosr_kg.terms.statistics.corpus_statistics import Statistics
from wosr_kg.terms.statistics.stream import Array

LEAST_PAIRS = 200  # of a relation, among the candidates; below this the shipped ranker does better
_MOST_WORDS = 2_000
_FOLDS = 5
_WORD_FOLDS = 20  # these are cheap, and counts from nearly all the words look like the final ones
_FINAL_NETWORKS = 2
_WORDS_PER_CUE = 120  # a cue must occur with one in so many words, which no single pair's wording does
_SLIGHTEST_WEIGHT = 0.02
_DRAWN = 200  # wrong candidates from a pool, at each step of the first network
_CONTENDERS, _SHARE_OF_OTHERS = 70, 0.1  # the same for the later ones, by relation
_PHRASE_PENALTY = 1.0
# The rarer a relation, the more the order of each list counts.
_EMPHASIS = {"synonym": 0.5, "hypernym": 3.0, "hyponym": 1.5}


def train_ranker(corpus: Statistics, pairs: Pairs, embed: Embed | None) -> Ranker | None:
    """A ranker for the relations that have enough pairs in the corpus, or None if none has."""
    words = sorted({word for related in pairs.values() for word in related})
    words = random.Random(0).sample(words, min(len(words), _MOST_WORDS))
    # Each word is described by weights that never saw it, as a new word will be (Wolpert 1992).
    places = {word: place for place, word in enumerate(words)}
    held_out = [set(words[fold::_WORD_FOLDS]) for fold in range(_WORD_FOLDS)]
    with progress.step("Weighing words"), progress.hidden():
        sources = sources_of_vectors(corpus, embed)
        word_weights, *folds = train_word_weights(corpus, sources, words, pairs, [(), *held_out])

    def gathered(corpora: Iterable[tuple[Statistics, Sequence[str]]], total: int | None) -> list[Example]:
        found = []
        with progress.step("Gathering candidates", total) as advance, progress.hidden():
            for sample, word in ((sample, word) for sample, chosen in corpora for word in chosen):
                weights = folds[places[word] % _WORD_FOLDS]
                views = [WordView(weights, vectors, word) for vectors in sources_of_vectors(sample, embed)]
                found.append(Example.of(sample, word, views, pairs))
                advance(1)
        return list(filter(None, found))

    examples = gathered([(corpus, words)], len(words))
    counts = sum((example.labels.sum(axis=0) for example in examples), np.zeros(len(RELATIONS)))
    relations = tuple(name for name, count in zip(RELATIONS, counts, strict=True) if count >= LEAST_PAIRS)
    if not relations:
        return None
    examples += gathered(smaller_corpora(corpus, words), None)
    for example in examples:
        example.labels = example.labels[:, list(map(RELATIONS.index, relations))]
    # Pairs without two-word terms say nothing about them, so those candidates are then left unjudged.
    phrase_pairs = sum(example.labels[example.is_phrase].sum() for example in examples)
    penalty = _PHRASE_PENALTY if phrase_pairs < LEAST_PAIRS else 0.0
    judged = [~example.is_phrase | (not penalty) for example in examples]

    def networks(seeds: Iterable[int], shares: Sequence[Array]) -> list[network.Network]:
        lists = [
            network.RankedList(
                it.features[rows], it.labels[rows], _emphasis(it.word, relations, pairs), share[rows]
            )
            for it, rows, share in zip(examples, judged, shares, strict=True)
            if rows.any()
        ]
        return [network.train(lists, seed) for seed in seeds]

    cue_weights = _add_cue_features(examples, judged, places)
    (first,) = networks([0], [np.full(len(rows), min(1, _DRAWN / len(rows))) for rows in judged])
    rankings = [first.log_odds(it.features) - penalty * it.is_phrase[:, None] for it in examples]
    finals = []
    for source in range(len(sources)):
        _add_feedback(examples, rankings, source)
        finals.append(networks(range(1, _FINAL_NETWORKS + 1), list(map(_shares, rankings))))
    return Ranker(relations, cue_weights, first, finals, penalty, word_weights, {})


def _emphasis(word: str, relations: Sequence[str], pairs: Pairs) -> Array:
    return np.array([_EMPHASIS[relation] * (word in pairs[relation]) for relation in relations])


def _shares(log_odds: Array) -> Array:
    """The later networks learn most from the candidates that the first one ranks high."""
    shares = np.full(len(log_odds), _SHARE_OF_OTHERS)
    shares[np.argsort(-log_odds, axis=0)[:_CONTENDERS]] = 1
    return shares


def _add_feedback(examples: Sequence[Example], rankings: Sequence[Array], source: int) -> None:
    with progress.step("Ranking the training words", len(examples)) as advance, progress.hidden():
        for it, log_odds in zip(examples, rankings, strict=True):
            before = [] if source else [feedback(it.corpus, it.terms, log_odds)]
            it.extend(*before, it.views[source].features(it, log_odds))
            advance(1)


def _add_cue_features(
    examples: Sequence[Example], judged: Sequence[Array], places: Mapping[str, int]
) -> CueWeights:
    """Gives the weights that new words will meet."""
    folds = _cue_weights_by_fold(examples, judged, places)
    for example in examples:
        example.extend(folds[places[example.word] % _FOLDS].features(example.cue_counts))
    weights = np.mean([fold.weights for fold in folds], axis=0)
    kept = np.abs(weights).max(axis=1) > _SLIGHTEST_WEIGHT
    return CueWeights(folds[0].cues[kept], network.rounded(weights[kept], 1 / 128))


def _cue_weights_by_fold(
    examples: Sequence[Example], judged: Sequence[Array], places: Mapping[str, int]
) -> list[CueWeights]:
    """A logistic regression for each relation, on the cues alone, without each fold of the words in turn."""
    with needs_extra("terms"):
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

    cues, support = np.unique(np.concatenate([it.cue_counts.cues for it in examples]), return_counts=True)
    cues = cues[support >= max(3, len(places) // _WORDS_PER_CUE)]
    chance = np.random.default_rng(0)
    blocks, answers, folds = [], [], []
    for example, rows in zip(examples, judged, strict=True):
        seen = example.cue_counts
        columns, found = places_in(cues, seen.cues)
        is_drawn = example.labels.any(axis=1) | (chance.random(len(rows)) < 0.3)
        drawn = np.flatnonzero(rows & is_drawn & (np.diff(seen.counts.indptr) > 0))
        counts = seen.counts[drawn][:, np.flatnonzero(found)]
        columns = columns[found].astype(np.int32)[counts.indices]
        blocks.append(sparse.csr_array((counts.data, columns, counts.indptr), (len(drawn), len(cues))))
        answers.append(example.labels[drawn])
        folds.append(np.full(len(drawn), places[example.word] % _FOLDS))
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
