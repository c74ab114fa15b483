"""Set similarity: how the similarities of a request's m concepts and a resource's n make one score."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from wosr_kg.errors import UsageError, choose
from wosr_kg.scoring.arrays import Floats, Ids
from wosr_kg.scoring.measures import IDENTITY, MEASURES, Measure

Factor = Callable[[int, Floats], Floats | float]  # of m, and of an array of n


@dataclass(frozen=True)
class SetScore:
    """(forward · F + backward · B) / (1 - overlap · F).

    F sums the best match of each request concept, and B that of each resource concept. With
    `one_to_one`, F is instead the greatest sum in which no concept is used twice.
    """

    forward: Factor
    backward: Factor | None = None
    overlap: Factor | None = None
    one_to_one: bool = False
    measure: Measure | None = None  # set where the score has no choice of one


# semsim (Formica et al., 2008) divides by the request's size; De Nicola et al. (2023) give the others.
DIVISORS = {
    "request": SetScore(lambda m, n: 1 / m, one_to_one=True),
    "larger": SetScore(lambda m, n: 1 / np.maximum(m, n), one_to_one=True),
    "smaller": SetScore(lambda m, n: 1 / np.minimum(m, n), one_to_one=True),
    "mean": SetScore(lambda m, n: 2 / (m + n), one_to_one=True),
    "geometric": SetScore(lambda m, n: 1 / np.sqrt(m * n), one_to_one=True),
}

# The mean of each request concept's evidence. That is no similarity, so likelihood.py has its own matcher.
LIKELIHOOD = SetScore(lambda m, n: 1 / m, measure=MEASURES["resnik"])

SCORES = {
    "semsim": DIVISORS["request"],
    "likelihood": LIKELIHOOD,
    "best-match": SetScore(lambda m, n: 1 / m),
    "symmetric-best-match": SetScore(lambda m, n: 0.5 / m, backward=lambda m, n: 0.5 / n),
    # The baselines count shared concepts, so F is |A ∩ B|.
    "jaccard": SetScore(lambda m, n: 1 / (m + n), overlap=lambda m, n: 1 / (m + n), measure=IDENTITY),
    "dice": SetScore(lambda m, n: 2 / (m + n), measure=IDENTITY),
    "salton": SetScore(lambda m, n: 1 / (m * n), measure=IDENTITY),  # as the paper has it, with no root
    "cosine": SetScore(lambda m, n: 1 / np.sqrt(m * n), measure=IDENTITY),
}


class Formula(NamedTuple):
    """A scoring as compiled code reads it, for one size of request."""

    measure: Measure
    factors: Floats  # forward, backward and overlap, for each size of resource
    one_to_one: bool


@dataclass(frozen=True, eq=False)
class Scoring:
    """A set score with its concept measure."""

    name: str
    choices: tuple[str, ...]
    score: SetScore
    measure: Measure

    def __reduce__(self) -> tuple[Callable[..., "Scoring"], tuple[str, ...]]:
        """It travels to a cluster's workers by name."""
        return scoring, self.choices

    @property
    def is_likelihood(self) -> bool:
        return self.score is LIKELIHOOD

    def formula(self, m: int, sizes: Ids) -> Formula:
        factors = np.zeros((len(sizes), 3))
        for column, factor in enumerate((self.score.forward, self.score.backward, self.score.overlap)):
            if factor:
                factors[:, column] = factor(m, sizes.astype(np.float64))
        return Formula(self.measure, factors, self.score.one_to_one)


def scoring(score: str | None = None, measure: str | None = None, divisor: str | None = None) -> Scoring:
    """The scoring with these names. What is left out is the paper's."""
    return _scoring(score or "semsim", measure or "lin", divisor or "request")


@cache
def _scoring(score: str, measure: str, divisor: str) -> Scoring:
    chosen = choose("score", score, SCORES)
    concept_measure = choose("measure", measure, MEASURES)
    divided = choose("divisor", divisor, DIVISORS)
    if score == "semsim":
        chosen = divided
    elif divisor != "request":
        raise UsageError(f"a divisor applies to semsim, not to {score}")
    if chosen.measure and measure != "lin":
        raise UsageError(f"{score} takes no measure")
    name = "/".join([score, *(part for part in (measure, divisor) if part not in ("lin", "request"))])
    return Scoring(name, (score, measure, divisor), chosen, chosen.measure or concept_measure)
