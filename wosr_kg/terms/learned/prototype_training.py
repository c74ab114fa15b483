"""Count the answers among the example pairs, and average the vectors of the words that they answer."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from scipy import sparse

from wosr_kg.terms.learned.network import rounded
from wosr_kg.terms.learned.prototypes import Prototypes, WordWeights, likenesses
from wosr_kg.terms.learned.word_vectors import WordVectors, unit
from wosr_kg.terms.relations import RELATIONS, Pairs
from wosr_kg.terms.statistics.corpus_statistics import Statistics
from wosr_kg.terms.statistics.stream import Array

_ANCHORS = 400
_DIMENSIONS = 96
_WHITENING = 0.75
_LEAST_COUNT = 6  # of a word that has no prototype


def train_word_weights(
    corpus: Statistics,
    sources: Sequence[WordVectors],
    words: Sequence[str],
    pairs: Pairs,
    held_out: Sequence[Collection[str]],
) -> list[WordWeights]:
    """The weights that the pairs of `words` give, without each of the `held_out` sets in turn."""
    answers = [[pairs.get(relation, {}).get(word, set()) for word in words] for relation in RELATIONS]
    _, hypernyms, hyponyms = counters = [Counter(it for some in each for it in some) for each in answers]
    keys = sorted({*hypernyms, *words}, key=lambda word: (-hypernyms[word], word))
    totals = sum(counters, Counter[str]())
    known = [*keys, *sorted({word for word, count in totals.items() if count >= _LEAST_COUNT} - set(keys))]
    matrices = [_incidence(each, known) for each in answers]
    narrower = corpus.terms_named(frozenset(hyponyms))
    names = list(map(corpus.name, narrower.tolist()))
    below = _incidence([pairs.get("hyponym", {}).get(word, ()) for word in keys], names)

    spaces = []
    for vectors in sources:
        anchors = vectors.of_names(keys[:_ANCHORS])
        asked = np.array([vectors.senses(word).word for word in words])
        space = _principal_axes(likenesses(asked, anchors))
        others = vectors.of_terms(narrower) if names else asked[:0]
        spaces.append((space, space.project(asked, anchors), space.project(others, anchors)))

    def without(held: Collection[str]) -> WordWeights:
        is_kept, is_name_kept = (np.array([it not in held for it in each], bool) for each in (words, names))
        prototypes = [
            space._replace(
                direct=_coarse(matrices[1][is_kept][:, : len(keys)].T @ asked[is_kept]),
                below=_coarse(below @ (others * is_name_kept[:, None])),
            )
            for space, asked, others in spaces
        ]
        counts = np.array([matrix[is_kept].sum(axis=0) for matrix in matrices], np.uint16)
        return WordWeights(known, counts.T, prototypes)

    return list(map(without, held_out))


def _incidence(sets: Sequence[Collection[str]], words: Sequence[str]) -> sparse.csr_array:
    """A row for each set, with a one in the column of each of `words` that it holds."""
    columns = {word: column for column, word in enumerate(words)}
    cells = [(row, columns[word]) for row, some in enumerate(sets) for word in some if word in columns]
    places = tuple(np.array(cells, int).reshape(-1, 2).T)
    return sparse.csr_array((np.ones(len(cells), np.float32), places), (len(sets), len(words)))


def _principal_axes(rows: Array) -> Prototypes:
    centre = rows.mean(axis=0)
    _, spreads, axes = np.linalg.svd(rows - centre, full_matrices=False)
    scaled = axes[:_DIMENSIONS].T / (spreads[:_DIMENSIONS] + 0.01 * spreads[0] + 1e-9) ** _WHITENING
    return Prototypes(centre, rounded(scaled / np.abs(scaled).max(), 1 / 128), rows[:0], rows[:0])


def _coarse(sums: Array) -> Array:
    """Only the direction counts, and a few bits a number keep it."""
    coarse: Array = np.round(unit(sums) * 1.5 * sums.shape[1] ** 0.5).astype(np.int8)
    return coarse
