"""Published vocabularies with some of their names taken out, to train the look-up and to judge it.

The concepts of each fall into two halves. Only the names of one half are ever asked in training, and only
those of the other in the benchmark.
"""

import random
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple
from zlib import crc32

import numpy as np

import wosr_kg
from wosr_kg.concepts.rules import Meaning
from wosr_kg.names.embedding import EmbeddingModel
from wosr_kg.names.labels import SYNONYMS, Labels
from wosr_kg.names.lexicon import Lexicon
from wosr_kg.names.lookup import Lookup
from wosr_kg.names.words import fold
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.store.prefixes import Prefixes

MODEL = "Xenova/all-MiniLM-L6-v2"


class Case(NamedTuple):
    name: str
    concept: str | None  # None if the vocabulary has no right answer


class RememberingModel(EmbeddingModel):
    """Embeds each text once, however many vocabularies hold it."""

    def __init__(self, name: str = MODEL) -> None:
        super().__init__(name)
        self.known: dict[str, np.ndarray] = {}

    def embed(self, texts):
        if new := sorted({text for text in texts if text not in self.known}):
            self.known.update(zip(new, super().embed(new).astype(np.float16), strict=True))
        return np.array([self.known[text] for text in texts], np.float32)


def is_held_out(concept: str) -> bool:
    return crc32(concept.encode()) % 2 == 1


class Vocabulary(NamedTuple):
    rows: list[tuple[str, str, str, str]]  # concept, property, name, language

    @classmethod
    def read(cls, path: Path) -> "Vocabulary":
        def rows(dataset):
            knowledge = KnowledgeBase(dataset)
            concepts = set(knowledge.concepts.iris)
            return sorted(tuple(row) for row in knowledge.labels.rows() if row[0] in concepts)

        return cls(wosr_kg.open(path).sources.read(rows))

    @property
    def concepts(self) -> list[str]:
        return sorted({row[0] for row in self.rows})

    def speaking(self, language: str) -> "Vocabulary":
        return Vocabulary([row for row in self.rows if row[3] in (language, "")])

    def only(self, concepts: Iterable[str]) -> "Vocabulary":
        kept = set(concepts)
        return Vocabulary([row for row in self.rows if row[0] in kept])

    def without_names(self, cases: Collection[Case]) -> "Vocabulary":
        gone = {fold(case.name) for case in cases}
        return Vocabulary([row for row in self.rows if fold(row[2]) not in gone])

    def without_synonyms(self) -> "Vocabulary":
        return Vocabulary([row for row in self.rows if row[1] not in SYNONYMS])

    def names(self, *, synonyms: bool, held_out: bool) -> list[Case]:
        """The synonyms, or the labels, that only one concept has."""
        owners: dict[str, set[tuple[str, bool]]] = {}
        for concept, link, name, _ in self.rows:
            owners.setdefault(fold(name), set()).add((concept, link in SYNONYMS))
        cases = (Case(row[2], row[0]) for row in self.rows if owners[fold(row[2])] == {(row[0], synonyms)})
        return [case for case in dict.fromkeys(cases) if is_held_out(case.concept) == held_out]

    def lookup(self, model: EmbeddingModel | None = None) -> Lookup:
        meanings = {iri: Meaning(iri) for iri in self.concepts}
        return Lookup(Lexicon.of(meanings, Labels(self.rows, ())), Prefixes({}), model)


def some(cases: Sequence, count: int, chance: random.Random) -> list:
    return chance.sample(cases, min(count, len(cases)))


def mistyped(case: Case, chance: random.Random) -> Case:
    """With a letter dropped, doubled, changed or swapped with the next, and sometimes left unfinished."""
    name = case.name.lower()
    at, letter = chance.randrange(max(len(name) - 1, 1)), chance.choice(ascii_lowercase)
    pair = name[at : at + 2]
    slip = chance.choice([pair[1:], pair[0] + pair, letter + pair[1:], pair[::-1]])
    name = name[:at] + slip + name[at + 2 :]
    return case._replace(name=name[:-1] if chance.random() < 0.15 else name)


def reordered(case: Case, chance: random.Random) -> Case:
    """As an index would write it: "palate, cleft"."""
    words = case.name.split()
    at = chance.randrange(1, max(len(words), 2))
    return case._replace(name=", ".join(filter(None, [" ".join(words[at:]), " ".join(words[:at])])))


def exercises(
    whole: Vocabulary, count: int, chance: random.Random, *, held_out: bool = False
) -> tuple[Vocabulary, list[Case]]:
    """Synonyms that were taken out, names of concepts that were taken out, slips, and other word orders."""
    synonyms, labels = (whole.names(synonyms=flag, held_out=held_out) for flag in (True, False))
    strangers = some(labels, min(count // 4, len(labels) // 5), chance)
    gone = {case.concept for case in strangers}
    synonyms, labels = ([case for case in own if case.concept not in gone] for own in (synonyms, labels))
    taken = some(synonyms, min(count, len(synonyms) // 3), chance)
    left = whole.only(set(whole.concepts) - gone).without_names(taken)
    # Where "Metals" is taken out and "Metal" is left, "none" is not the right answer for it.
    singulars = {fold(row[2]).removesuffix("s") for row in left.rows}
    cases = [
        *taken,
        *(Case(name, None) for name, _ in strangers if fold(name).removesuffix("s") not in singulars),
        *(mistyped(case, chance) for case in some(labels, count // 8, chance)),
        *(reordered(case, chance) for case in some(labels, count // 40, chance)),
    ]
    return left, cases
