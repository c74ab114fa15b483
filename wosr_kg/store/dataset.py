"""Files and a store, held together for a series of queries."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from wosr_kg.iris import is_iri
from wosr_kg.iterables import batched
from wosr_kg.memo import Memo
from wosr_kg.records import Notice
from wosr_kg.settings import Settings
from wosr_kg.store import sparql
from wosr_kg.store.checksums import hashed, sums_of
from wosr_kg.store.embedded import MemoryStore
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.store.protocol import Reader, Row, Select
from wosr_kg.store.sparql import Query

_VALUES_AT_ONCE = 1000


def select_for(select: Select, query: Query, variable: str, iris: Iterable[str]) -> Iterator[Row]:
    """Run `query` for any number of IRIs, in batches that every store takes. Other text can match nothing."""
    for batch in batched(sparql.column(filter(is_iri, iris)), _VALUES_AT_ONCE):
        yield from select(query.bind(None, **{variable: batch}))


def instances_of(select: Select, *classes: str) -> set[str]:
    """Whatever is declared to be of one of these classes."""
    return {row[0] for row in select(sparql.query("declarations").bind(kind=sparql.column(classes)))}


def finds(select: Select, query: Query) -> bool:
    """Whether `query` has any row."""
    return bool(list(select(Query(query.prologue, f"{query.body}LIMIT 1"))))


@dataclass(frozen=True)
class ParsedFiles:
    """The sources that are not a store, as they stood at one moment. `stamp` covers their tables too."""

    stamp: Hashable
    triples: MemoryStore | None
    own_graphs: Sequence[str]
    prefixes: Prefixes
    notices: Sequence[Notice]


@dataclass(frozen=True)
class Dataset:
    """The sources, held for a series of queries."""

    settings: Settings
    files: ParsedFiles
    readers: Sequence[Reader]
    stored: Reader | None  # of the store or endpoint, if there is one
    as_of: str
    memo: Memo  # of what earlier reads of the same sources worked out

    def select(self, query: Query) -> Iterator[Row]:
        return chain.from_iterable(reader.select(query) for reader in self.readers)

    @property
    def notices(self) -> list[Notice]:
        return [*self.files.notices, *(self.stored.notices if self.stored else ())]

    @property
    def version(self) -> Hashable | None:
        """A value that changes whenever the sources do, or None if an endpoint cannot tell."""
        return None if self.triples_version is None else (self.files.stamp, self.triples_version)

    @property
    def triples_version(self) -> Hashable | None:
        """As `version`, but it stays the same when only a table changes."""
        versions = tuple(reader.version for reader in self.readers)
        return None if None in versions else versions

    def version_of(self, queries: Mapping[str, Query]) -> Hashable | None:
        """A value that changes whenever the rows of `queries` do, or None if a store cannot tell.

        It is a store's own version where there is one, and otherwise a checksum that takes one request.
        """
        versions: list[Hashable] = []
        for reader in self.readers:
            if reader.version is not None or not queries:
                versions.append(reader.version)
            elif (sums := sums_of(reader, {name: hashed(each) for name, each in queries.items()})) is None:
                return None
            else:
                versions.append(frozenset(sums.items()))
        return tuple(versions)
