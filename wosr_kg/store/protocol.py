"""What every store offers. One contract suite holds the embedded and the remote store to it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from pyoxigraph import Quad, Triple

from wosr_kg.records import Notice
from wosr_kg.store.sparql import Query

# The text of each projected variable, in order: an IRI, a literal's lexical form, or "" if unbound.
# A blank node is "_:" and a label, or an IRI that starts with "urn:wosr:blank:".
Row = tuple[str, ...]
Select = Callable[[Query], Iterator[Row]]


class Content(NamedTuple):
    """What a graph is to hold. `digest` stands for the input, and is None only to drop the graph."""

    graph: str
    triples: Iterable[Triple | Quad]  # a quad's own graph is ignored
    digest: str | None


class Reader(Protocol):
    """A store, held for a series of queries."""

    @property
    def written(self) -> Mapping[str, str]:
        """The graphs that wosr wrote, each with the digest that `Store.write` was given."""

    @property
    def version(self) -> str | None:
        """Text that changes whenever the store's content does, or None if the store cannot tell."""

    @property
    def software(self) -> str:
        """The engine in lower case, such as "oxigraph", "virtuoso" or "jena"; any other text if unknown."""

    @property
    def notices(self) -> Sequence[Notice]:
        """About the state of the store."""

    def place_of(self, graph: str) -> str:
        """The name by which a GRAPH pattern finds what wosr wrote to `graph`, even during a write."""

    def checksum(self, graph: str) -> str:
        """Text that changes with any triple of one graph. The store reads them all for it."""

    def is_intact(self, graph: str) -> bool | None:
        """Whether a graph is as wosr wrote it, or None if no checksum was recorded."""

    def graphs(self) -> Sequence[str]:
        """Every named graph that can be read, whatever the union was narrowed to."""

    def select(self, query: Query, *, graph: str | None = None) -> Iterator[Row]:
        """Every row of the answer, over the union that was asked for or over one `graph`.

        Rows come in no order and may repeat. Raises `StoreError` rather than end early.
        A triple that is in two graphs may match twice, so aggregates should use DISTINCT.
        Threads may call this at once.
        """


class Store(Protocol):
    @property
    def name(self) -> str:
        """The store as messages name it, without credentials."""

    def read(self, graphs: Sequence[str] = (), *, resume: bool = False) -> AbstractContextManager[Reader]:
        """Read the union of `graphs`; by default, of the default graph and all but the system's graphs.

        Nothing of an unfinished write is seen. Raises `StoreChangedError`, at the latest on leaving the
        context, if wosr replaced or dropped a graph meanwhile. `resume` saves an endpoint a request: it
        assumes the graphs of the last read, and so raises that error also if they changed before this one.
        """

    def commit(self, contents: Sequence[Content], *, force: bool = False) -> list[int]:
        """Give several graphs their content, all or nothing as `read` sees it, and count their triples.

        Raises `StoreError` if wosr did not write one of the graphs or, without `force`, if an edit
        to one might be lost.
        """

    def write(self, graph: str, triples: Iterable[Triple], digest: str) -> int:
        """`commit` for one graph."""

    def drop(self, graph: str, *, force: bool = False) -> None:
        """Remove a graph, with the guards of `commit`."""

    def tidy(self, graph: str, *, force: bool = False) -> None:
        """Finish or undo an interrupted write of `graph`. `commit` and `drop` do so themselves.

        Call it in the place of a write that is skipped because the digest is the same.
        """


class Connection(Protocol):
    """A store as it is, with no union and nothing hidden. `StoreReader` and `Writer` work through it."""

    name: str

    def rows(self, query: Query) -> Iterator[Row]: ...

    def long_rows(self, query: Query) -> Iterator[Row]:
        """`rows` for a query that reads a whole graph, and may take long."""

    def update(self, update: Query) -> None: ...

    def fill(self, staging: str, triples: Iterable[Triple | Quad], graph: str) -> None:
        """Add to a scratch graph the triples that are meant for `graph`."""

    def copy(self, source: str, target: str, *, unless_in: str) -> None:
        """Add to `target` the triples of `source` that a third graph lacks, and maybe others of them."""

    def subtract(self, scratch: str, graph: str) -> None:
        """Remove the triples of a scratch graph from `graph`. They may go from the scratch graph too."""

    def clear(self, scratch: str) -> None:
        """Remove a scratch graph, if it is there."""
