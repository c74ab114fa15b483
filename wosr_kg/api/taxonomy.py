"""The concepts of a graph or an index as a whole, for programs that reason about their names and order."""

from dataclasses import dataclass
from functools import cached_property

from wosr_kg.api.graph import Graph
from wosr_kg.api.index import Index
from wosr_kg.names.label_to_concept import concept_named
from wosr_kg.names.lexicon import WORDED
from wosr_kg.names.lookup import Lookup, Related
from wosr_kg.names.words import fold
from wosr_kg.records import Notice
from wosr_kg.scoring.hierarchy import Hierarchy
from wosr_kg.sources.knowledge_base import KnowledgeBase

__all__ = ["Related", "Taxonomy", "fold"]


@dataclass(frozen=True)
class Taxonomy:
    """Concepts are numbered in the order of their IRIs. So is the top, which is above every root."""

    lookup: Lookup
    hierarchy: Hierarchy
    link: str = ""  # the property that makes the hierarchy, with ^ if it leads down; an index does not say

    @classmethod
    def of(cls, graph: Graph | Index) -> "Taxonomy":
        """As the sources are now. They need no annotations. Raises `SourceError` or `StoreError`."""
        if isinstance(graph, Index):
            return cls(graph.names, graph.snapshot.hierarchy)

        def read(knowledge: KnowledgeBase) -> Taxonomy:
            return cls(
                graph._names_in(knowledge), knowledge.concepts.hierarchy, knowledge.concepts.properties[0]
            )

        return graph.sources.ask(read)

    @cached_property
    def iris(self) -> list[str]:
        return list(self.lookup.lexicon.iris)

    @cached_property
    def labels(self) -> list[str]:
        return list(self.lookup.lexicon.labels)

    @cached_property
    def names(self) -> dict[int, list[str]]:
        """Of each concept but the top: its label, then its other labels and synonyms."""
        lexicon = self.lookup.lexicon
        found = {concept: [label] for concept, label in enumerate(self.labels)}
        entries = zip(lexicon.names, lexicon.name_member.tolist(), lexicon.name_tier.tolist(), strict=True)
        for name, member, tier in sorted(entries):
            if tier in WORDED and not lexicon.member_retired[member]:
                found[int(lexicon.member_concept[member])].append(name)
        del found[self.hierarchy.top]
        return found

    @cached_property
    def edges(self) -> list[tuple[int, int]]:
        """Each child with each of its parents, the top included."""
        return list(self.hierarchy.edges())

    def has(self, name: str) -> bool:
        """Whether it is exactly an IRI or a name of some concept."""
        return bool(self.lookup.lexicon.matches(name, self.lookup.prefixes))

    def resolve(
        self, name: str, *, exact: bool = False, related: Related | None = None
    ) -> tuple[str, list[Notice]]:
        """The IRI of the concept that a search would take `name` for. Raises `ConceptError`."""
        concept, notices = concept_named(name, self.lookup, exact=exact, related=related)
        return self.iris[concept], notices
