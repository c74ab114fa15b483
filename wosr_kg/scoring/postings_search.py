"""The candidates for a search of a large collection, found through the resources that each concept annotates.

A first look close to the request finds a few good resources, whose scores set a bar. A second goes as far out
as pruning.py shows can matter for that bar.
"""

from functools import partial
from threading import Lock

import numpy as np

from wosr_kg.scoring.arrays import DECIMALS, Ids, Mask
from wosr_kg.scoring.kernels.brackets import Formula, bracket_rows
from wosr_kg.scoring.kernels.postings import (
    LONGEST_REQUEST,
    Gains,
    Postings,
    add_gains,
    find_postings,
    leading_rows,
    rows_reaching,
)
from wosr_kg.scoring.matcher import Matcher
from wosr_kg.scoring.measures import IDENTITY

# These only steer how much is read: the answer is the same with any values.
LEAST_SIZE = 2_000_000  # of a collection, in the time that a scan takes for one annotation
ROWS_FOR_EACH_HIT = 500
SCANS_FIRST = 3  # building postings takes about as long as these, and a lone search should not wait for it
_COST_OF_AN_EDGE = 16
_FIRST_LEVELS = 0.85, 0.65, 0.45  # as shares of the greatest similarity
# The gains that a candidate needs, in perfect matches. A wider margin takes more adding and leaves fewer
# candidates, which pays where the request's concepts are so common that they often meet by chance.
_MARGINS, _COMMON = (0.5, 1.1), 0.1

_EVERY_ROW = np.empty(0, np.bool_)


class PostingsSearch:
    """It belongs to one matcher."""

    def __init__(self) -> None:
        self._postings: Postings | None = None
        self._scans = 0  # so far, or -1 once the collection is known to be small
        self._lock = Lock()

    def prepare(self, matcher: Matcher) -> None:
        with self._lock:
            if self._postings is None and _is_large(matcher):
                information, top = matcher.weights.information, matcher.hierarchy.top
                self._postings = find_postings(matcher.annotated, information, matcher.collection, top)
                # Once glibc has been given back a block this large, it keeps smaller ones for reuse.
                # Having the system clear them anew for each search would take as long as the search.
                np.empty(31 << 20, np.uint8)

    def candidates(
        self,
        matcher: Matcher,
        request: Ids,
        formula: Formula,
        top: int,
        threshold: float,
        allowed: Mask | None,
    ) -> Ids | None:
        """Ascending rows that hold every hit, or None where a scan of all is sooner done."""
        if self._scans < 0 or len(request) > LONGEST_REQUEST:
            return None
        collection, weights = matcher.collection, matcher.weights
        has_top = top * ROWS_FOR_EACH_HIT <= len(collection.row)
        if not (has_top or threshold) or not (postings := self._if_repaid(matcher)) or formula.factors[0, 1]:
            return None
        mask, count = _EVERY_ROW if allowed is None else allowed, len(collection.row)
        gains_above = partial(add_gains, matcher.hierarchy, weights, postings, formula, request, count, mask)
        greatest = 1.0 if formula.measure.at_most_one else float(weights.information[request].mean())

        bar, margin = threshold, _MARGINS[1]
        for share in _FIRST_LEVELS if has_top else ():
            if not (gains := gains_above(share * greatest)).unit:
                return None
            bar = max(bar, _bar(matcher, request, formula, gains, top))
            margin = _MARGINS[0] + (_MARGINS[1] - _MARGINS[0]) * min(gains.work / count / _COMMON, 1.0)
            if bar > threshold:
                break

        if not (gains := gains_above(_level(formula, bar, margin * greatest))).unit:
            return None
        return rows_reaching(gains, formula.factors, collection, bar)

    def _if_repaid(self, matcher: Matcher) -> Postings | None:
        if self._postings is None:
            self._scans = self._scans + 1 if _is_large(matcher) else -1
            if self._scans > SCANS_FIRST:
                self.prepare(matcher)
        return self._postings


def _is_large(matcher: Matcher) -> bool:
    annotations = len(matcher.collection.columns)
    return annotations + _COST_OF_AN_EDGE * min(len(matcher.hierarchy.parents), annotations) >= LEAST_SIZE


def _bar(matcher: Matcher, request: Ids, formula: Formula, gains: Gains, top: int) -> float:
    """A score that `top` rows are known to reach."""
    rows = leading_rows(gains, 2 * top + 10)
    lubs = matcher.lubs_for(request, rows)
    lower = bracket_rows(lubs, matcher.weights.information, matcher.collection, formula, rows).lower
    return float(np.sort(lower)[-top]) if len(lower) >= top else 0.0


def _level(formula: Formula, bar: float, margin: float) -> float:
    """One that leaves a resource of any size short of the bar by about `margin`, unless it has gains."""
    if formula.measure == IDENTITY:  # nothing but a concept itself is near it
        return 0.0
    least_sum = (bar - 10.0**-DECIMALS) / (formula.factors[:, 0] + bar * formula.factors[:, 2]).max()
    return float(max(least_sum - margin, 0.75 * least_sum, 0.0) / formula.importance.sum())
