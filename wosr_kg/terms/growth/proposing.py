"""Propose places in an ontology for new terms."""

from collections.abc import Sequence
from dataclasses import dataclass

from wosr_kg import progress
from wosr_kg.api.graph import Graph
from wosr_kg.api.index import Index
from wosr_kg.arguments import Names, listed
from wosr_kg.errors import UsageError
from wosr_kg.records import Notice
from wosr_kg.terms.finder import Finder
from wosr_kg.terms.growth.concept_words import ConceptWords
from wosr_kg.terms.growth.leads import Lead, leads_of, new_terms
from wosr_kg.terms.growth.placement import Placer
from wosr_kg.terms.relations import LEARNED, MIN_SCORE, Proposal
from wosr_kg.terms.text import as_words, words


@dataclass(frozen=True)
class Proposed:
    proposals: list[Proposal]
    notices: list[Notice]


def propose(
    graph: Graph | Index,
    finder: Finder,
    terms: Names = (),
    *,
    min_score: float = MIN_SCORE,
    per_term: int = 3,
) -> Proposed:
    """Propose new labels and new concepts, with evidence, for a person to review.

    Args:
        graph: The ontology. It needs no annotations.
        finder: It holds the corpus.
        terms: The words to place. Without any, the corpus is searched for terms that the ontology lacks.
        min_score: Leave out the places whose chance of being right is lower.
        per_term: The most places for one term.

    Returns:
        The proposals, those of the best-placed term first, and notices about named words that got none.

    Raises:
        UsageError: An argument cannot be right.
        StoreError: A remote corpus failed.
        LimitError: A remote corpus's budget is too small.
    """
    if per_term < 1 or not 0 <= min_score <= 1:
        raise UsageError("a term needs at least one row, and the least score is between 0 and 1")
    ontology, given = ConceptWords(graph), listed(terms, "terms")
    placer, named = Placer(ontology), list(filter(words, map(as_words, given)))
    iris, labels = ontology.taxonomy.iris, ontology.taxonomy.labels
    new: dict[str, list[Lead]] = {term: [] for term in named if term not in ontology.forms}
    new = new if given else new_terms(finder, ontology)
    finder.announce({"hypernym": new}, [LEARNED])
    groups: list[Sequence[Proposal]] = []
    with progress.step("Placing new terms", len(new)) as advance, progress.hidden():
        for term, from_concepts in new.items():
            leads = leads_of(term, finder, ontology)
            seen = {lead.concept for lead in leads}
            leads += [lead for lead in from_concepts if lead.concept not in seen]
            rows = [
                Proposal(term, it.action, iris[it.concept], labels[it.concept], it.chance, it.evidence())
                for it in placer.place(term, leads)[:per_term]
                if it.chance >= min_score
            ]
            groups += [rows] if rows else []
            advance(1)
    groups.sort(key=lambda group: (-group[0].score, group[0].term))
    unplaced = set(named) & new.keys() - {group[0].term for group in groups}
    notices = [
        *Notice.about("already-known", "the ontology already has some words", set(named) - new.keys()),
        *Notice.about("unplaced", f"some words have no place that scores {min_score:g}", unplaced),
    ]
    return Proposed([proposal for group in groups for proposal in group], notices)
