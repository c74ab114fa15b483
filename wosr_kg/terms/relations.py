"""The plain records and names of this package. Importing them loads nothing heavy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

# "Y is a hypernym of X" when X is the word that was asked about.
RELATIONS = ("synonym", "hypernym", "hyponym")
PATTERN_RANKINGS = ("pf", "tf", "weight-pf", "weight-tf")
COUNT_RANKINGS = ("web-jaccard", "web-overlap", "web-dice", "web-pmi")
LEARNED = "learned"
RANKINGS = (LEARNED, *PATTERN_RANKINGS, *COUNT_RANKINGS)
LABEL, CONCEPT = ACTIONS = ("label", "concept")
PAIR_COUNT = 1_000  # of each relation, that the published method learns from
MIN_SCORE = 0.1  # of a proposal
DEFAULT_NAMESPACE = "urn:wosr:term:"

# By relation and then by term, the terms that are related to it.
Pairs = dict[str, dict[str, set[str]]]


@dataclass(frozen=True)
class Evidence:
    """In the patterns, X is the word that was asked about and Y the related term."""

    patterns: tuple[str, ...]
    snippet: str
    source: str

    def exchanged(self) -> "Evidence":
        """The same evidence, seen from the related term."""
        other = {"X": "Y", "Y": "X"}
        patterns = (" ".join(other.get(token, token) for token in text.split()) for text in self.patterns)
        return Evidence(tuple(patterns), self.snippet, self.source)


@dataclass(frozen=True)
class RelatedTerm:
    term: str
    rank: int
    related: str
    score: float
    evidence: Evidence


@dataclass(frozen=True)
class Proposal:
    """`term` as another label of `concept`, or as a new concept below it."""

    term: str
    action: str
    concept: str
    concept_label: str
    score: float
    evidence: Evidence


class Scored(NamedTuple):
    """A candidate as a ranking hands it over. Its evidence is looked up only when it is wanted."""

    related: str
    score: float
    evidence: Callable[[], Evidence]


@dataclass(frozen=True)
class RemoteLimits:
    """How hard a remote source may be used."""

    rate: float | None = None  # requests a second; None takes the source's own default
    budget: int | None = None  # requests in all; likewise
    cache: str | None = None  # a file of answers, from which a stopped run resumes
