"""Search with words that the ontology lacks, by putting the best concept in the place of each."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from wosr_kg.errors import UnknownConceptError
from wosr_kg.records import Names, Notice, Request, Results
from wosr_kg.terms.finder import Finder
from wosr_kg.terms.growth.concept_words import ConceptWords, as_words
from wosr_kg.terms.growth.placement import Placement, Placer
from wosr_kg.terms.relations import LABEL, LEARNED
from wosr_kg.terms.text import words

if TYPE_CHECKING:
    from wosr_kg.api.graph import Graph
    from wosr_kg.api.index import Index

LEAST_SCORE = 0.2
_SUGGESTIONS = 5


def search(graph: "Graph | Index", finder: Finder, concepts: Names | Request, **options: Any) -> Results:
    """As `graph.search`, with a notice for each substitution.

    Raises UnknownConceptError, with suggestions, where the evidence is weak. Filters are never
    substituted, since a broader concept would let through or shut out more than was asked.
    """
    request = Request.of(concepts)
    notices: list[Notice] = []
    ontology: Callable[[], ConceptWords] = cache(partial(ConceptWords.of, graph))
    while True:
        try:
            results = graph.search(request, **options)
            return replace(results, notices=[*notices, *results.notices])
        except UnknownConceptError as error:
            if error.name not in request.concepts or ":" in error.name or not words(error.name):
                raise
            iri, notice = _substitute(finder, ontology(), error)
            request = request._replace(
                concepts=[iri if name == error.name else name for name in request.concepts]
            )
            notices.append(notice)


def is_convincing(placements: Sequence[Placement]) -> bool:
    """Whether the best place scores well, and a passage shows it."""
    return bool(placements) and placements[0].score >= LEAST_SCORE and placements[0].is_direct


def _substitute(finder: Finder, ontology: ConceptWords, error: UnknownConceptError) -> tuple[str, Notice]:
    word, lexicon = as_words(error.name), ontology.lexicon
    if len(same := ontology.concepts_by_form.get(word, [])) == 1:
        concept, reason = same[0], "another form of its name"
    else:
        finder.announce({"hypernym": [word]}, [LEARNED])
        placements = Placer(finder, ontology).place(word)
        if not is_convincing(placements):
            related = [lexicon.labels[placement.concept] for placement in placements[:_SUGGESTIONS]]
            said = (
                f"the corpus only hints at {', '.join(related)}"
                if related
                else "the corpus relates it to none"
            )
            suggestions = list(dict.fromkeys([*related, *error.suggestions]))
            raise UnknownConceptError(f"{error}; {said}", error.name, suggestions) from error
        best = placements[0]
        evidence, kind = best.evidence(), "a synonym" if best.action == LABEL else "a broader concept"
        concept, reason = (
            best.concept,
            f"{kind}, score {best.score:.2f}, from “{evidence.snippet}” in {evidence.source}",
        )
    message = (
        f"{error.name!r} is not in the ontology, so {lexicon.labels[concept]!r} was searched for: {reason}"
    )
    return lexicon.iris[concept], Notice(
        "substituted", message, 1, (f"{error.name} → {lexicon.iris[concept]}",)
    )
