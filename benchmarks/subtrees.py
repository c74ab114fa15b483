"""Parts of WordNet's nouns with some words taken out, to train and to measure the placement of new terms."""

import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pyoxigraph

import wosr_kg
from wosr_kg.iterables import grouped
from wosr_kg.terms.relations import CONCEPT, LABEL
from wosr_kg.terms.text import as_words, singulars, usual_plural
from wosr_kg.vocabulary import SKOS

ROOT = Path(__file__).parent.parent
WORDNET = "http://wordnet-rdf.princeton.edu/wn30/"
# The figures are for these. No concept or word of theirs is trained on.
MEASURED = {"animal": "00015388-n", "food": "00021265-n", "structure": "04341686-n"}


class Case(NamedTuple):
    word: str
    action: str | None  # None for a word that has no place
    right: set[str]
    above: set[str]  # the right concepts, and all that are above them


def reached(starts, links):
    found, waiting = set(starts), list(starts)
    while waiting:
        fresh = set(links.get(waiting.pop(), ())) - found
        found |= fresh
        waiting += fresh
    return found


@dataclass
class Subtree:
    names: dict[str, list[str]]  # by IRI, with the label first
    parents: dict[str, list[str]]

    @classmethod
    def of_all_nouns(cls):
        turtle = subprocess.check_output([sys.executable, ROOT / "scripts" / "convert-wordnet"])
        names, parents = defaultdict(list), defaultdict(list)
        for subject, link, value, _ in pyoxigraph.parse(turtle, pyoxigraph.RdfFormat.TURTLE):
            if link.value.endswith("Label"):
                names[subject.value].append(as_words(value.value))
            elif link.value == SKOS + "broader":
                parents[subject.value].append(value.value)
        names = {iri: list(dict.fromkeys([first, *sorted(rest)])) for iri, (first, *rest) in names.items()}
        return cls(names, {iri: parents[iri] for iri in names})

    @cached_property
    def children(self):
        return grouped((parent, child) for child, parents in self.parents.items() for parent in parents)

    @cached_property
    def concepts_by_form(self):
        pairs = (
            (form, iri)
            for iri, names in self.names.items()
            for name in names
            for form in (name, *singulars(name), usual_plural(name))
        )
        return grouped(dict.fromkeys(pairs))

    def only(self, kept):
        parents = {iri: [parent for parent in self.parents[iri] if parent in kept] for iri in sorted(kept)}
        return Subtree({iri: self.names[iri] for iri in parents}, parents)

    def below(self, root):
        return self.only(reached([WORDNET + root.removeprefix(WORDNET)], self.children))

    def case(self, word, action, right):
        return Case(word, action, set(right), reached(right, self.parents))

    def without_some_words(self, count, can_be_asked, chance):
        """Less `count` leaves and as many synonyms, none of which names another concept."""
        names, cases = dict(self.names), {CONCEPT: [], LABEL: []}

        def is_free(action, word, iri):
            return len(cases[action]) < count and self.concepts_by_form[word] == [iri] and can_be_asked(word)

        for iri in chance.sample(sorted(names), len(names)):
            first, *others = names[iri]
            if iri not in self.children and is_free(CONCEPT, first, iri):
                cases[CONCEPT].append(self.case(first, CONCEPT, self.parents[iri]))
                del names[iri]
            elif others and is_free(LABEL, others[0], iri):
                cases[LABEL].append(self.case(others[0], LABEL, [iri]))
                names[iri] = [first, *others[1:]]
        return Subtree(names, self.parents).only(names.keys()), cases[CONCEPT] + cases[LABEL]

    def open(self, embedding=None):
        store, node = pyoxigraph.Store(), pyoxigraph.NamedNode
        for iri, (first, *others) in self.names.items():
            said = [("prefLabel", pyoxigraph.Literal(first))]
            said += [("altLabel", pyoxigraph.Literal(name)) for name in others]
            said += [("broader", node(parent)) for parent in self.parents[iri]]
            store.extend(pyoxigraph.Quad(node(iri), node(SKOS + link), value) for link, value in said)
        return wosr_kg.open(store, embedding=embedding or "")
