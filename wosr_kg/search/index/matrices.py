"""Similarities in bulk, as arrays in the order of the names that were given."""

from collections.abc import Iterable, Mapping
from functools import reduce
from operator import iadd
from typing import Any

import numpy as np

from wosr_kg.arguments import Names, is_frame, listed
from wosr_kg.errors import AmbiguousResourceError, UnknownResourceError, UsageError
from wosr_kg.records import Notice, warn
from wosr_kg.scoring.arrays import Floats, Ids
from wosr_kg.scoring.matcher import Matcher
from wosr_kg.scoring.scores import Scoring
from wosr_kg.search.index.numbering import Numbering

_PAIRS_AT_ONCE = 2048  # so few stay in the processor's cache between the passes over them
_PAIRS = "pairs must be a list of pairs of concepts, or a frame with two columns"


def concept_numbers(numbers: Numbering, names: Names) -> Ids:
    notices: list[Notice] = []
    found = numbers.many_concepts(listed(names, "concepts"), notices)
    warn(notices)
    return found


def pair_numbers(numbers: Numbering, pairs: Any) -> tuple[Ids, Ids]:
    """The first concept of each pair, and the second."""
    if is_frame(pairs):
        if len(pairs.columns) != 2:
            raise UsageError(f"{_PAIRS}, not {len(pairs.columns)}")
        first, second = (_column_numbers(numbers, pairs[title]) for title in pairs.columns)
        return first, second
    if isinstance(pairs, str | Mapping) or not isinstance(pairs, Iterable):
        raise UsageError(f"{_PAIRS}, not a {type(pairs).__name__}")
    rows = pairs.tolist() if isinstance(pairs, np.ndarray) else pairs if type(pairs) is list else list(pairs)
    notices, both = list[Notice](), np.empty((len(rows), 2), np.int32)
    for start in range(0, len(rows), _PAIRS_AT_ONCE):
        some = rows[start : start + _PAIRS_AT_ONCE]
        if not _are_sequences(some) or set(map(len, some)) != {2}:
            raise UsageError(_PAIRS)
        found = numbers.many_concepts(reduce(iadd, some, []), notices)
        both[start : start + len(some)] = found.reshape(-1, 2)
    warn(notices)
    return both[:, 0], both[:, 1]


def _are_sequences(rows: Iterable[object]) -> bool:
    return all(issubclass(kind, tuple | list) for kind in set(map(type, rows)))


def _column_numbers(numbers: Numbering, column: Any) -> Ids:
    if not hasattr(column, "factorize"):  # Polars
        distinct = column.unique()
        return np.asarray(column.replace_strict(distinct, concept_numbers(numbers, distinct.to_list())))
    places, distinct = column.factorize(use_na_sentinel=False)
    return np.asarray(concept_numbers(numbers, distinct.tolist())[places])


def resource_numbers(numbers: Numbering, names: Names) -> Ids:
    """-1 stands for a resource that has no annotations."""
    found, unknown = [], []
    for name in listed(names, "resources"):
        try:
            found.append(numbers.resource(name))
        except AmbiguousResourceError:
            raise
        except UnknownResourceError:
            found.append(-1)
            unknown.append(name)
    warn(Notice.about("unknown-resource", "resources with no annotations have NaN for their values", unknown))
    return np.array(found, np.int32)


def score_matrix(matcher: Matcher, scoring: Scoring, rows: Ids, columns: Ids) -> Floats:
    known = matcher.score_matrix(rows[rows >= 0], columns[columns >= 0], scoring)
    if known.shape == (len(rows), len(columns)):
        return known
    matrix = np.full((len(rows), len(columns)), np.nan)
    matrix[np.ix_(rows >= 0, columns >= 0)] = known
    return matrix


def condensed_distances(matcher: Matcher, scoring: Scoring, resources: Ids) -> Floats:
    """One less the mean of each pair's two scores, in the order of `scipy.spatial.distance.pdist`."""
    if scoring.takes("absent") or not scoring.measure.at_most_one:
        raise UsageError(
            f"{scoring.name} can exceed 1, so it gives no distance; choose another, such as semsim"
        )
    scores = score_matrix(matcher, scoring, resources, resources)
    rows = (1 - (scores[row, row + 1 :] + scores[row + 1 :, row]) / 2 for row in range(len(resources)))
    return np.concatenate([np.empty(0), *rows]).clip(0, 1)
