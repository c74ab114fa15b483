"""What every source of annotations offers, be it a table, a frame, a mapping or triples."""

from collections.abc import Sequence
from typing import Protocol

from wosr_kg.annotations.pairs import Pairs
from wosr_kg.records import Notice


class AnnotationSource(Protocol):
    @property
    def pairs(self) -> Pairs:
        """Its annotations and statements of absence, with the concepts as it wrote them."""

    @property
    def notices(self) -> Sequence[Notice]:
        """About what it had to leave out."""
