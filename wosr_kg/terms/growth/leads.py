"""What a corpus says of a word and the concepts of an ontology."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from wosr_kg import progress
from wosr_kg.terms.finder import Finder
from wosr_kg.terms.growth.concept_words import ConceptWords
from wosr_kg.terms.learned.ranker import Ranking
from wosr_kg.terms.learned.word_vectors import WordVectors, unit
from wosr_kg.terms.relations import LEARNED, RELATIONS, Evidence
from wosr_kg.terms.statistics.stream import Array

# The concept as each relation of the word, by the final ranking and by the text alone, and two more.
SYNONYM, HYPERNYM, HYPONYM, *_, COSINE, SHARES_PASSAGE = LEAD_COLUMNS = range(8)
_FROM_THE_OTHER_SIDE = [0, 2, 1, 3, 5, 4, 6, 7]
_NEW_TERMS_PER_RELATION = 5
_WORTH_A_LOOK_UP = 0.02


class Lead(NamedTuple):
    """For one name of a concept."""

    concept: int
    values: Array
    evidence: Callable[[str], Evidence]  # by relation


def leads_of(word: str, finder: Finder, ontology: ConceptWords) -> list[Lead]:
    ranking = finder.ranking(word, RELATIONS, ontology.forms)
    if ranking is None:
        return []
    values = _values(ranking, word)
    return [
        Lead(concept, values[row], partial(ranking.evidence, row))
        for row, name in enumerate(ranking.pool.names)
        for concept in ontology.concepts_by_form.get(name, ())
    ]


def new_terms(finder: Finder, ontology: ConceptWords) -> dict[str, list[Lead]]:
    """Terms that the ontology lacks and that the corpus relates to its labels.

    Their leads come from the side of the concepts, which alone can speak for a label of three words or more.
    """
    labels = {concept: names[0] for concept, names in ontology.names.items() if names}
    finder.announce({"hyponym": labels.values()}, [LEARNED])
    found = defaultdict(list)
    with progress.step("Looking for new terms", len(labels)) as advance:
        for concept, label in labels.items():
            if ranking := finder.ranking(label, RELATIONS):
                values = _values(ranking, label)[:, _FROM_THE_OTHER_SIDE]
                for row in dict.fromkeys(_new_rows(ranking, values, ontology.forms)):
                    # The evidence is taken now, so that the lead does not keep the whole pool in memory.
                    synonym, narrower = (ranking.evidence(row, it).exchanged() for it in RELATIONS[::2])
                    evidence = {"synonym": synonym, "hypernym": narrower}.__getitem__
                    found[ranking.pool.names[row]].append(Lead(concept, values[row].copy(), evidence))
            advance(1)
    return found


def _values(ranking: Ranking, word: str) -> Array:
    vectors, pool = WordVectors(ranking.corpus), ranking.pool
    cosines = unit(vectors.of_terms(pool.terms)) @ unit(vectors.senses(word).word)
    chances = expit(ranking.log_odds), expit(ranking.first_log_odds)
    return np.column_stack([*chances, cosines.clip(0), np.isin(pool.terms, pool.cooccurrences.terms)])


def _new_rows(ranking: Ranking, values: Array, known: frozenset[str]) -> Iterator[int]:
    for scores in values[:, [SYNONYM, HYPERNYM]].T * values[:, SHARES_PASSAGE]:
        rows = (row for row in np.argsort(-scores, kind="stable").tolist() if scores[row] >= _WORTH_A_LOOK_UP)
        yield from islice(
            (row for row in rows if ranking.pool.names[row] not in known), _NEW_TERMS_PER_RELATION
        )
