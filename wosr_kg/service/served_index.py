"""One reading of the sources. It lives in a nameless file that the server and its workers all map."""

import os
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from wosr_kg.api.browser import Browser
from wosr_kg.api.index import Index
from wosr_kg.api.models import CHOICES
from wosr_kg.api.shared_index import SharedIndex
from wosr_kg.errors import WosrError
from wosr_kg.service.settling import Files


class Layout(NamedTuple):
    """What a worker needs to open the file."""

    key: bytes  # tells one reading from another
    shared: SharedIndex
    files: Files  # as they were read


class ServedIndex:
    """It owns `descriptor`. The file goes when the last request that uses it has ended."""

    def __init__(self, descriptor: int, layout: Layout) -> None:
        self.descriptor, self.layout = descriptor, layout
        self.index = layout.shared.open(descriptor)
        self.browser = Browser(self.index)
        self.knows = lru_cache(1 << 14)(self.browser.knows)
        self.size = len(self.index.concepts) + self.browser.annotation_count  # what a search may have to read

    def __del__(self) -> None:
        os.close(self.descriptor)

    @cached_property
    def with_sources(self) -> Index:
        return self.layout.shared.with_sources(self.index)

    def warm(self) -> None:
        """Load each compiled kernel and each table, so that no request waits for one."""
        index = self.index
        concepts = [*index.annotations(index.resources[0]), *index.concepts[:8]][-12:]
        for score in CHOICES["score"]:
            with suppress(WosrError):  # a score may not suit these settings
                index.search(concepts, score=score, top=50).to_dict()
        index.search(concepts, require=concepts[0])
        index.search({concepts[0]: 2, concepts[-1]: 2}, score="semsim", among=index.resources[:1]).to_dict()
        index.resource_similarities(index.resources[:2])
        index.lub(concepts[0], concepts[-1])
        self.browser.suggest("some words", 100)
        index.mentions("some words")
        self.browser.concept(None)
        self.browser.label(concepts[0])
