"""What an open Graph keeps of the names in its sources, and how each question shows that it still holds.

All labels are read once, and kept while the sources keep their version. An endpoint has none, so there the
names that a question used are looked up again, in the request that fetches the labels of its answer.
"""

from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

from wosr_kg.iterables import batched
from wosr_kg.memo import Memo
from wosr_kg.names.labels import ALL_PROPERTIES, Labels, labels_query
from wosr_kg.search.live.compound_queries import in_order, select_together
from wosr_kg.search.live.kept_labels import KeptLabels
from wosr_kg.store import sparql
from wosr_kg.store.dataset import Dataset
from wosr_kg.store.protocol import Row

T = TypeVar("T")

_NAMES_LOOKED_UP = 40  # more of them cost as much as reading every label
_SUBJECTS_AT_ONCE = 1000


class OutdatedNamesError(Exception):
    """What was kept of the names no longer holds."""


class KeptNames:
    """One question's use of `memo`, which holds what earlier ones have read."""

    def __init__(self, dataset: Dataset, memo: Memo) -> None:
        self._dataset, self._memo = dataset, memo
        self._read_now: set[str] = set()
        self._names: set[str] = set()
        self._named: set[str] = set()
        self.version = dataset.version or dataset.files.stamp
        self.may_be_outdated = False

    def get(self, name: str, read: Callable[[], T]) -> T:
        def reading_now() -> T:
            self._read_now.add(name)
            return read()

        kept = self._memo.get(name, self.version, reading_now)
        self.may_be_outdated |= self._dataset.version is None and name not in self._read_now
        return kept

    def labels(self) -> KeptLabels:
        return self.get("labels", lambda: KeptLabels(self._dataset))

    def rely_on(self, name: str, iris: Iterable[str] = ()) -> None:
        """Note that the labels took `name` for these IRIs, or for none."""
        self.labels()
        self._names.add(name)
        self._named.update(iris)

    def confirm_all(self) -> None:
        """Raises `OutdatedNamesError` if any label has changed."""
        if self.may_be_outdated and KeptLabels(self._dataset).rows != self.labels().rows:
            raise OutdatedNamesError

    def confirm_and_read(self, subjects: Collection[str]) -> Labels:
        """The labels of `subjects`, as they are now. Raises `OutdatedNamesError` for a name relied on."""
        if len(self._names) > _NAMES_LOOKED_UP:
            self.confirm_all()
        looks_up = self.may_be_outdated and 0 < len(self._names) <= _NAMES_LOOKED_UP
        asked, named = (labels_query(ALL_PROPERTIES), self._named) if looks_up else (labels_query(), set())

        about: list[Row] = []
        looked_up: list[Row] = []
        for place, batch in enumerate(batched(sorted({*subjects, *named}), _SUBJECTS_AT_ONCE)):
            queries = {"about": asked.bind(subject=sparql.column(batch))}
            if looks_up and not place:
                queries["looked up"] = self.labels().look_up(self._names, named)
            for reader in self._dataset.readers:
                rows = select_together(in_order(reader), queries)
                about += rows["about"]
                looked_up += rows.get("looked up", ())
        if looks_up and not self.labels().hold(named, about, looked_up):
            raise OutdatedNamesError
        return Labels(about, self._dataset.settings.language)
