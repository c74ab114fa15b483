"""An ontology as this package needs it: the concepts, their order, and the words that name them."""

import re
from functools import cached_property
from itertools import permutations, product
from typing import TYPE_CHECKING

from wosr_kg.api.index import Index
from wosr_kg.errors import SourceError
from wosr_kg.names.lexicon import WORDED, Lexicon
from wosr_kg.reachability import grouped
from wosr_kg.scoring.hierarchy import Hierarchy
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.store.dataset import Dataset
from wosr_kg.terms.example_pairs import add_pair
from wosr_kg.terms.relations import Pairs
from wosr_kg.terms.text import normal, singulars, usual_plural, words

if TYPE_CHECKING:
    from wosr_kg.api.graph import Graph

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def as_words(name: str) -> str:
    """A name as running text would write it: "BarnOwl" and "barn_owl" are "barn owl", but "mRNA" is whole."""
    return normal(_CAMEL_HUMP.sub(" ", name) if name[:1].isupper() and " " not in name else name)


class ConceptWords:
    def __init__(self, lexicon: Lexicon, hierarchy: Hierarchy) -> None:
        self.lexicon, self.hierarchy = lexicon, hierarchy
        self.top = hierarchy.top

    @classmethod
    def of(cls, graph: "Graph | Index") -> "ConceptWords":
        if isinstance(graph, Index):
            return cls(graph.snapshot.lexicon, graph.snapshot.hierarchy)

        def read(dataset: Dataset) -> "ConceptWords":
            knowledge = KnowledgeBase(dataset)
            return cls(knowledge.lexicon, knowledge.concepts.hierarchy)

        return graph.sources.read(read)

    @cached_property
    def names(self) -> dict[int, list[str]]:
        """Each concept's names: its label, then the others. A local name counts only as a label."""
        lexicon = self.lexicon
        found = {concept: [as_words(label)] for concept, label in enumerate(lexicon.labels)}
        entries = zip(lexicon.names, lexicon.name_member.tolist(), lexicon.name_tier.tolist(), strict=True)
        for name, member, tier in sorted(entries):
            if tier in WORDED and not lexicon.member_retired[member]:
                found[int(lexicon.member_concept[member])].append(as_words(name))
        del found[self.top]
        return {concept: list(filter(words, dict.fromkeys(names))) for concept, names in found.items()}

    @cached_property
    def concepts_by_form(self) -> dict[str, list[int]]:
        """The concepts that a term names, in the singular or the plural, those that it labels first."""
        places = sorted(
            (place > 0, form != name, form, concept)
            for concept, names in self.names.items()
            for place, name in enumerate(names)
            for form in {name, *singulars(name), usual_plural(name)}
        )
        return grouped(dict.fromkeys((form, concept) for _, _, form, concept in places))

    @cached_property
    def forms(self) -> frozenset[str]:
        return frozenset(self.concepts_by_form)

    def parents(self, concept: int) -> list[int]:
        return [parent for parent in self.hierarchy.parents_of(concept).tolist() if parent != self.top]


def ontology_pairs(graph: "Graph | Index") -> Pairs:
    """Synonyms from each concept's names, and hypernyms and hyponyms from its edges."""
    ontology = ConceptWords.of(graph)
    pairs: Pairs = {}
    for concept, names in ontology.names.items():
        for term, other in permutations(names, 2):
            add_pair(pairs, term, "synonym", other)
        for parent in ontology.parents(concept):
            for narrow, broad in product(names, ontology.names[parent]):
                add_pair(pairs, narrow, "hypernym", broad)
                add_pair(pairs, broad, "hyponym", narrow)
    if not pairs:
        raise SourceError("the ontology has no synonyms and no edges to learn from")
    return pairs
