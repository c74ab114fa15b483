"""Give the look-up of names the evidence of a corpus, and search with words that the ontology lacks."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from wosr_kg.api.graph import Graph
from wosr_kg.api.index import Index
from wosr_kg.api.taxonomy import Related
from wosr_kg.arguments import Importance, Names
from wosr_kg.errors import UnknownConceptError
from wosr_kg.records import Notice, Results
from wosr_kg.request import Request
from wosr_kg.terms.finder import Finder
from wosr_kg.terms.growth.concept_words import ConceptWords
from wosr_kg.terms.growth.leads import leads_of
from wosr_kg.terms.growth.placement import Placer
from wosr_kg.terms.relations import LABEL, LEARNED
from wosr_kg.terms.text import as_words, words

_SUGGESTIONS = 5


def related_concepts(graph: Graph | Index, finder: Finder) -> Related:
    """The evidence of a corpus about any name, for `graph.lookup(name, related=…)`.

    It knows the ontology as it is now. The best concept's chance is that of its being the name's own concept
    or a broader one, either of which may stand for the name in a search.
    """
    return _related(ConceptWords(graph), finder)


def _related(ontology: ConceptWords, finder: Finder) -> Related:
    placer = Placer(ontology)

    @lru_cache(256)
    def related(name: str) -> list[tuple[str, float, str]]:
        if not words(word := as_words(name)):
            return []
        finder.announce({"hypernym": [word]}, [LEARNED])
        leads = leads_of(word, finder, ontology)
        placements = placer.place(word, leads)[:_SUGGESTIONS] if leads else []
        found: list[tuple[str, float, str]] = []
        for place in placements:
            chance = place.chance * (1 - placements[0].fit) if found else place.fit
            evidence, kind = place.evidence(), "a synonym" if place.action == LABEL else "a broader concept"
            quoted = f", from “{evidence.snippet}” in {evidence.source}" if evidence.snippet else ""
            found.append(
                (ontology.taxonomy.iris[place.concept], chance, f"{kind}, score {chance:.2f}{quoted}")
            )
        return found

    return related


def search(
    graph: Graph | Index, finder: Finder, concepts: Names | Importance | Request, **options: Any
) -> Results:
    """As `graph.search`, whose options it takes, but the corpus may speak for a word that the ontology lacks.

    Each substitution gives a notice. Filters are never substituted, since a broader concept would let through
    or shut out more than was asked.

    Raises:
        UnknownConceptError: The evidence for a word is too weak. It holds the best candidates.
    """
    request, ontology = Request.of(concepts, complete=False), None
    notices: list[Notice] = []
    while True:
        try:
            results = graph.search(request, **options)
            return replace(results, notices=[*notices, *results.notices])
        except UnknownConceptError as error:
            if _replaced(request, error.name, "") == request:
                raise
            ontology = ontology or ConceptWords(graph)
            iri, said = ontology.taxonomy.resolve(error.name, related=_related(ontology, finder))
            request, notices = _replaced(request, error.name, iri), [*notices, *said]


def _replaced(request: Request, name: str, iri: str) -> Request:
    def replaced(given: str) -> str:
        """With its importance, if it has one."""
        return iri + given[len(name) :] if name in (given, given.rpartition("^")[0].strip()) else given

    if isinstance(request.concepts, Mapping):
        return request._replace(concepts={replaced(it): share for it, share in request.concepts.items()})
    return request._replace(concepts=list(map(replaced, request.concepts)))
