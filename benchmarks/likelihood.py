"""Fit the likelihood score's parameters on the HPO patients, and cross-validate the fit over diseases.

Usage: python -m benchmarks.likelihood
"""

from collections.abc import Iterator
from functools import cache
from itertools import combinations, product

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

import wosr_kg
from benchmarks.peers import DATA, HPO, patients
from benchmarks.quality import DIAGNOSES, enrichment, peer_reciprocals
from wosr_kg import progress
from wosr_kg.cli.display import Display
from wosr_kg.evaluation import statistics
from wosr_kg.evaluation.cases import Case, Cases
from wosr_kg.evaluation.comparison import grouped
from wosr_kg.evaluation.judgements import ratings_in
from wosr_kg.scoring.arrays import Floats
from wosr_kg.scoring.scores.likelihood import LikelihoodMatcher, Parameters
from wosr_kg.search.index.ranking import Found, query_of

LADDERS = {  # a fit starts from the middle of each
    "trust": (30.0, 100.0, 300.0, 1000.0, 3000.0),
    "sharpness": (1.0, 1.25, 1.5, 1.75, 2.0),
    "imprecision": (0.05, 0.1, 0.15, 0.25, 0.5),
    "dilution": (1.0, 1.25, 1.5, 1.75, 2.0),
    "prior": (0.0, 0.5, 1.0, 1.5, 2.0),
    "support": (0.0, 0.5, 1.0, 1.5, 2.0),
    "unrated": (0.025, 0.05, 0.1, 0.25, 0.5),
}
OFFSETTING = ("dilution", "prior", "support")  # they trade against each other, so they also move together
RIVALS = 100
SEEDS = 5


class Patients:
    def __init__(self, index: wosr_kg.Index, absent: object = None) -> None:
        self._snapshot = index.snapshot
        self.cases = Cases.of(index, patients(), ratings_in(DIAGNOSES, (), index.settings), absent).cases
        self.diseases, self.count = grouped(self.cases, 1)
        self.margins, self.reciprocals = cache(self._margins), cache(self._reciprocals)

    def fit(self, weights: Floats) -> Parameters:
        """Take the best step of one rung until none helps. Only the diseases with a weight have a say."""
        training = weights[self.diseases] > 0
        worth = cache(lambda parameters: belief(self.margins(parameters)[training]))
        current = Parameters(**{name: ladder[len(ladder) // 2] for name, ladder in LADDERS.items()})
        while (best := max(current, *neighbours(current), key=worth)) != current:
            current = best
        return current

    def cross_validated(self, seed: int, tested: "Patients") -> Floats:
        """The reciprocal rank of each of `tested`, under parameters fitted without its disease."""
        reciprocals = np.zeros(len(self.cases))
        for held_out in statistics.folds(self.count, seed):
            reciprocals += held_out[self.diseases] * tested.reciprocals(self.fit(1 - held_out))
        return reciprocals

    def _each(self, parameters: Parameters, top: int) -> Iterator[tuple[Case, float, Found]]:
        snapshot = self._snapshot
        matcher = LikelihoodMatcher(snapshot.hierarchy, snapshot.weights, snapshot.collection, parameters)
        for case in self.cases:
            query = query_of(case.job)
            yield case, matcher.scores(query, case.resources)[0], matcher.top(query, top, 0.0)

    def _margins(self, parameters: Parameters) -> Floats:
        """By how much each patient's best wrong diseases beat the right one. Long requests are surer."""
        margins = np.full((len(self.cases), RIVALS), -np.inf)
        for row, (case, right, (resources, scores)) in zip(
            margins, self._each(parameters, RIVALS), strict=True
        ):
            wrong = scores[resources != case.resources[0]]
            row[: len(wrong)] = (wrong - right) * np.sqrt(len(case.job.concepts))
        return margins

    def _reciprocals(self, parameters: Parameters) -> Floats:
        return np.array(
            [case.ranked(*hits, 1).reciprocal_rank() for case, _, hits in self._each(parameters, 1000)]
        )


def neighbours(parameters: Parameters) -> Iterator[Parameters]:
    def moved(name: str, step: int) -> float:
        ladder = LADDERS[name]
        return ladder[min(max(ladder.index(getattr(parameters, name)) + step, 0), len(ladder) - 1)]

    together = (*combinations(LADDERS, 1), *combinations(OFFSETTING, 2), OFFSETTING)
    for names, step in product(together, (-1, 1)):
        yield parameters._replace(**{name: moved(name, step) for name in names})


def belief(margins: Floats) -> float:
    """The mean of p^(1/4), where p is the right disease's softmax share at the best temperature.

    It is smooth where MRR is jagged, and the root keeps hopeless cases from steering the fit.
    """

    def loss(coldness: float) -> float:
        return -np.exp(-np.logaddexp(0, logsumexp(coldness * margins, axis=1)) / 4).mean()

    return -minimize_scalar(loss, bounds=(0.1, 5), method="bounded", options={"xatol": 1e-2}).fun


def main() -> None:
    index = wosr_kg.open(*HPO, weights="annotation-frequency").index()
    plain, informed = Patients(index), Patients(index, DATA / "hpo" / "requests-absent.tsv")
    peer = statistics.Mean(peer_reciprocals(index, enrichment), plain.diseases, plain.count)
    print(f"hpo3's enrichment: MRR {statistics.value(peer):.4f}")

    def report(title: str, reciprocals: Floats) -> None:
        own = statistics.Mean(reciprocals, plain.diseases, plain.count)
        low, high = statistics.interval(statistics.resampled(own, 0) / statistics.resampled(peer, 0))
        ratio = statistics.value(own) / statistics.value(peer)
        print(f"{title}: MRR {statistics.value(own):.4f}, {ratio:.3f}× (95%: {low:.2f} to {high:.2f})")

    with progress.step("Fitting"):
        print("Fitted on all:", plain.fit(np.ones(plain.count)))
        for title, tested in (("Cross-validated", plain), ("The same, with absent concepts", informed)):
            splits = np.array([plain.cross_validated(seed, tested) for seed in range(SEEDS)])
            report(f"{title} (splits: {splits.mean(axis=1).round(3)})", splits.mean(axis=0))
    print("Shipped:", Parameters())
    report("Shipped, on the patients that it was fitted to", plain.reciprocals(Parameters()))
    report("The same, with absent concepts", informed.reciprocals(Parameters()))


if __name__ == "__main__":
    with Display() as display, progress.shown_by(display.step):
        main()
