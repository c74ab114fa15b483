"""An index in a file that several processes map, so that they hold it in memory only once."""

import mmap
import pickle
from collections.abc import Sequence
from typing import BinaryIO, NamedTuple

from wosr_kg.api.browser import Browser
from wosr_kg.api.index import Index
from wosr_kg.names.suggest import Words
from wosr_kg.search.index import file
from wosr_kg.settings import Settings
from wosr_kg.sources.sources import Sources


class SharedIndex(NamedTuple):
    """What it takes to open such a file. The file must be one that nobody else can write to."""

    sources: Sequence[str]
    settings: Settings
    words_start: int

    @classmethod
    def write(cls, index: Index, sources: Sequence[str], stream: BinaryIO) -> "SharedIndex":
        stream.writelines(file.blocks(index.snapshot))
        shared = cls(sources, index.settings, stream.tell())
        pickle.dump(Words.of(index.snapshot.lexicon), stream)
        return shared

    def open(self, descriptor: int) -> Browser:
        content = mmap.mmap(descriptor, 0, access=mmap.ACCESS_COPY)
        index = Index(file.unpack(content), self.settings)
        return Browser(index, lambda: pickle.loads(content[self.words_start :]))

    def with_sources(self, index: Index) -> Index:
        """The index with its sources open again, as `where` needs. Raises `SourceError` or `StoreError`."""
        if file.saved_among(self.sources):
            return index
        return Index(index.snapshot, self.settings, sources=Sources(self.sources, self.settings))
