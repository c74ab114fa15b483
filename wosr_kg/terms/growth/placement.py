"""Where in an ontology a word belongs: as another label of a concept, or as a new concept below one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wosr_kg import progress
from wosr_kg.errors import UsageError
from wosr_kg.records import Notice
from wosr_kg.terms.finder import Finder
from wosr_kg.terms.growth.concept_words import ConceptWords, as_words
from wosr_kg.terms.learned.ranker import Ranking
from wosr_kg.terms.relations import CONCEPT, LABEL, LEARNED, MIN_SCORE, RELATIONS, Evidence, Proposal
from wosr_kg.terms.text import words

if TYPE_CHECKING:
    from wosr_kg.api.graph import Graph
    from wosr_kg.api.index import Index

_NEW_TERMS_PER_RELATION = 5
_WORTH_A_LOOK_UP = 0.02
_HEAD_WORD_BONUS = 0.2  # "barn owl" is likely an owl; training on single words cannot teach that
_SYNONYM_SHARE = 0.25  # the ranker's synonyms are loose, so they count for less than a hypernym


class Lead(NamedTuple):
    """What the corpus says of a word and one concept."""

    synonym: float
    hypernym: float  # the concept, of the word
    hyponym: float
    meets: bool  # they share a passage
    evidence: Callable[[str], Evidence]  # by relation

    @property
    def score(self) -> float:
        return self.hypernym + _SYNONYM_SHARE * self.synonym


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
    def __init__(self, finder: Finder, ontology: ConceptWords) -> None:
        self._finder, self._ontology = finder, ontology

    def place(self, word: str, known: Mapping[int, Lead] | None = None) -> list[Placement]:
        """Best first. `known` holds leads from the concepts' side, which alone can speak for a long label."""
        leads = {**(known or {}), **self._leads(word)}
        placements = []
        for concept, lead in sorted(leads.items()):
            # A synonym looks as much narrower as broader; a parent looks broader.
            action, relation = (LABEL, "synonym") if lead.hyponym >= lead.hypernym else (CONCEPT, "hypernym")
            is_head = any(word.endswith(f" {name}") for name in self._ontology.names[concept])
            score = min(1.0, lead.score + _HEAD_WORD_BONUS * is_head)
            placements.append(Placement(action, concept, score, lead.meets, partial(lead.evidence, relation)))
        return sorted(placements, key=lambda placement: -placement.score)

    def discover(self) -> dict[str, dict[int, Lead]]:
        """Terms that the ontology lacks and that the corpus relates to its labels, with those leads."""
        ontology, relations = self._ontology, ("synonym", "hyponym")
        labels = {concept: names[0] for concept, names in ontology.names.items() if names}
        self._finder.announce({"hyponym": labels.values()}, [LEARNED])
        found: defaultdict[str, dict[int, Lead]] = defaultdict(dict)
        with progress.step("Looking for new terms", len(labels)) as advance:
            for concept, label in labels.items():
                if ranking := self._finder.ranking(label, RELATIONS):
                    for row in _new_rows(ranking, relations, ontology.forms):
                        found[ranking.pool.names[row]][concept] = _settled(_lead(ranking, row, "hyponym"))
                advance(1)
        return found

    def _leads(self, word: str) -> dict[int, Lead]:
        """For each concept, by whichever of its names scores best."""
        ranking = self._finder.ranking(word, RELATIONS, self._ontology.forms)
        if ranking is None:
            return {}
        found = [
            (concept, _lead(ranking, row, "hypernym"))
            for row, name in enumerate(ranking.pool.names)
            for concept in self._ontology.concepts_by_form.get(name, ())
        ]
        return dict(sorted(found, key=lambda pair: pair[1].score))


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
    ontology = ConceptWords.of(graph)
    placer, named = Placer(finder, ontology), list(filter(words, map(as_words, terms)))
    new = {term: {} for term in named if term not in ontology.forms} if terms else placer.discover()
    finder.announce({"hypernym": new}, [LEARNED])
    groups = []
    with progress.step("Placing new terms", len(new)) as advance:
        for term, from_concepts in new.items():
            placements = placer.place(term, from_concepts)[:per_term]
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


def _proposal(ontology: ConceptWords, term: str, placement: Placement) -> Proposal:
    iri, label = ontology.lexicon.iris[placement.concept], ontology.lexicon.labels[placement.concept]
    return Proposal(term, placement.action, iri, label, placement.score, placement.evidence())


def _lead(ranking: Ranking, row: int, direction: str) -> Lead:
    """`direction` is "hypernym" if the word was looked up, and "hyponym" if the concept was."""

    def evidence(relation: str) -> Evidence:
        return ranking.evidence(row, direction if relation == "hypernym" else relation)

    # Every word has a broader one, so scores that sum to under 1 show thin text, and are raised part way.
    scale = min(1.0, float(ranking.scores(direction).sum())) ** -0.5
    opposite = "hyponym" if direction == "hypernym" else "hypernym"
    synonym, above, below = (
        scale * float(ranking.scores(it)[row]) for it in ("synonym", direction, opposite)
    )
    return Lead(
        synonym,
        above,
        below,
        bool((ranking.pool.cooccurrences.terms == ranking.pool.terms[row]).any()),
        evidence,
    )


def _settled(lead: Lead) -> Lead:
    """The lead without its hold on a whole pool, and with X for the new term as elsewhere."""
    shown = {relation: lead.evidence(relation).exchanged() for relation in ("synonym", "hypernym")}
    return lead._replace(evidence=shown.__getitem__)


def _new_rows(ranking: Ranking, relations: Iterable[str], known: frozenset[str]) -> Iterator[int]:
    for relation in relations:
        scores = ranking.scores(relation)
        rows = (row for row in np.argsort(-scores, kind="stable").tolist() if scores[row] >= _WORTH_A_LOOK_UP)
        new = (
            row
            for row in rows
            if ranking.pool.names[row] not in known
            and bool((ranking.pool.cooccurrences.terms == ranking.pool.terms[row]).any())
        )
        yield from islice(new, _NEW_TERMS_PER_RELATION)
