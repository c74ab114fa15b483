"""An index in a file that several processes map, so that they hold it in memory only once."""

import io
import mmap
import pickle
from collections.abc import Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from wosr_kg.api.index import Index
from wosr_kg.search.index import file
from wosr_kg.settings import Settings
from wosr_kg.sources.sources import Sources

_ALIGNMENT = 64


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A dtype that is unpickled as usual is a copy, which NumPy's fast paths do not know."""
        is_plain = isinstance(value, np.dtype) and value.fields is None
        return (np.dtype, (value.str,)) if is_plain else NotImplemented


class SharedIndex(NamedTuple):
    """What it takes to open such a file. The file must be one that nobody else can write to."""

    sources: Sequence[str]
    settings: Settings
    tables: Sequence[slice]  # where the look-up's tables stand: their pickle, and then each of their arrays

    @classmethod
    def write(cls, index: Index, sources: Sequence[str], stream: BinaryIO) -> "SharedIndex":
        stream.writelines(file.blocks(index.snapshot_to_keep()))
        index.names.prepare()  # so that the tables hold all that these build
        index.mentions("some words")
        arrays: list[pickle.PickleBuffer] = []
        _Pickler(pickled := io.BytesIO(), protocol=5, buffer_callback=arrays.append).dump(index.names.tables)
        places = []
        for block in (pickled.getbuffer(), *(array.raw() for array in arrays)):
            stream.write(bytes(-stream.tell() % _ALIGNMENT))
            places.append(slice(stream.tell(), stream.tell() + len(block)))
            stream.write(block)
        return cls(sources, index.settings, places)

    def open(self, descriptor: int) -> Index:
        content = mmap.mmap(descriptor, 0, access=mmap.ACCESS_COPY)
        index = Index(file.unpack(content), self.settings)
        pickled, *arrays = (memoryview(content)[place] for place in self.tables)
        index.names.tables = pickle.loads(pickled, buffers=arrays)
        index.ranker.prepare()
        return index

    def with_sources(self, index: Index) -> Index:
        """The index with its sources open again, as `where` needs. Raises `SourceError` or `StoreError`."""
        if file.saved_among(self.sources):
            return index
        return Index(
            index.snapshot, self.settings, sources=Sources(self.sources, self.settings), names=index.names
        )
