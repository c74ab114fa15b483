"""An index in a file that several processes map, so that they hold it in memory only once."""

import mmap
import pickle
from collections.abc import Sequence
from typing import BinaryIO, NamedTuple

from wosr_kg.api.index import Index
from wosr_kg.search.index import file
from wosr_kg.settings import Settings
from wosr_kg.sources.sources import Sources


class SharedIndex(NamedTuple):
    """What it takes to open such a file. The file must be one that nobody else can write to."""

    sources: Sequence[str]
    settings: Settings
    tables_start: int

    @classmethod
    def write(cls, index: Index, sources: Sequence[str], stream: BinaryIO) -> "SharedIndex":
        stream.writelines(file.blocks(index.snapshot_to_keep()))
        shared = cls(sources, index.settings, stream.tell())
        index.names.prepare()  # so that the tables hold all that these build
        index.mentions("some words")
        pickle.dump(index.names.tables, stream)
        return shared

    def open(self, descriptor: int) -> Index:
        content = mmap.mmap(descriptor, 0, access=mmap.ACCESS_COPY)
        index = Index(file.unpack(content), self.settings)
        index.names.tables = pickle.loads(content[self.tables_start :])
        index.ranker.prepare()
        return index

    def with_sources(self, index: Index) -> Index:
        """The index with its sources open again, as `where` needs. Raises `SourceError` or `StoreError`."""
        if file.saved_among(self.sources):
            return index
        return Index(
            index.snapshot, self.settings, sources=Sources(self.sources, self.settings), names=index.names
        )
