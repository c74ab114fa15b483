"""What a long batch shares. Its requests repeat the same concepts, so each is matched with every row once."""

from threading import Lock

import numpy as np

from wosr_kg.scoring.arrays import Ids, Singles
from wosr_kg.scoring.kernels.best_matches import MOST_LINES, add_lines, fill_lines
from wosr_kg.scoring.kernels.brackets import Formula
from wosr_kg.scoring.kernels.lanes import LANES, Bytes
from wosr_kg.scoring.matcher import Matcher
from wosr_kg.scoring.measures import Measure

NO_SUMS = np.empty(0, np.float32)
MOST_BYTES = 1 << 30
LEAST_ANNOTATIONS = 400_000  # a scan of fewer is as quick
# So many lines take as long to fill as a scan. The table waits until scans have cost as much as it will.
COLUMNS_FOR_A_SCAN = 5


class BatchTable:
    def __init__(self) -> None:
        self._filled: tuple[Measure, Bytes] | None = None
        self._scans, self._lock = 0, Lock()

    def sums(self, matcher: Matcher, request: Ids, formula: Formula) -> Singles:
        """What a scan would find, if the table has been worth filling and holds this request; else none."""
        concepts = matcher.collection.concept
        if len(request) > MOST_LINES or not formula.measure.at_most_one or formula.importance.min() < 1:
            return NO_SUMS
        self._scans += 1
        # The lock is never released: one thread fills the table, and the others scan meanwhile.
        if self._scans * COLUMNS_FOR_A_SCAN > len(concepts) and self._lock.acquire(blocking=False):
            self._fill(matcher, formula)
        if not self._filled or self._filled[0] != formula.measure:
            return NO_SUMS
        columns = concepts.searchsorted(request).astype(np.int32)
        if concepts.take(columns, mode="clip").data != request.data:
            return NO_SUMS
        return add_lines(self._filled[1], columns)

    def _fill(self, matcher: Matcher, formula: Formula) -> None:
        collection, alike = matcher.collection, formula._replace(importance=np.ones(LANES))
        shape = len(collection.concept), len(collection.row)
        if len(collection.columns) >= LEAST_ANNOTATIONS and shape[0] * shape[1] <= MOST_BYTES:
            table = np.empty(shape, np.uint8)
            for first in range(0, len(table), LANES):
                lubs = matcher.all_lubs(collection.concept[first : first + LANES])
                fill_lines(table[first : first + LANES], lubs, matcher.weights.information, collection, alike)
            self._filled = formula.measure, table
