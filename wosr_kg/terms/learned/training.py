"""Train the ranker. Its examples are whole pools, so the negatives are the ones that it will meet."""

import random
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from wosr_kg import progress
from wosr_kg.errors import needs_extra
from wosr_kg.terms.learned import network
from wosr_kg.terms.learned.pool import feedback, gather
from wosr_kg.terms.learned.ranker import CueCounts, CueWeights, Ranker
from wosr_kg.terms.learned.signals import places_in
from wosr_kg.terms.records import RELATIONS, Pairs
from wosr_kg.terms.statistics.stream import Array
from wosr_kg.terms.statistics.tables import Statistics
from wosr_kg.terms.text import Passage

LEAST_PAIRS = 200  # of a relation, among the candidates; below this the shipped ranker does better
_MOST_WORDS = 2_000
_FOLDS = 5
_FINAL_NETWORKS = 3
_WORDS_PER_CUE = 120  # a cue must occur with one in so many words, which no single pair's wording does
_SLIGHTEST_WEIGHT = 0.012
_PHRASE_PENALTY = 1.0
_EMPHASIS = {
    "synonym": 0.5,
    "hypernym": 3.0,
    "hyponym": 1.5,
}  # the rarer a relation, the more each list counts

# So that one model suits any size of corpus, it also meets slices of this one.
# Each entry: what the size is divided by, the number of slices, and the share of the words for each.
_SLICES = ((24, 2, 0.15), (200, 5, 0.08))
_SMALLEST_SLICE = 2_000
_HANDFULS = (2, 5, 15, 50, 150, 400)  # passages about one word, as a remote source or a tiny corpus gives
_HANDFUL_SHARE = 0.35


@dataclass
class Example:
    """One word's pool in one corpus."""

    word: int
    corpus: Statistics
    terms: Array
    features: Array
    seen: CueCounts
    labels: Array
    is_phrase: Array


def train_ranker(corpus: Statistics, passage: Callable[[int], Passage], pairs: Pairs) -> Ranker | None:
    """A ranker for the relations that have enough pairs in the corpus, or None if none has."""
    chance = random.Random(0)
    words = sorted({word for related in pairs.values() for word in related})
    words = chance.sample(words, min(len(words), _MOST_WORDS))
    with progress.step("Gathering candidates", len(words)) as advance:
        examples = list(_examples(corpus, words, range(len(words)), pairs, advance))
    found = sum((example.labels.sum(axis=0) for example in examples), np.zeros(len(RELATIONS)))
    if not (found >= LEAST_PAIRS).any():
        return None
    with progress.step("Gathering candidates in smaller corpora"), progress.shown_by(_nothing):
        for sample, chosen in _smaller_corpora(corpus, passage, words, chance):
            examples += _examples(sample, words, chosen, pairs, lambda done: None)
    return fit(
        examples,
        [relation for relation, n in zip(RELATIONS, found, strict=True) if n >= LEAST_PAIRS],
        words,
        pairs,
    )


def fit(examples: Sequence[Example], relations: Sequence[str], words: Sequence[str], pairs: Pairs) -> Ranker:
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
        _extend(example, folds[example.word % _FOLDS].features(example.seen))
    first = network.train(lists(), seed=0)
    with progress.step("Ranking the training words", len(examples)) as advance:
        for example in examples:
            log_odds = first.log_odds(example.features) - penalty * example.is_phrase[:, None]
            _extend(example, feedback(example.corpus, example.terms, log_odds))
            advance(1)
    final_lists = lists()
    finals = [network.train(final_lists, seed) for seed in range(1, _FINAL_NETWORKS + 1)]

    weights = np.mean([fold.weights for fold in folds], axis=0)
    kept = np.abs(weights).max(axis=1) > _SLIGHTEST_WEIGHT
    cue_weights = CueWeights(folds[0].cues[kept], weights[kept].astype(np.float16))
    return Ranker(tuple(relations), cue_weights, first, finals, penalty)


def _extend(example: Example, features: Array) -> None:
    example.features = np.hstack([example.features, features.astype(example.features.dtype)])


def _examples(
    corpus: Statistics, words: Sequence[str], chosen: Sequence[int], pairs: Pairs, advance: progress.Advance
) -> Iterator[Example]:
    for index in chosen:
        if pool := gather(corpus, words[index]):
            answers = [pairs.get(relation, {}).get(words[index], ()) for relation in RELATIONS]
            labels = np.array([[name in related for related in answers] for name in pool.names])
            features, is_phrase = (
                pool.features.astype(np.float16, order="C"),
                pool.terms >= corpus.mentions.word_count,
            )
            yield Example(index, corpus, pool.terms, features, CueCounts.of(corpus, pool), labels, is_phrase)
        advance(1)


def _smaller_corpora(
    corpus: Statistics, passage: Callable[[int], Passage], words: Sequence[str], chance: random.Random
) -> Iterator[tuple[Statistics, list[int]]]:
    """Each with the words to look up in it."""
    total, indexes = len(corpus.starts) - 1, range(len(words))
    for divisor, slices, share in _SLICES:
        size = total // divisor
        for number in range(slices if size >= _SMALLEST_SLICE else 0):
            start = int((total - size) * number / (slices - 0.5))
            texts = [passage(place).text for place in range(start, start + size)]
            yield Statistics.of(texts), chance.sample(indexes, int(share * len(words)))
    for index in chance.sample(indexes, int(_HANDFUL_SHARE * len(words))):
        about = corpus.passages_at(corpus.locate(words[index])[1]).tolist()
        size = chance.choice(_HANDFULS)
        # Definitions come first among the mentions, and a handful that someone collected is rich in them.
        chosen = set(chance.sample(about[: 10 * size], min(size, len(about))))
        chosen.update(chance.choices(range(total), k=chance.choice((0, size, 200))))
        yield Statistics.of([passage(place).text for place in sorted(chosen)]), [index]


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


def _nothing(description: str, total: int | None) -> AbstractContextManager[progress.Advance]:
    return nullcontext(lambda done: None)
