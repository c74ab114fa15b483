"""How like a typed name each concept's names are: a shortlist of concepts, and measures of each."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from wosr_kg.names.word_index import MOST_WORDS, WordIndex, trigrams_of
from wosr_kg.scoring.arrays import Ids, Singles

SHORTLIST = 30
# Words agree at three levels, each of which includes those before it.
_BY_STEM, _BY_SPELLING, _BY_USE = range(3)


class Shortlist(NamedTuple):
    concepts: Ids
    rows: Ids  # of each concept, the name that is most alike
    measures: Singles  # a row for each concept


class _TypedWord(NamedTuple):
    weight: float
    is_known: bool
    stems: Ids  # that it agrees with
    agreement: Singles  # with each of them, at each level
    trigrams: list[int]  # -1 for one that no name has


class Likeness:
    def __init__(self, index: WordIndex) -> None:
        self._index = index
        self._typed = lru_cache(1 << 12)(self._typed_word)

    def shortlist(self, words: Sequence[str], cosines: Singles | None, size: int) -> Shortlist | None:
        """`cosines` are those of an embedding model, between the name and each row."""
        index, words, size = self._index, words[:MOST_WORDS], max(size, SHORTLIST)
        typed = list(map(self._typed, words))
        by_letters, norm = self._by_letters(typed)
        rough = by_letters + self._by_words(typed)
        rough[self._abbreviated(words)] += 0.5
        concepts = self._best_concepts(rough, size)
        if cosines is not None:
            # Models differ in the cosine that they give to unrelated texts.
            cosines = (cosines - (usual := cosines.mean())) / max(1 - usual, 0.01)
            concepts = np.union1d(concepts[: 2 * size // 3], self._best_concepts(cosines, 2 * size // 3))
        if not len(concepts):
            return None
        counts = index.first_row[concepts + 1] - index.first_row[concepts]
        starts = counts.cumsum() - counts
        rows = np.repeat(index.first_row[concepts] - starts, counts) + np.arange(counts.sum())

        text, letters = " ".join(words), by_letters[rows]
        names = [index.texts[row] for row in rows.tolist()]
        by_row, pooled = self._agreement(typed, rows, starts)
        by_row += [
            letters,
            letters * index.trigrams.norm[rows] / norm,  # the share of the typed letters that the name has
            letters * norm / index.trigrams.norm[rows],  # and the reverse
            process.cdist([text], names, scorer=fuzz.ratio)[0] / 100,
            index.trigrams.initials[rows] == text,
            index.is_label[rows],
            *([] if cosines is None else [cosines[rows]]),
        ]
        table = np.array(by_row, np.float32)
        overall = table[0] + letters + (0 if cosines is None else 2 * cosines[rows])
        best = np.lexsort((-overall, np.repeat(starts, counts)))[starts]
        main = table[[0, 1, -6, -3] if cosines is None else [0, 1, -7, -4, -1]]
        highest = np.maximum.reduceat(main, starts, axis=1)
        mean = np.add.reduceat(main, starts, axis=1) / counts
        compared = np.vstack([highest, mean, pooled])
        about = [  # the typed name and the vocabulary
            1 / len(words),
            min(len(text), 30) / 30,
            sum(word.is_known for word in typed) / len(typed),
            np.log(len(index.first_row)) / 10,
        ]
        measures = [
            table[:, best],
            main[:, starts],  # of the label
            compared,
            compared - _best_of_others(compared),
            np.log(counts)[None] / 3,
            np.repeat(np.array(about)[:, None], len(concepts), axis=1),
        ]
        return Shortlist(concepts, rows[best], np.vstack(measures, dtype=np.float32).T)

    def _agreement(
        self, typed: Sequence[_TypedWord], rows: NDArray[np.int64], starts: NDArray[np.int64]
    ) -> tuple[list[NDArray[np.generic]], Singles]:
        """Word by word: measures of each row, and of each concept's names taken together."""
        index, lengths = self._index, self._index.length[rows]
        stems = index.row_stems[rows, : lengths.max()].T
        agreeing = np.zeros((3, len(typed), len(index.stems) + 1), np.float32)
        for place, word in enumerate(typed):
            agreeing[:, place, word.stems] = word.agreement
        pairs = agreeing.take(stems, axis=2)  # by level, typed word, word of the name, and row
        found, used = pairs.max(axis=2), pairs.max(axis=1)
        weights, own_weights = np.array([word.weight for word in typed], np.float32), index.stem_weight[stems]
        shares = weights / weights.sum()
        recall, precision = shares @ found, (used * own_weights).sum(axis=1) / index.row_weight[rows]
        both = 2 * recall * precision / (recall + precision + 1e-6)
        missing, extra = (1 - found[1:]) * weights[:, None], (1 - used[1:]) * own_weights
        spelt, everyone = pairs[_BY_SPELLING], np.arange(len(rows))
        in_order = (spelt[:-1, :-1] * spelt[1:, 1:]).sum(axis=(0, 1)) / max(len(typed) - 1, 1)
        by_row = [
            *both[::-1],
            *recall,
            *precision,
            *missing.max(axis=1),
            *extra.max(axis=1),
            in_order.clip(max=1),
            spelt[0, 0],
            pairs[_BY_USE, -1, lengths - 1, everyone],
            found[_BY_SPELLING, -1],
            used[_BY_SPELLING, lengths - 1, everyone],
            found[_BY_SPELLING].min(axis=0),
            np.where(own_weights > 0, used[_BY_SPELLING], 1).min(axis=0),
            (lengths - len(typed)).clip(-3, 3) / 3,
            1 / lengths,
        ]
        return by_row, shares @ np.maximum.reduceat(found, starts, axis=2)

    def _by_letters(self, typed: Sequence[_TypedWord]) -> tuple[Singles, float]:
        """The cosine of trigrams for every row, and the length of the typed name's vector."""
        trigrams = self._index.trigrams
        every = [gram for word in typed for gram in word.trigrams]
        known = np.array(sorted(set(every) - {-1}), np.int32)
        weights = trigrams.weight[known]
        norm = max(float(weights @ weights + every.count(-1)) ** 0.5, 1e-6)
        return (weights / np.float32(norm)) @ trigrams.rows[known], norm

    def _by_words(self, typed: Sequence[_TypedWord]) -> Singles:
        """For every row, roughly the weight of the words that agree over that of all."""
        index = self._index
        stems = np.concatenate([word.stems for word in typed])
        weights = np.concatenate([word.agreement[_BY_USE] ** 2 * word.weight for word in typed])
        shared: Singles = (2 * weights) @ index.stem_rows[stems]
        return shared / (index.row_weight + np.float32(sum(word.weight for word in typed)))

    def _abbreviated(self, words: Sequence[str]) -> NDArray[np.int64]:
        """The rows whose initials were typed."""
        trigrams = self._index.trigrams
        if len(words) != 1 or not 1 < len(words[0]) < 6:
            return np.empty(0, np.int64)
        first, end = (
            trigrams.initials.searchsorted(words[0], side, trigrams.by_initials) for side in ("left", "right")
        )
        return trigrams.by_initials[first:end]

    def _best_concepts(self, scores: Singles, count: int) -> Ids:
        """By their best rows, the best first."""
        rows = np.flatnonzero(scores > 0.3 * scores.max(initial=0))
        if len(rows) > 4 * count:
            own = scores[rows]
            rows = rows[own >= np.partition(own, -4 * count)[-4 * count]]
        concepts = self._index.concept[rows[np.argsort(-scores[rows], kind="stable")]]
        return np.array(list(dict.fromkeys(concepts.tolist()))[:count], np.int32)

    def _typed_word(self, word: str) -> _TypedWord:
        index = self._index
        own, slips = index.stems_of(word), index.misspelt_as(word)
        # A word that the vocabulary has is seldom a slip for another.
        spelt = index.relatives(word)
        for stem, likeness in slips.items():
            spelt[stem] = max(spelt.get(stem, 0), likeness * (0.7 if own else 1))
        levels = [dict.fromkeys(own, 1.0), spelt | dict.fromkeys(own, 1.0)]
        levels.append(used := dict(levels[_BY_SPELLING]))
        for stem in own:
            span = slice(*index.stand_ins.indptr[stem : stem + 2])
            others = zip(
                index.stand_ins.indices[span].tolist(), index.stand_ins.data[span].tolist(), strict=True
            )
            used |= {other: strength for other, strength in others if strength > used.get(other, 0)}
        agreement = np.array([[level.get(stem, 0) for stem in used] for level in levels], np.float32)
        weight = (
            index.stem_weight[own[0]]
            if own
            else index.stem_weight[max(slips, key=slips.__getitem__)]
            if slips
            else 1
        )
        grams = [index.trigrams.number.get(gram, -1) for gram in trigrams_of(word)]
        return _TypedWord(float(weight), bool(own), np.array(list(used), np.int32), agreement, grams)


def _best_of_others(measures: Singles) -> Singles:
    """For each measure and concept, the highest that any other concept has."""
    ordered = np.sort(np.hstack([measures, np.zeros_like(measures[:, :1])]))
    first, second = ordered[:, -1:], ordered[:, -2:-1]
    others: Singles = np.where(measures == first, second, first)
    return others
