"""Where in an ontology a word belongs: as another label of a concept, or as a new concept below one.

A network weighs three kinds of evidence for each concept: the look-up of names, the corpus, and the same two
for its parents and children. A word that resembles several children of a concept is likely another child.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Postfix, Prefix
from scipy import sparse
from scipy.special import expit, logit, softmax

from wosr_kg.terms.growth.concept_words import ConceptWords
from wosr_kg.terms.growth.leads import COSINE, HYPERNYM, LEAD_COLUMNS, SYNONYM, Lead
from wosr_kg.terms.learned.network import Network
from wosr_kg.terms.relations import CONCEPT, LABEL, Evidence
from wosr_kg.terms.statistics.stream import Array

WEIGHTS_FILE = Path(__file__).with_name("placement.npz")  # made by scripts/train-placement
_LOOKED_UP = 30
_PER_SIGNAL = 8
_SHORTEST_HEAD = 3


class Placement(NamedTuple):
    concept: int
    action: str
    chance: float  # that this concept is the word's own, or its parent
    fit: float  # of the best placement: the chance that it is that concept or one above it
    evidence: Callable[[], Evidence]


class PlacementModel(NamedTuple):
    """A network gives the log-odds that a concept is the place, and that it is the place or above it.

    The other parts are linear, each with its bias last.
    """

    network: Network
    calibration: Array  # from the first log-odds to those against "no place"
    action: Array  # from the features to the log-odds of `label`
    fit: Array  # from `judged` to the log-odds of `Placement.fit`

    def chances(self, log_odds: Array) -> Array:
        """What they leave of 1 is the chance that the word has no place."""
        chances: Array = softmax(np.append(linear(log_odds[:, :1], self.calibration), 0))[:-1]
        return chances

    def judged(self, features: Array) -> Array:
        """The features, then the network's outputs, and last the log-odds of the concept's chance."""
        log_odds = self.network.log_odds(features)
        return np.column_stack([features, log_odds, logit(self.chances(log_odds).clip(1e-6, 1 - 1e-6))])


def linear(rows: Array, weights: Array) -> Array:
    sums: Array = rows @ weights[:-1] + weights[-1]
    return sums


@cache
def shipped_placement() -> PlacementModel:
    with np.load(WEIGHTS_FILE) as arrays:
        calibration, action, fit, scaling, *layers = (it.astype(np.float32) for it in arrays.values())
    return PlacementModel(Network(scaling, layers), calibration, action, fit)


class Placer:
    def __init__(self, ontology: ConceptWords) -> None:
        self.ontology, size = ontology, len(ontology.taxonomy.iris)
        self._child, self._parent = edges = np.array(ontology.edges, int).reshape(-1, 2).T
        self._children = sparse.csr_array((np.ones(len(self._child)), tuple(edges[::-1])), (size, size))
        children = self._children.sum(axis=1)
        names = np.array([len(ontology.names.get(concept, ())) for concept in range(size)])
        siblings = self._children.T @ children
        depth = ontology.taxonomy.hierarchy.depth
        self._shape = np.log1p(np.column_stack([children, children > 0, names, siblings, depth]))
        self._about = [np.log(size), names.mean(), ontology.taxonomy.lookup.model is not None]

    def place(self, word: str, leads: Sequence[Lead]) -> list[Placement]:
        """Best first."""
        concepts, features = self.features(word, leads)
        model = shipped_placement()
        judged = model.judged(features)
        actions = [LABEL if odds > 0 else CONCEPT for odds in linear(features, model.action)]
        rows = zip(
            concepts.tolist(), actions, expit(judged[:, -1]), expit(linear(judged, model.fit)), strict=True
        )
        placements = [
            Placement(
                concept, action, float(chance), float(fit), partial(self._evidence, leads, concept, action)
            )
            for concept, action, chance, fit in rows
        ]
        return sorted(placements, key=lambda placement: -placement.chance)

    def features(self, word: str, leads: Sequence[Lead]) -> tuple[Array, Array]:
        """The concepts that have a chance, and a row of features for each."""
        own = self._signals(word, leads)
        of_children, of_parents = np.zeros_like(own), np.zeros_like(own)
        has_any = own.sum(axis=1) > 0
        edges = np.flatnonzero(has_any[self._child] | has_any[self._parent])
        np.maximum.at(of_children, self._parent[edges], own[self._child[edges]])
        np.maximum.at(of_parents, self._child[edges], own[self._parent[edges]])
        summed = self._children @ own
        main = [SYNONYM, HYPERNYM, COSINE, -3, -2, -1]
        signals = np.hstack([own[:, main], summed[:, main]])
        best = np.argsort(-signals, axis=0, kind="stable")[:_PER_SIGNAL]
        concepts = np.unique(best[np.take_along_axis(signals, best, axis=0) > 0])

        beside = self._children.T @ summed[:, main] - own[:, main] * self._children.sum(axis=0)[:, None]
        table = np.hstack([own, of_children, of_parents, summed[:, main], beside.clip(0)])[concepts]
        spelling = [_spelling(word, self.ontology.names[concept]) for concept in concepts.tolist()]
        about = [*self._about, bool(leads), word.count(" "), min(len(word), 20), *np.sqrt(own.max(axis=0))]
        columns = [
            np.log(table + 1e-3),
            np.sqrt(table / table.max(axis=0, initial=1e-9)),
            own[concepts],
            np.reshape(spelling, (len(concepts), 7)),
            self._shape[concepts],
            np.tile(about, (len(concepts), 1)),
        ]
        return concepts, np.hstack(columns, dtype=np.float32)

    def _signals(self, word: str, leads: Sequence[Lead]) -> Array:
        """For every concept: its best leads, its synonymy in all, its score in the look-up, and headship."""
        own = np.zeros((len(self._shape), len(LEAD_COLUMNS) + 3))
        for concept, values, _ in leads:
            own[concept, :-3] = np.maximum(own[concept, :-3], values)
            own[concept, -3] += values[SYNONYM]
        own[:, COSINE] **= 4
        for guess in self.ontology.taxonomy.lookup.rank(word, _LOOKED_UP):
            own[guess.concept, -2] = guess.score * (guess.concept in self.ontology.names)
        # A compound is often a kind of what it ends in, as a barn owl and a catfish are.
        for start in range(len(word) - _SHORTEST_HEAD, 0, -1):
            own[self.ontology.concepts_by_form.get(word[start:], []), -1] = min(len(word) - start, 8) / 8
        return own

    def _evidence(self, leads: Sequence[Lead], concept: int, action: str) -> Evidence:
        relation, column = ("synonym", SYNONYM) if action == LABEL else ("hypernym", HYPERNYM)
        if own := [lead for lead in leads if lead.concept == concept]:
            return max(own, key=lambda lead: lead.values[column]).evidence(relation)
        return Evidence(("X resembles Y or the concepts next to it",), "", "")


def _spelling(word: str, names: Sequence[str]) -> Array:
    """How a name stands in the word, or the word in a name; the greatest of each over the names."""
    parts = word.split()
    rows = [
        (
            word.endswith(f" {name}"),
            name.endswith(word),
            word.startswith(name) or name.startswith(word),
            name.split()[-1] == parts[-1],
            name.split()[0] == parts[0],
            min(Prefix.similarity(word, name), 8) / 8,
            Postfix.similarity(word, name) / len(word),
        )
        for name in names
    ]
    greatest: Array = np.reshape(rows, (-1, 7)).max(axis=0, initial=0)
    return greatest
