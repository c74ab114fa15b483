"""The look-up: which concepts a name may mean, each with its chance of being the right one."""

import re
from collections.abc import Callable, Iterable
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wosr_kg.iris import local_name
from wosr_kg.names.embedding import EmbeddingModel, NameVectors
from wosr_kg.names.lexicon import Lexicon
from wosr_kg.names.words import fold, spaced, words_of
from wosr_kg.records import Candidate
from wosr_kg.store.prefixes import Prefixes

if TYPE_CHECKING:  # a search by exact names should not wait for these to be imported
    from wosr_kg.names.name_tables import NameTables
    from wosr_kg.names.ranking.likeness import Likeness, Shortlist
    from wosr_kg.names.ranking.meaning_space import MeaningSpace

SURE = 0.95  # the least chance at which a name is replaced without asking
_INFLECTION_CHANCE = 0.98
# The most for any other guess. Vocabularies hold near twins, which no measure tells apart.
_GUESS_CHANCE = 0.97
_DOUBTFUL = 0.8  # the most for a name that differs in a number, a sign or a negation
_WORTH_SHOWING = 0.01
_MOST_LETTERS, _MOST_WORDS = 300, 16
_MARK = re.compile(r"\d+|[+#%<>=±$€£*^]|-(?![\w ])|(?<![\w ])-|\b(?:[ivx]+|[b-rt-z]|no|not|non|without)\b")


class Guess(NamedTuple):
    concept: int
    name: str  # the label or synonym that is most like what was typed
    score: float
    reason: str = ""


# From a name to concepts that a corpus relates it to: the IRI, a calibrated chance, and the evidence.
Related = Callable[[str], Iterable[tuple[str, float, str]]]


class Lookup:
    """Its tables are built when they are first needed. Threads may share it.

    `vectors` are those of `model`, if they were made before.
    """

    def __init__(
        self,
        lexicon: Lexicon,
        prefixes: Prefixes,
        model: EmbeddingModel | None = None,
        vectors: NameVectors | None = None,
    ) -> None:
        self.lexicon, self.prefixes, self.model = lexicon, prefixes, model
        if vectors:
            self.vectors = vectors

    @classmethod
    def of(
        cls, lexicon: Lexicon, prefixes: Prefixes, embedding: str, saved: NameVectors | None = None
    ) -> "Lookup":
        """With the model that the user named, or else the one whose vectors were `saved`."""
        model = EmbeddingModel(embedding) if embedding else None
        if saved and (not model or model.name == saved.model[0]):
            return cls(lexicon, prefixes, model or EmbeddingModel(saved.model[0], download=False), saved)
        return cls(lexicon, prefixes, model)

    def rank(self, name: str, top: int = 10, related: Related | None = None) -> list[Guess]:
        """The likeliest concepts first. The scores add up to at most 1; the rest is the chance of none."""
        guesses = self.by_form(name)
        if len(guesses) >= top:
            return guesses[:top]
        others = self._alike(name, top)
        if related and not guesses:
            guesses = self._related(name, related)
        left = max(1 - sum(guess.score for guess in guesses), 0)
        named = {guess.concept for guess in guesses}
        guesses += [
            other._replace(score=other.score * left) for other in others if other.concept not in named
        ]
        return sorted(guesses, key=lambda guess: -guess.score)[:top]

    def replacement(self, name: str, related: Related | None = None) -> Guess | None:
        """The concept that may be taken for `name` without asking, if there is one."""
        if guesses := self.by_form(name):
            return guesses[0] if len(guesses) == 1 else None
        if self._is_identifier(name):  # which is right or wrong
            return None
        guess = next((guess for guess in self.rank(name, 1, related) if guess.score >= SURE), None)
        return None if guess is None or (not guess.reason and self._corrects(name, guess)) else guess

    def nearest(self, name: str, related: Related | None = None) -> list[Guess]:
        """As `rank`, without the concepts that are too unlikely to be worth showing."""
        guesses = self.rank(name, 5, related)
        least = min(_WORTH_SHOWING, guesses[0].score / 2) if guesses else 0
        return [guess for guess in guesses if guess.score >= least]

    def suggest(self, text: str, limit: int = 10) -> list[Guess]:
        """For a text that is still being typed: what it names, the names that complete it, then the nearest.

        A completion has the score 0, since no chance can be put on an unfinished name.
        """
        found = {guess.concept: guess for guess in self._exact(text)}
        for entry in self.tables.completion.entries(text):
            if len(found) >= limit:
                break
            guess = self._guess(entry, 0)
            found.setdefault(guess.concept, guess)
        if len(found) < limit:
            least = 10 * _WORTH_SHOWING if found else _WORTH_SHOWING
            nearest = {guess.concept: guess for guess in self.rank(text, limit) if guess.score >= least}
            found |= {concept: guess for concept, guess in nearest.items() if concept not in found}
        return list(found.values())[:limit]

    def candidates(self, name: str, top: int, related: Related | None = None) -> list[Candidate]:
        """As `rank`, by IRI."""
        iris, labels = self.lexicon.iris, self.lexicon.labels
        return [
            Candidate(name, rank, iris[concept], labels[concept], round(score, 4))
            for rank, (concept, _, score, _) in enumerate(self.rank(name, top, related), 1)
        ]

    def prepare(self) -> None:
        """Build now what would otherwise be built for the first name."""
        self.suggest("a")
        self.rank("warm up")

    def for_lexicon(self, lexicon: Lexicon, prefixes: Prefixes) -> "Lookup":
        """With the same model. If the names have not changed, neither do the tables and vectors."""
        if lexicon is not self.lexicon and not lexicon.has_names_of(self.lexicon):
            return Lookup(lexicon, prefixes, self.model)
        same = copy(self)
        same.prefixes = prefixes
        return same

    @cached_property
    def tables(self) -> "NameTables":
        """They can be pickled, and assigned to a look-up of the same lexicon."""
        from wosr_kg.names.name_tables import NameTables

        return NameTables(self.lexicon)

    @cached_property
    def vectors(self) -> NameVectors | None:
        return NameVectors.of(self.lexicon, self.model) if self.model else None

    def by_form(self, name: str) -> list[Guess]:
        """The concepts that have this very name, or else an inflection of it."""
        return self._exact(name) or self._inflected(name)

    def shortlist(self, name: str, size: int = 0) -> "Shortlist | None":
        """The concepts that are most like `name`, with the measures that their chances come from."""
        if not (words := _words(name)) or not self.tables.words.texts:
            return None
        meaning = self._space.of(spaced(_wording(name)), words) if self._space else None
        return self._likeness.shortlist(words, meaning, size)

    def _exact(self, name: str) -> list[Guess]:
        concepts = self.lexicon.member_concept[self.lexicon.matches(name, self.prefixes)].tolist()
        return [Guess(concept, name, 1 / len(concepts)) for concept in sorted(concepts) if concept >= 0]

    def _inflected(self, name: str) -> list[Guess]:
        if self._is_identifier(name):
            return []
        words = self.tables.words
        entries = words.entry[words.inflections(words_of(name))].tolist()
        entries = [entry for entry in entries if _marks(self.lexicon.names[entry]) == _marks(name)]
        members = self.lexicon.members_named(entries)
        chosen = {self.lexicon.name_member.item(entry): entry for entry in reversed(entries)}
        chance = _INFLECTION_CHANCE / max(len(members), 1)
        return [self._guess(chosen[member], chance, "another form of its name") for member in members]

    def _alike(self, name: str, top: int) -> list[Guess]:
        from wosr_kg.names.ranking.chances import shipped_network

        found = self.shortlist(name, top)
        if not found:
            return []
        chances = _GUESS_CHANCE * shipped_network(with_embedding=bool(self.model)).chances(found.measures)
        best = np.lexsort((found.concepts, -chances))[:top]
        entries = self.tables.words.entry[found.rows[best]].tolist()
        first, *others = map(self._guess, entries, chances[best].tolist())
        if first.score > _DOUBTFUL and _marks(first.name) != _marks(name):
            first = first._replace(score=_DOUBTFUL)
        return [first, *others]

    def _related(self, name: str, related: Related) -> list[Guess]:
        found = [
            guess._replace(name=self.lexicon.labels[guess.concept], score=chance, reason=reason)
            for iri, chance, reason in related(name)
            for guess in self._exact(f"<{iri}>")
        ]
        total = max(sum(guess.score for guess in found), 1)
        return [guess._replace(score=guess.score / total) for guess in found]

    def _guess(self, entry: int, score: float, reason: str = "") -> Guess:
        concept = self.lexicon.member_concept.item(self.lexicon.name_member.item(entry))
        return Guess(concept, self.lexicon.names[entry], score, reason)

    def _corrects(self, name: str, guess: Guess) -> bool:
        """Whether the guess takes a word for a slip. It may just as well be one that the vocabulary lacks."""
        words, similar = self.tables.words, self.tables.similar
        unknown = [word for word in _words(name) if words.stem_of(word) is None]
        if not self.model:
            return bool(unknown)
        stems = set(map(words.stem_of, _words(guess.name)))
        return any(stems & similar.misspelt_as(word).keys() for word in unknown)

    def _is_identifier(self, name: str) -> bool:
        return " " not in name.strip() and self.prefixes.expand(name.strip()) is not None

    @cached_property
    def _likeness(self) -> "Likeness":
        from wosr_kg.names.ranking.likeness import Likeness

        return Likeness(self.tables)

    @cached_property
    def _space(self) -> "MeaningSpace | None":
        from wosr_kg.names.ranking.meaning_space import MeaningSpace

        if not self.model or not self.vectors:
            return None
        return MeaningSpace(self.model, self.vectors.rows(self.tables.words.entry))


def _wording(name: str) -> str:
    return (local_name(name) if "://" in name else name)[:_MOST_LETTERS]


def _words(name: str) -> list[str]:
    return words_of(_wording(name))[:_MOST_WORDS]


def _marks(name: str) -> list[str]:
    """The small things that make another concept of a name: "type 2", "C++", "vitamin B", "non-ferrous"."""
    return sorted(_MARK.findall(fold(spaced(name))))
