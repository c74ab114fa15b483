"""How many annotations each concept has in a very large store.

The counts only steer a search away from common concepts, so they are kept even when the store changes.
"""

import numpy as np

from wosr_kg.iterables import batched
from wosr_kg.scoring.arrays import Floats, Ids
from wosr_kg.search.live.annotation_sources import AnnotationSources, nth_annotation
from wosr_kg.search.live.weights_copy import WeightsCopy
from wosr_kg.store import sparql

VERY_MANY = 1_000_000  # annotations; with fewer, counting them saves less than it costs


class ConceptCounts:
    def __init__(self, copy: WeightsCopy) -> None:
        self._copy = copy
        self._counts = np.full(len(copy.iris), np.nan)

    @classmethod
    def if_worthwhile(cls, copy: WeightsCopy, sources: AnnotationSources) -> "ConceptCounts | None":
        large = (store for store in sources.stores if store.is_large)
        found = any(list(store.select(nth_annotation(store.terms, VERY_MANY))) for store in large)
        return cls(copy) if found else None

    def of(self, concepts: Ids, sources: AnnotationSources) -> Floats:
        """The stores are asked only for those that no earlier search has met."""
        new = concepts[np.isnan(self._counts[concepts])]
        counts = dict.fromkeys((self._copy.iris[concept] for concept in new.tolist()), 0)
        for store in sources.annotated_stores:
            for batch in batched(list(counts), store.most_values):
                asked = sparql.query("annotation-counts").bind(store.binding, concept=sparql.column(batch))
                for iri, count in store.select(asked):
                    counts[iri] += int(count)
        self._counts[new] = list(counts.values())
        return self._counts[concepts]
