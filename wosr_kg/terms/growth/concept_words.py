"""The concepts of an ontology as running text would name them."""

from functools import cached_property
from itertools import permutations, product

from wosr_kg.api.graph import Graph
from wosr_kg.api.index import Index
from wosr_kg.api.taxonomy import Taxonomy
from wosr_kg.errors import SourceError
from wosr_kg.iterables import grouped
from wosr_kg.terms.example_pairs import add_pair
from wosr_kg.terms.relations import Pairs
from wosr_kg.terms.text import as_words, singulars, usual_plural, words


class ConceptWords:
    def __init__(self, graph: Graph | Index) -> None:
        self.taxonomy = Taxonomy.of(graph)
        self.names = {
            concept: list(filter(words, dict.fromkeys(map(as_words, names))))
            for concept, names in self.taxonomy.names.items()
        }
        self.edges = [(child, parent) for child, parent in self.taxonomy.edges if parent in self.names]

    @cached_property
    def concepts_by_form(self) -> dict[str, list[int]]:
        """The concepts that a term names, in the singular or the plural."""
        forms = (
            (form, concept)
            for concept, names in self.names.items()
            for name in names
            for form in (name, *singulars(name), usual_plural(name))
        )
        return grouped(dict.fromkeys(forms))

    @cached_property
    def forms(self) -> frozenset[str]:
        return frozenset(self.concepts_by_form)


def ontology_pairs(graph: Graph | Index) -> Pairs:
    """Example pairs for `learn`: synonyms from each concept's names, hypernyms and hyponyms from its edges.

    Raises:
        SourceError: The ontology has neither.
    """
    ontology = ConceptWords(graph)
    pairs: Pairs = {}
    for names in ontology.names.values():
        for term, other in permutations(names, 2):
            add_pair(pairs, term, "synonym", other)
    for child, parent in sorted(ontology.edges):
        for narrow, broad in product(ontology.names[child], ontology.names[parent]):
            add_pair(pairs, narrow, "hypernym", broad)
            add_pair(pairs, broad, "hyponym", narrow)
    if not pairs:
        raise SourceError("the ontology has no synonyms and no edges to learn from")
    return pairs
