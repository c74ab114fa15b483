"""What every store offers. One contract suite holds the embedded and the remote store to it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from pyoxigraph import Triple

from wosr_kg.store.sparql import Query

# The text of each projected variable, in order: an IRI, a literal's lexical form, or "" if unbound.
# A blank node is "_:" and a label, or an IRI that starts with "urn:wosr:blank:".
Row = tuple[str, ...]
Select = Callable[[Query], Iterator[Row]]


class Reader(Protocol):
    """A store, held for a series of queries."""

    @property
    def written(self) -> Mapping[str, str]:
        """The graphs that wosr wrote, each with the digest that `Store.write` was given."""

    @property
    def version(self) -> str | None:
        """Text that changes whenever the store's content does, or None if the store cannot tell."""

    def graphs(self) -> Sequence[str]:
        """Every named graph that can be read, whatever the union was narrowed to."""

    def select(self, query: Query, *, graph: str | None = None) -> Iterator[Row]:
        """Every row of the answer, over the union that was asked for or over one `graph`.

        Rows come in no order and may repeat. Raises `StoreError` rather than end early.
        A triple that is in two graphs may match twice, so aggregates should use DISTINCT.
        """


class Store(Protocol):
    @property
    def name(self) -> str:
        """The store as messages name it, without credentials."""

    def read(self, graphs: Sequence[str] = ()) -> AbstractContextManager[Reader]:
        """Read the union of `graphs`; by default, of the default graph and all but the system's graphs.

        Nothing of an unfinished write is seen. Raises `StoreChangedError`, at the latest on
        leaving the context, if wosr replaced or dropped a graph meanwhile.
        """

    def write(self, graph: str, triples: Iterable[Triple], digest: str) -> int:
        """Make `triples` the content of `graph`, all or nothing as `read` sees it, and count them.

        Raises `StoreError` if the graph holds triples that wosr did not write.
        """

    def drop(self, graph: str) -> None:
        """Remove a graph, all or nothing. Raises `StoreError` unless wosr wrote it."""

    def tidy(self, graph: str) -> None:
        """Finish or undo an interrupted write of `graph`. `write` and `drop` do so themselves.

        Call it in the place of a write that is skipped because the digest is the same.
        """
