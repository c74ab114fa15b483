"""The part of the weighted ontology that a live search has needed so far."""

from collections.abc import Iterable

import numpy as np

from wosr_kg.concepts.stored_weights import StoredWeights
from wosr_kg.errors import StoreChangedError
from wosr_kg.scoring.arrays import Ids, positions
from wosr_kg.scoring.hierarchy import Hierarchy, Weights


class Fragment:
    """It holds every upper bound of each of its concepts, so their lubs are those of the whole.

    Concepts are numbered in the order of their IRIs, so their numbers change as it grows.
    """

    def __init__(self, paths: StoredWeights, concepts: Iterable[str]) -> None:
        self._paths = paths
        self._values: dict[str, tuple[float, float, int]] = {}
        self.parents: dict[str, set[str]] = {}
        self.include(concepts)

    def include(self, concepts: Iterable[str]) -> None:
        """Siblings share their parents, so paths are followed only from the parents that are new."""
        if missing := set(concepts) - self._values.keys():
            parents = self._add(missing) - self._values.keys()
            self._add(self._paths.upper_bounds(sorted(parents)) - self._values.keys())
            self._number(missing)

    def numbered(self, concepts: Iterable[str]) -> Ids:
        return np.array([self.numbers[iri] for iri in concepts], np.int32)

    def _add(self, concepts: set[str]) -> set[str]:
        """Gives their parents."""
        named = set()
        for concept, parent, weight, information, rank in self._paths.weights_of(sorted(concepts)):
            self._values[concept] = float(weight), float(information), int(rank)
            parents = self.parents.setdefault(concept, set())
            if parent:
                parents.add(parent)
                named.add(parent)
        return named

    def _number(self, expected: Iterable[str]) -> None:
        self.iris = sorted(self._values)
        self.numbers = {iri: number for number, iri in enumerate(self.iris)}
        try:
            self.numbered(expected)
            self.hierarchy = Hierarchy.of(
                [[self.numbers[iri] for iri in self.parents[child]] for child in self.iris]
            )
        except KeyError as error:
            raise StoreChangedError(
                f"the stored weights lack {error.args[0]}; run wosr weigh again"
            ) from error
        weight, information, rank = np.array([self._values[iri] for iri in self.iris]).T.copy()
        order = np.argsort(rank).astype(np.int32)
        self.weights = Weights(weight, information, positions(order), order)
