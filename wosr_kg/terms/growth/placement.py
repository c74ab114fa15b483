"""Where in an ontology a word belongs: as another label of a concept, or as a new concept below one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wosr_kg import progress
from wosr_kg.errors import UsageError
from wosr_kg.model import Notice
from wosr_kg.terms.finder import Finder
from wosr_kg.terms.growth.ontology import Ontology, as_words
from wosr_kg.terms.learned.ranker import Ranking
from wosr_kg.terms.records import CONCEPT, LABEL, LEARNED, MIN_SCORE, Evidence, Proposal
from wosr_kg.terms.text import words

if TYPE_CHECKING:
    from wosr_kg.api.graph import Graph
    from wosr_kg.index.search import Index

_NEW_TERMS_PER_RELATION = 5
_SYNONYM_AS_PARENT = 0.1
_SIBLING_AS_WITNESS = 0.1
_LABEL_ODDS = 4.0


class Lead(NamedTuple):
    """What the corpus says of a word and one concept."""

    synonym: float
    hypernym: float  # the concept, of the word
    meets: bool  # they share a passage
    evidence: Callable[[str], Evidence]  # by relation


@dataclass(frozen=True)
class Placement:
    action: str
    concept: int
    score: float
    is_direct: bool  # some passage holds both the word and a name of the concept
    evidence: Callable[[], Evidence]


@dataclass(frozen=True)
class Proposed:
    proposals: list[Proposal]
    notices: list[Notice]


class Placer:
    def __init__(self, finder: Finder, ontology: Ontology) -> None:
        self._finder, self._ontology = finder, ontology

    def leads(self, word: str) -> dict[int, Lead]:
        ranking = self._finder.ranking(word, ("synonym", "hypernym"), self._ontology.forms)
        leads: dict[int, Lead] = {}
        for row, name in enumerate(ranking.pool.names) if ranking else ():
            for concept in self._ontology.concepts_by_form.get(name, ()):
                assert ranking is not None
                _keep_stronger(leads, concept, _lead(ranking, row, "hypernym"))
        return leads

    def place(self, leads: dict[int, Lead]) -> list[Placement]:
        """Best first. A concept gains from the word's likeness to its children, which would be siblings."""
        votes: defaultdict[int, float] = defaultdict(float)
        witnesses: dict[int, Lead] = {}
        for concept, lead in sorted(leads.items(), key=lambda item: -item[1].synonym):
            for parent in self._ontology.parents(concept):
                votes[parent] += _SIBLING_AS_WITNESS * lead.synonym
                witnesses.setdefault(parent, lead)
        placements = []
        for concept in sorted(leads.keys() | votes.keys()):
            if concept not in leads:
                evidence = partial(_through_sibling, witnesses[concept])
                placements.append(Placement(CONCEPT, concept, min(votes[concept], 1.0), False, evidence))
                continue
            lead = leads[concept]
            score = min(lead.hypernym + _SYNONYM_AS_PARENT * lead.synonym + votes[concept], 1.0)
            is_label = lead.synonym > _LABEL_ODDS * lead.hypernym
            action, relation = (LABEL, "synonym") if is_label else (CONCEPT, "hypernym")
            placements.append(Placement(action, concept, score, lead.meets, partial(lead.evidence, relation)))
        return sorted(placements, key=lambda placement: -placement.score)

    def discover(self, min_score: float) -> dict[str, dict[int, Lead]]:
        """Terms that the ontology lacks and that the corpus relates to its labels, with those leads."""
        ontology, relations = self._ontology, ("synonym", "hyponym")
        labels = {concept: names[0] for concept, names in ontology.names.items() if names}
        self._finder.announce({"hyponym": labels.values()}, [LEARNED])
        found: defaultdict[str, dict[int, Lead]] = defaultdict(dict)
        with progress.step("Looking for new terms", len(labels)) as advance:
            for concept, label in labels.items():
                if ranking := self._finder.ranking(label, relations):
                    for row in _new_rows(ranking, relations, ontology.forms, min_score):
                        found[ranking.pool.names[row]][concept] = _settled(_lead(ranking, row, "hyponym"))
                advance(1)
        return found


def propose(
    graph: "Graph | Index",
    finder: Finder,
    terms: Sequence[str] = (),
    *,
    min_score: float = MIN_SCORE,
    per_term: int = 3,
) -> Proposed:
    """Up to `per_term` places for each of `terms`, or else for each new term that the corpus offers.

    The terms with the best first place come first.
    """
    if per_term < 1 or not 0 <= min_score <= 1:
        raise UsageError("a term needs at least one row, and the least score is between 0 and 1")
    ontology = Ontology.of(graph)
    placer, named = Placer(finder, ontology), list(filter(words, map(as_words, terms)))
    new = {term: {} for term in named if term not in ontology.forms} if terms else placer.discover(min_score)
    finder.announce({"hypernym": new}, [LEARNED])
    groups = []
    with progress.step("Placing new terms", len(new)) as advance:
        for term, from_concepts in new.items():
            # A long label is never a candidate, so only the look-up from its side can speak for it.
            placements = placer.place(from_concepts | placer.leads(term))[:per_term]
            if kept := [it for it in placements if it.score >= min_score]:
                groups.append([_proposal(ontology, term, placement) for placement in kept])
            advance(1)
    groups.sort(key=lambda group: (-group[0].score, group[0].term))
    unplaced = set(named) & new.keys() - {group[0].term for group in groups}
    notices = [
        *Notice.about("already-known", "the ontology already has some words", set(named) - new.keys()),
        *Notice.about(
            "unplaced", f"the corpus gives some words no place that scores {min_score:g}", unplaced
        ),
    ]
    return Proposed([proposal for group in groups for proposal in group], notices)


def _proposal(ontology: Ontology, term: str, placement: Placement) -> Proposal:
    iri, label = ontology.lexicon.iris[placement.concept], ontology.lexicon.labels[placement.concept]
    return Proposal(term, placement.action, iri, label, placement.score, placement.evidence())


def _lead(ranking: Ranking, row: int, direction: str) -> Lead:
    """`direction` is "hypernym" if the word was looked up, and "hyponym" if the concept was."""

    def evidence(relation: str) -> Evidence:
        return ranking.evidence(row, direction if relation == "hypernym" else relation)

    scores = (float(ranking.scores(relation)[row]) for relation in ("synonym", direction))
    return Lead(next(scores), next(scores), ranking.meets(row), evidence)


def _settled(lead: Lead) -> Lead:
    """The lead without its hold on a whole pool, and with X for the new term as elsewhere."""
    shown = {relation: lead.evidence(relation).exchanged() for relation in ("synonym", "hypernym")}
    return lead._replace(evidence=shown.__getitem__)


def _keep_stronger(leads: dict[int, Lead], concept: int, lead: Lead) -> None:
    known = leads.get(concept)
    if known is None or _strength(lead) > _strength(known):
        leads[concept] = lead


def _strength(lead: Lead) -> float:
    return lead.hypernym + _SYNONYM_AS_PARENT * lead.synonym


def _through_sibling(lead: Lead) -> Evidence:
    evidence = lead.evidence("synonym")
    return Evidence(
        ("X is like a child Y of this concept", *evidence.patterns), evidence.snippet, evidence.source
    )


def _new_rows(
    ranking: Ranking, relations: Iterable[str], known: frozenset[str], least: float
) -> Iterator[int]:
    for relation in relations:
        scores = ranking.scores(relation)
        rows = (row for row in np.argsort(-scores, kind="stable").tolist() if scores[row] >= least)
        new = (row for row in rows if ranking.pool.names[row] not in known and ranking.meets(row))
        yield from islice(new, _NEW_TERMS_PER_RELATION)
