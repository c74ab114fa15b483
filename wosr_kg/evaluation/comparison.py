"""Run every model on the judged requests, and set them side by side."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from numbers import Integral, Real
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wosr_kg import progress
from wosr_kg.api.models import Floats, Model, ModelRanker, Offsets, cores, models_for, rankers_for
from wosr_kg.arguments import Names, listed
from wosr_kg.errors import SourceError, UsageError, choose
from wosr_kg.evaluation import statistics, thresholds
from wosr_kg.evaluation.cases import Case, Cases
from wosr_kg.evaluation.judgements import Judgements, ratings_in
from wosr_kg.evaluation.metrics import Ranking
from wosr_kg.evaluation.outcomes import Estimate, Evaluation, Outcome, Points
from wosr_kg.evaluation.statistics import Correlation, Mean, Statistic
from wosr_kg.records import Notice
from wosr_kg.request import DEFAULT_TOP, Cut, Requests

if TYPE_CHECKING:
    from wosr_kg.api.graph import Graph
    from wosr_kg.api.index import Index

AT_THRESHOLD = ("precision", "recall", "f")
CORRELATIONS = ("pearson", "spearman")
ABOVE_ZERO = math.ulp(0.0)


def evaluate(
    opened: "Graph | Index",
    requests: Requests,
    judgements: Judgements | None = None,
    *,
    models: Names = (),
    by: str = "ndcg",
    top: int = DEFAULT_TOP,
    depth: int = 1000,
    threshold: float | None = None,
    relevant: float | None = None,
    absent: Requests | None = None,
    seed: int = 0,
) -> Evaluation:
    """Compare models on judged requests, and choose the best.

    Args:
        opened: What `open` gave.
        requests: Anything that `Index.match` takes.
        judgements: A table or frame with the columns request, resource and relevance, a file of TREC qrels,
            or a mapping from each request to its resources' ratings. Phenopackets need none, since their
            diagnoses are the relevant resources.
        models: Names such as "annotation-frequency/likelihood", or "all". The others are tested against
            the first. By default they are the usual ones.
        by: The metric that chooses the best.
        top: Where hits and nDCG are cut.
        depth: How many hits of each request count.
        threshold: One for every model. By default each gets its own, by cross-validation.
        relevant: The least rating that is relevant. By default it is any above 0.
        absent: For each request, the concepts that are known not to hold.
        seed: Of the folds and the resampling.

    Returns:
        Each model's metrics with their intervals, and the best model.

    Raises:
        UsageError: An argument cannot be right.
        SourceError: A file is malformed, or no request can be judged.
    """
    _check(top, depth, threshold, relevant, seed)
    names = [*_rank_measures(top), *AT_THRESHOLD, *CORRELATIONS]
    by = choose("metric", by, {name: name for name in names} | {"hits": f"hits@{top}", "ndcg": f"ndcg@{top}"})
    ratings, index = ratings_in(judgements, requests, opened.settings), opened.index()
    compared = models_for(index, listed(models))
    judged = Cases.of(index, requests, ratings, absent)
    trial = _Trial(judged.cases, ABOVE_ZERO if relevant is None else relevant, top, max(depth, top), seed)
    if by in CORRELATIONS and not trial.graded:
        raise UsageError(f"{by} needs ratings that differ; choose by another metric")

    # The matcher lets go of the interpreter, so models run side by side on every core.
    pool = ThreadPoolExecutor(cores())
    try:
        with progress.step("Evaluating", len(compared) * len(trial.cases)) as advance:
            runs = list(
                pool.map(lambda one: trial.run(one, threshold, advance), rankers_for(index, compared))
            )
    finally:
        trial.stopped = True
        pool.shutdown(cancel_futures=True)
    outcomes = _outcomes(compared, runs, seed)

    candidates = [run.metrics[by] for run in runs]
    held_out, choices = statistics.cross_validated(candidates, seed) if trial.count > 1 else (math.nan, [])
    return Evaluation(
        outcomes,
        by,
        best=outcomes[statistics.best_of(candidates, np.ones(candidates[0].count))],
        cross_validated=_known(held_out),
        fold_choices=[compared[choice].name for choice in choices],
        requests=len(trial.cases),
        groups=trial.count,
        notices=[*judged.notices, *trial.notices],
        failures=judged.failures,
    )


def _check(top: int, depth: int, threshold: float | None, relevant: float | None, seed: int) -> None:
    Cut.of(threshold=threshold)
    for name, number, least in (("top", top, 1), ("depth", depth, 1), ("seed", seed, 0)):
        if not isinstance(number, Integral) or number < least:
            raise UsageError(f"{name} must be a whole number from {least}, not {number!r}")
    if relevant is not None and not (isinstance(relevant, Real) and math.isfinite(relevant)):
        raise UsageError(f"the least relevant rating must be a number, not {relevant!r}")


def _rank_measures(top: int) -> dict[str, Callable[[Ranking], float]]:
    return {
        "mrr": Ranking.reciprocal_rank,
        "hits@1": lambda ranking: ranking.success(1),
        f"hits@{top}": lambda ranking: ranking.success(top),
        "map": Ranking.average_precision,
        f"ndcg@{top}": lambda ranking: ranking.ndcg(top),
    }


def grouped(cases: Sequence[Case], relevant_from: float) -> tuple[Offsets, int]:
    """The group of each case, and their number. Requests with the same right answers are not independent."""
    numbers: dict[Hashable, int] = {}
    answers = (case.resources[(case.ratings >= relevant_from) & (case.resources >= 0)] for case in cases)
    groups = [numbers.setdefault(right.tobytes() or own, len(numbers)) for own, right in enumerate(answers)]
    return np.array(groups, np.int64), len(numbers)


class _Run(NamedTuple):
    metrics: dict[str, Statistic]
    threshold: float
    points: Points


class _Trial:
    """What every model is put through."""

    def __init__(self, cases: list[Case], relevant_from: float, top: int, depth: int, seed: int) -> None:
        self.cases, self.relevant_from = cases, relevant_from
        self.top, self.depth, self.seed = top, depth, seed
        self.stopped = False  # so that Ctrl-C need not wait for whole runs
        self.answerable = [case for case in cases if case.ratings.max() >= relevant_from]
        if not self.answerable:
            highest = max(case.ratings.max() for case in cases)
            raise SourceError(f"no resource is relevant to any request: the highest rating is {highest:g}")
        self.groups, self.count = grouped(self.answerable, relevant_from)
        unanswerable = len(cases) - len(self.answerable)
        message = f"{unanswerable:,} requests with no relevant resource count in the correlations only"
        self.notices = [Notice("nothing-relevant", message, unanswerable)] if unanswerable else []

        rated = [case.ratings[case.resources >= 0] for case in cases]
        self.ratings = np.concatenate(rated)
        self.graded = len(np.unique(self.ratings)) > 1
        groups, count = grouped(cases, relevant_from)
        self.rating_groups = np.repeat(groups, list(map(len, rated))), count
        if count == 1:  # then only its judgements can be resampled
            self.rating_groups = np.arange(len(self.ratings)), len(self.ratings)

    def run(self, ranker: ModelRanker, threshold: float | None, advance: progress.Advance) -> _Run:
        rankings = []
        for case in self.answerable:
            if self.stopped:
                raise CancelledError
            rankings.append(case.ranking(ranker, self.depth, self.relevant_from))
            advance(1)
        scores = np.concatenate([case.judged_scores(ranker) for case in self.cases])
        advance(len(self.cases) - len(rankings))
        metrics: dict[str, Statistic] = {
            name: self._mean(map(measure, rankings)) for name, measure in _rank_measures(self.top).items()
        }

        tried = thresholds.candidates(rankings)
        measured = np.array([ranking.above(tried) for ranking in rankings])
        if threshold is None:
            threshold = float(tried[thresholds.best_place(measured, np.ones(len(rankings)))])
            results = thresholds.held_out(measured, self.groups, self.count, self.seed)
        else:
            results = np.array([ranking.above(np.array([threshold]))[:, 0] for ranking in rankings])
        metrics.update(zip(AT_THRESHOLD, map(self._mean, results.T), strict=True))
        for name in CORRELATIONS if self.graded else ():
            metrics[name] = Correlation(scores, self.ratings, *self.rating_groups, ranked=name == "spearman")
        precision, recall, _ = measured.mean(axis=0)
        return _Run(metrics, threshold, Points(precision, recall, scores, self.ratings))

    def _mean(self, values: Iterable[float]) -> Mean:
        return Mean(np.fromiter(values, np.float64), self.groups, self.count)


def _outcomes(models: Sequence[Model], runs: Sequence[_Run], seed: int) -> list[Outcome]:
    outcomes = []
    first_samples: dict[str, Floats] = {}
    with progress.step("Resampling", len(runs)) as advance:
        for model, run in zip(models, runs, strict=True):
            estimates = {}
            for name, own in run.metrics.items():
                value, samples = statistics.value(own), statistics.resampled(own, seed)
                first, paired = runs[0].metrics[name], samples - first_samples.setdefault(name, samples)
                if own is first:
                    p = math.nan
                elif isinstance(own, Mean) and isinstance(first, Mean):
                    p = statistics.randomisation_test(own, first, seed)
                else:
                    p = statistics.bootstrap_test(paired, value - statistics.value(first))
                estimates[name] = Estimate(*map(_known, (value, *statistics.interval(samples), p)))
            outcomes.append(Outcome(model.name, model.settings, run.threshold, estimates, run.points))
            advance(1)
    return outcomes


def _known(number: float) -> float | None:
    return None if math.isnan(number) else number
