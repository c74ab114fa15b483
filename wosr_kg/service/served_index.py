"""One reading of the sources. It lives in a nameless file that the server and its workers all map."""

import mmap
import os
import pickle
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from wosr_kg.api.browser import Browser
from wosr_kg.api.index import Index
from wosr_kg.errors import WosrError
from wosr_kg.names.suggest import Suggester, Words
from wosr_kg.scoring.scores import SCORES
from wosr_kg.search.index import file
from wosr_kg.settings import Settings


class Layout(NamedTuple):
    """What it takes to open an served's file."""

    key: bytes  # tells serveds apart
    settings: Settings
    words_start: int


def write_index(index: Index, descriptor: int) -> Layout:
    with os.fdopen(descriptor, "wb") as stream:
        stream.writelines(file.blocks(index.snapshot))
        layout = Layout(os.urandom(8), index.settings, stream.tell())
        pickle.dump(Words.of(index.snapshot.lexicon), stream)
    return layout


class ServedIndex:
    """It owns `descriptor`. The file goes when the last request that uses the served has ended."""

    def __init__(self, descriptor: int, layout: Layout) -> None:
        self.descriptor, self.layout = descriptor, layout
        self._content = mmap.mmap(descriptor, 0, access=mmap.ACCESS_COPY)
        self.index = index = Index(file.unpack(self._content), layout.settings)
        self.browser = Browser(index)
        self.label = lru_cache(1 << 16)(index.snapshot.lexicon.label)
        self.knows = lru_cache(1 << 14)(
            lambda name: len(index.snapshot.lexicon.matches(name, index.prefixes)) == 1
        )

    def __del__(self) -> None:
        os.close(self.descriptor)

    @cached_property
    def suggester(self) -> Suggester:
        words = pickle.loads(self._content[self.layout.words_start :])
        return Suggester(self.index.snapshot.lexicon, self.index.prefixes, words)

    def warm(self) -> None:
        """Load each compiled kernel, so that no request waits for one."""
        index = self.index
        concepts = [*index.annotations(index.resources[0]), *index.concepts[:8]][-12:]
        for score in SCORES:
            with suppress(WosrError):  # a score may not suit these settings
                index.search(concepts, score=score, top=50).to_dict()
        index.search(concepts, require=concepts[0])
        index.lub(concepts[0], concepts[-1])
