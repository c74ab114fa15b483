"""The weighted ontology as an open Graph keeps it between searches, for as long as the weights are fresh."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wosr_kg import progress
from wosr_kg.concepts.rules import Meaning
from wosr_kg.concepts.weighted_ontology import WeightedOntology
from wosr_kg.errors import StoreChangedError
from wosr_kg.iterables import grouped
from wosr_kg.scoring.hierarchy import Hierarchy, Weights, longest_paths
from wosr_kg.store import sparql
from wosr_kg.store.protocol import Row, Select
from wosr_kg.vocabulary import OWL, WOSR


class WeightsChangedError(StoreChangedError):
    """The graph of weights does not say what it did, or what any weighing could have written."""

    def __init__(self) -> None:
        super().__init__("the stored weights kept changing while they were read")


@dataclass(frozen=True)
class WeightsCopy:
    iris: Sequence[str]  # sorted; a concept's number is its place here
    numbers: Mapping[str, int]
    meanings: Mapping[str, Meaning]
    hierarchy: Hierarchy
    weights: Weights

    @classmethod
    def of(cls, weighted: WeightedOntology) -> "WeightsCopy":
        concepts = weighted.concepts
        return cls(concepts.iris, concepts.numbers, concepts.meanings, concepts.hierarchy, weighted.weights)

    @classmethod
    def read(cls, select: Select) -> "WeightsCopy":
        """From the annotation properties in a graph of weights. Raises `WeightsChangedError`."""

        def column(name: str) -> list[Row]:
            asked = sparql.query("weights-column")
            return list(select(asked.bind({"wosr:informationContent": sparql.iri(WOSR + name)})))

        with progress.step("Reading the weights"):
            stated = {row[0]: row[1] for row in column("informationContent")}
            iris = sorted(stated)
            numbers = {iri: number for number, iri in enumerate(iris)}
            meanings = {iri: Meaning(iri) for iri in iris}
            for name, retired in (("aliasOf", False), ("retiredFor", True)):
                meanings |= {
                    iri: Meaning("" if to == OWL + "Nothing" else to, retired) for iri, to in column(name)
                }
            try:
                information = np.array([float(stated[iri]) for iri in iris])
                above = grouped((numbers[child], numbers[parent]) for child, parent in column("parent"))
            except (KeyError, ValueError):
                raise WeightsChangedError from None

        parents = [sorted(set(above.get(concept, ()))) for concept in range(len(iris))]
        depth = longest_paths(parents)
        targets = {meaning.concept for meaning in meanings.values()} - {""}
        if depth.count(0) != 1 or min(depth) < 0 or not targets <= numbers.keys():
            raise WeightsChangedError
        hierarchy = Hierarchy.of(parents, depth)
        return cls(
            iris, numbers, meanings, hierarchy, Weights.ranked(hierarchy, np.exp(-information), information)
        )

    @cached_property
    def information(self) -> Sequence[float]:
        """As a list, from which Python takes single values sooner."""
        values: list[float] = self.weights.information.tolist()
        return values

    @cached_property
    def parents(self) -> Mapping[int, Sequence[int]]:
        return grouped(self.hierarchy.edges())

    @cached_property
    def children(self) -> Mapping[int, Sequence[int]]:
        return grouped((parent, child) for child, parent in self.hierarchy.edges())

    def members(self, concepts: Iterable[int]) -> list[Sequence[str]]:
        """For each concept, every IRI that stands for it."""
        return [(iri := self.iris[concept], *self._aliases.get(iri, ())) for concept in concepts]

    @cached_property
    def _aliases(self) -> Mapping[str, Sequence[str]]:
        return grouped((concept, iri) for iri, (concept, _) in self.meanings.items() if iri != concept)
