"""How like a typed name each concept's names are: a shortlist of concepts, and measures of each.

chances.py turns the measures into a score. After any change here, run scripts/train-lookup.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from wosr_kg.names.embedding import unit_rows
from wosr_kg.names.name_tables import NameTables
from wosr_kg.names.ranking.meaning_space import TypedMeaning
from wosr_kg.names.word_index import weighted_sum
from wosr_kg.scoring.arrays import Ids, Singles

_SHORTLIST = 30
# Words agree at three levels, each of which includes those before it.
_BY_STEM, _BY_SPELLING, _BY_USE = range(3)

Places = NDArray[np.int64]


class Shortlist(NamedTuple):
    concepts: Ids
    rows: Places  # of each concept, the name that is most alike
    measures: Singles  # a row for each concept


class _TypedWord(NamedTuple):
    weight: float
    is_known: bool
    stems: Ids  # that it agrees with
    agreement: Singles  # with each of them, at each level


class _Measures(NamedTuple):
    """Each is an array over the shortlist's rows, or in `pooled` over its concepts."""

    main: list[NDArray[Any]]  # the first says best which of a concept's names is meant
    minor: list[NDArray[Any]]
    pooled: list[NDArray[Any]]


class Likeness:
    def __init__(self, tables: NameTables) -> None:
        self._tables, self._index = tables, tables.words
        self._typed = lru_cache(1 << 12)(self._typed_word)

    def shortlist(self, words: Sequence[str], meaning: TypedMeaning | None, size: int) -> Shortlist | None:
        """None if no name is at all alike."""
        index, text = self._index, " ".join(words)
        may_slip = not (meaning and meaning.is_common_word)  # "puppy" is no slip for "poppy"
        typed = [self._typed(word, may_slip) for word in words]
        weights = np.array([word.weight for word in typed], np.float32)
        by_letters, norm = self._tables.trigrams.cosines(words)
        abbreviated = np.zeros(len(index.texts), np.bool_)
        rough = by_letters + self._by_words(typed)
        if spelt_out := self._tables.rows_by_initials.get(text):
            abbreviated[spelt_out] = True
            rough[spelt_out] += 0.5
        concepts = self._best_concepts(rough, size := max(size, _SHORTLIST))
        if meaning:
            concepts = np.union1d(concepts[: size // 2], self._best_concepts(meaning.cosines, size))
        if not len(concepts):
            return None
        counts = index.first_row[concepts + 1] - index.first_row[concepts]
        starts = counts.cumsum() - counts
        rows = np.repeat(index.first_row[concepts] - starts, counts) + np.arange(counts.sum())

        groups = [self._agreement(typed, weights, rows, starts), self._spelling(text, by_letters, norm, rows)]
        if meaning:
            groups.append(_nearness(meaning, weights, rows, starts))
        groups[0].minor.extend([abbreviated[rows], index.is_label[rows]])
        best, measures = _by_concept(groups, starts, counts)
        about = [  # the typed name and the vocabulary, which are the same for every concept
            1 / len(words),
            min(len(text), 30) / 30,
            sum(word.is_known for word in typed) / len(typed),
            np.log(len(index.first_row)) / 10,
            min(len(index.texts) / len(index.first_row), 4) / 4,
        ]
        shared = np.broadcast_to(np.array(about)[:, None], (len(about), len(concepts)))
        return Shortlist(concepts, rows[best], np.vstack([*measures, shared], dtype=np.float32).T)

    def _agreement(
        self, typed: Sequence[_TypedWord], weights: Singles, rows: Places, starts: Places
    ) -> _Measures:
        """Word by word: how much of what was typed a name has, and how much of the name was typed."""
        index, lengths, each = self._index, self._index.length[rows], np.arange(len(rows))
        stems = index.row_stems[rows, : lengths.max()].T
        agreeing = np.zeros((3, len(typed), len(index.stems) + 1), np.float32)
        for place, word in enumerate(typed):
            agreeing[:, place, word.stems] = word.agreement
        pairs = agreeing.take(stems, axis=2)  # by level, typed word, word of the name, and row
        found, used, spelt = pairs.max(axis=2), pairs.max(axis=1), pairs[_BY_SPELLING]
        shares, own_weights = weights / weights.sum(), index.stem_weight[stems]
        recall, precision = shares @ found, (used * own_weights).sum(axis=1) / index.row_weight[rows]
        both = 2 * recall * precision / (recall + precision + 1e-6)
        minor = [
            both[_BY_STEM],
            *recall,
            *precision,
            *((1 - found[1:]) * weights[:, None]).max(axis=1),  # the weightiest word that it lacks
            *((1 - used[1:]) * own_weights).max(axis=1),  # and that it adds
            found[_BY_SPELLING].min(axis=0),  # whether it lacks any
            np.where(own_weights > 0, used[_BY_SPELLING], 1).min(axis=0),  # or adds any
            ((spelt[:-1, :-1] * spelt[1:, 1:]).sum(axis=(0, 1)) / max(len(typed) - 1, 1)).clip(
                max=1
            ),  # order
            spelt[0, 0],  # the first words
            pairs[_BY_USE, -1, lengths - 1, each],  # the last words
            found[_BY_SPELLING, -1],
            used[_BY_SPELLING, lengths - 1, each],
            (lengths - len(typed)).clip(-3, 3) / 3,
        ]
        in_any_name = shares @ np.maximum.reduceat(found, starts, axis=2)
        main = [both[_BY_USE], both[_BY_SPELLING], 1 / lengths, index.row_weight[rows].clip(max=4) / 4]
        return _Measures(main, minor, list(in_any_name))

    def _spelling(self, text: str, by_letters: Singles, norm: float, rows: Places) -> _Measures:
        cosines, ratio = by_letters[rows], self._tables.trigrams.norms[rows] / norm
        names = [self._index.texts[row] for row in rows.tolist()]
        edits = process.cdist([text], names, scorer=fuzz.ratio)[0] / 100
        return _Measures(
            [cosines, edits], [cosines * ratio, cosines / ratio], []
        )  # each one's share of the other

    def _by_words(self, typed: Sequence[_TypedWord]) -> Singles:
        """For every row, roughly the weight of the words that agree over that of all."""
        stems = np.concatenate([word.stems for word in typed])
        weights = np.concatenate([word.agreement[_BY_USE] ** 2 * (2 * word.weight) for word in typed])
        shared = weighted_sum(self._index.stem_rows, stems, weights)
        return shared / (self._index.row_weight + np.float32(sum(word.weight for word in typed)))

    def _best_concepts(self, scores: Singles, count: int) -> Ids:
        """By their best rows, the best first."""
        rows = np.flatnonzero(scores > 0.3 * scores.max())
        if len(rows) > 4 * count:
            own = scores[rows]
            rows = rows[own >= np.partition(own, -4 * count)[-4 * count]]
        concepts = self._index.concept[rows[np.argsort(-scores[rows], kind="stable")]]
        return np.array(list(dict.fromkeys(concepts.tolist()))[:count], np.int32)

    def _typed_word(self, word: str, may_slip: bool) -> _TypedWord:
        similar, own = self._tables.similar, self._index.stems_of(word)
        slips = similar.misspelt_as(word) if may_slip else {}
        # A word that the vocabulary has is seldom a slip for another.
        likely_slips = {stem: likeness * (0.7 if own else 1) for stem, likeness in slips.items()}
        same = dict.fromkeys(own, 1.0)
        spelt = _highest(same, similar.relatives(word), likely_slips)
        used = _highest(spelt, *map(similar.stand_ins, own))
        agreement = np.array(
            [[level.get(stem, 0) for stem in used] for level in (same, spelt, used)], np.float32
        )
        meant = own or sorted(slips, key=slips.__getitem__, reverse=True)
        weight = self._index.stem_weight.item(meant[0]) if meant else 1
        return _TypedWord(weight, bool(own), np.array(list(used), np.int32), agreement)


def _nearness(meaning: TypedMeaning, weights: Singles, rows: Places, starts: Places) -> _Measures:
    """Of the name and of each of its words: to each row, and to the centre of each concept's rows."""
    vectors = meaning.rows[rows]
    sums = np.add.reduceat(vectors, starts)
    cohesion = np.linalg.norm(sums, axis=1) / np.diff(starts, append=len(rows))
    centres = unit_rows(sums)
    by_row, by_concept, near = meaning.words @ vectors.T, meaning.words @ centres.T, centres @ meaning.name
    # A concept in a crowd is near to many names, so what sets it apart from the shortlist counts too.
    among, middle, pull = centres @ centres.T, centres.mean(axis=0), np.exp(15 * near)
    np.fill_diagonal(among, 0)
    pooled = [
        near,
        weights @ by_concept / weights.sum(),
        by_concept.min(axis=0),
        by_concept[0],
        by_concept[-1],
        cohesion,
        np.sort(among)[:, -4:].mean(axis=1),
        among @ pull / pull.sum(),
        unit_rows(centres - middle) @ unit_rows((meaning.name - middle)[None])[0],
    ]
    return _Measures([2 * meaning.cosines[rows]], [by_row[-1], by_row.min(axis=0)], pooled)


def _by_concept(
    groups: Sequence[_Measures], starts: Places, counts: Places
) -> tuple[Places, list[NDArray[Any]]]:
    """The place of each concept's best name, and the concept's measures."""
    main = np.array([measure for group in groups for measure in group.main], np.float32)
    minor = np.array([measure for group in groups for measure in group.minor], np.float32)
    best = np.lexsort((-np.sum([group.main[0] for group in groups], axis=0), np.repeat(starts, counts)))[
        starts
    ]
    highest, mean = np.maximum.reduceat(main, starts, axis=1), np.add.reduceat(main, starts, axis=1) / counts
    compared = np.vstack([highest, mean, *(measure for group in groups for measure in group.pooled)])
    ordered = np.sort(np.hstack([compared, np.zeros_like(compared[:, :1])]))
    rival = np.where(
        compared == ordered[:, -1:], ordered[:, -2:-1], ordered[:, -1:]
    )  # the best of the others
    of_label = main[:, starts]
    return best, [main[:, best], minor[:, best], of_label, compared, compared - rival, np.log(counts) / 3]


def _highest(first: dict[int, float], *others: dict[int, float]) -> dict[int, float]:
    merged = dict(first)
    for other in others:
        merged |= {stem: likeness for stem, likeness in other.items() if likeness > merged.get(stem, 0)}
    return merged
