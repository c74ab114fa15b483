"""The scores of a request against a resource. A new one is a file in this folder and a line in SCORES."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from wosr_kg.errors import UsageError, choose
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.hierarchy import Hierarchy, Weights
from wosr_kg.scoring.matcher import Matcher, Part, Score
from wosr_kg.scoring.measures import MEASURES, Measure
from wosr_kg.scoring.scores import baselines, best_match, likelihood, semsim, simgic

SCORES: dict[str, Score] = {
    "semsim": semsim.SEMSIM,
    "likelihood": likelihood.LIKELIHOOD,
    "best-match": best_match.BEST_MATCH,
    "symmetric-best-match": best_match.SYMMETRIC_BEST_MATCH,
    "simgic": simgic.SIMGIC,
    "jaccard": baselines.JACCARD,
    "dice": baselines.DICE,
    "salton": baselines.SALTON,
    "cosine": baselines.COSINE,
}
DIVISORS = SCORES["semsim"].divisors

_REFUSALS: dict[Part, str] = {
    "measure": "{score} takes no measure; that is for {others}",
    "divisor": "a divisor applies to {others}, not to {score}",
    "importance": "{score} has no use for importance; that is for {others}, divided by the request",
    "absent": "absent concepts are evidence for the {others} score only; --without filters by one",
}


@dataclass(frozen=True, eq=False)
class Scoring:
    """A score with its concept measure and its divisor."""

    name: str
    choices: tuple[str, ...]
    score: Score
    measure: Measure

    def __reduce__(self) -> tuple[Callable[..., "Scoring"], tuple[str, ...]]:
        """It travels to a cluster's workers by name."""
        return scoring, self.choices

    @property
    def one_to_one(self) -> bool:
        return self.score.one_to_one

    @property
    def prunable(self) -> bool:
        return self.score.prunable

    def takes(self, part: Part) -> bool:
        return part in self.score.takes

    def require(self, part: Part) -> None:
        """Raises `UsageError` if the score has no use for this part of a request."""
        if not self.takes(part):
            raise _refusal(self.name, part)

    def matcher(self, hierarchy: Hierarchy, weights: Weights, collection: Collection) -> Matcher:
        return self.score.matcher(hierarchy, weights, collection)


def scores_taking(part: Part) -> list[str]:
    return [name for name, score in SCORES.items() if part in score.takes]


def scoring(score: str | None = None, measure: str | None = None, divisor: str | None = None) -> Scoring:
    """The scoring with these names. What is left out is the paper's. Raises `UsageError`."""
    return _scoring(score or "semsim", measure or "lin", divisor or "request")


@cache
def _scoring(score: str, measure: str, divisor: str) -> Scoring:
    chosen, concept_measure = choose("score", score, SCORES), choose("measure", measure, MEASURES)
    choose("divisor", divisor, DIVISORS)
    given: dict[Part, str] = {"measure": measure, "divisor": divisor}
    changed = {part: name for part, name in given.items() if name not in ("lin", "request")}
    if refused := [part for part in changed if part not in chosen.takes]:
        raise _refusal(score, refused[0])
    name, chosen = "/".join([score, *changed.values()]), chosen.divisors.get(divisor, chosen)
    return Scoring(name, (score, measure, divisor), chosen, chosen.measure or concept_measure)


def _refusal(score: str, part: Part) -> UsageError:
    return UsageError(_REFUSALS[part].format(score=score, others=", ".join(scores_taking(part))))
