"""The weighted ontology: the one form that everything reads, and its triples."""

import hashlib
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wosr_kg.concepts.rules import Concepts
from wosr_kg.concepts.weight_options import WeightOptions
from wosr_kg.errors import SourceError
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.hierarchy import Hierarchy, Weights
from wosr_kg.scoring.weights import Evidence, weigh
from wosr_kg.store import sparql
from wosr_kg.vocabulary import OWL, WOSR


def weights_of(
    model: str,
    hierarchy: Hierarchy,
    iris: Sequence[str],
    authored: Mapping[int, Sequence[str]],
    collection: Callable[[], Collection],
) -> Weights:
    """Raises `SourceError`, naming the concept, for an authored weight that cannot be used."""
    given = {}
    for concept, texts in authored.items() if model == "authored" else ():
        try:
            (weight,) = set(map(float, texts))
        except ValueError:
            weight = 0.0
        if not 0 < weight <= 1 or (concept == hierarchy.top and weight != 1):
            problem = "must be one number above 0 and at most 1 (exactly 1 for the top)"
            raise SourceError(f"the authored weight of {iris[concept]}, {' and '.join(texts)}, {problem}")
        given[concept] = weight
    weights = weigh(model, Evidence(hierarchy, given, collection))
    for concept, weight in sorted(given.items(), key=lambda pair: hierarchy.depth[pair[0]]):
        if weight > weights.weight[concept] * (1 + 1e-9):
            lightest = min(hierarchy.at_or_above(concept) & given.keys(), key=given.__getitem__)
            problem = f"is more than the {given[lightest]:g} of {iris[lightest]}, which is above it"
            raise SourceError(f"the authored weight of {iris[concept]}, {weight:g}, {problem}")
    return weights


@dataclass(frozen=True, eq=False)
class WeightedOntology:
    concepts: Concepts
    options: WeightOptions  # with its roots as IRIs
    model: str
    weights: Weights

    @cached_property
    def digest(self) -> str:
        """Equal for equal weighted ontologies, wherever their triples came from."""
        meanings = sorted((iri, *meaning) for iri, meaning in self.concepts.meanings.items())
        digest = hashlib.sha256(repr(meanings).encode())
        hierarchy = self.concepts.hierarchy
        for array in (hierarchy.starts, hierarchy.parents, self.weights.information.round(9)):
            digest.update(array.astype("<f8").tobytes())
        return digest.hexdigest()

    def aliases(self) -> Iterator[tuple[str, str, str]]:
        """The triples that say what every IRI that is not a concept stands for."""
        for iri, (concept, retired) in sorted(self.concepts.meanings.items()):
            if iri != concept:
                yield iri, WOSR + ("retiredFor" if retired else "aliasOf"), concept or OWL + "Nothing"

    def turtle(self, as_decimals: Container[str] = ()) -> Iterator[str]:
        """Each concept's annotations.

        Weights are doubles, but for the concepts in `as_decimals`, whose author wrote a double. A store
        could not tell that triple from the same one in the stored weights.
        """
        iris = self.concepts.iris
        terms = list(map(sparql.iri, iris))
        starts, parents = self.concepts.hierarchy.starts.tolist(), self.concepts.hierarchy.parents.tolist()
        values = self.weights.weight.tolist(), self.weights.information.tolist(), self.weights.rank.tolist()
        for concept, (term, weight, information, rank) in enumerate(zip(terms, *values, strict=True)):
            own = parents[starts[concept] : starts[concept + 1]]
            above = "".join(f"; wosr:parent {terms[parent]}" for parent in own)
            value = f'"{weight!r}"^^xsd:double'
            if iris[concept] in as_decimals:
                value = f'"{np.format_float_positional(weight, trim="0")}"^^xsd:decimal'
            yield (
                f"{term} wosr:weight {value}; wosr:rank {rank};"
                f' wosr:informationContent "{information!r}"^^xsd:double{above} .\n'
            )
        for triple in self.aliases():
            yield " ".join(map(sparql.iri, triple)) + " .\n"
