"""Metrics against ir_measures, and statistics against SciPy."""

from itertools import permutations

import ir_measures
import numpy as np
import pytest
from ir_measures import AP, RR, SetF, SetP, SetR, Success, nDCG
from scipy import stats

from wosr_kg.evaluation import statistics, thresholds
from wosr_kg.evaluation.metrics import Ranking
from wosr_kg.evaluation.statistics import Correlation, Mean


def sample(seed, hits, levels):
    """A ranking with unjudged hits and a missed resource, and the same as qrels."""
    rng = np.random.default_rng(seed)
    scores = np.sort(rng.integers(1, levels + 1, hits) / levels)[::-1]
    ratings = rng.choice([np.nan, 0, 0, 1, 2, 3], hits)
    qrels = {f"d{n}": int(rating) for n, rating in enumerate(ratings) if rating >= 0} | {"missed": 2}
    return Ranking(scores, ratings, np.array(list(qrels.values()), float), 2), qrels


def theirs(measures, qrels, orders):
    """For each measure, its value for each order of the hits."""
    run = {
        str(n): {f"d{hit}": -float(rank) for rank, hit in enumerate(order)} for n, order in enumerate(orders)
    }
    found = list(ir_measures.iter_calc(measures, dict.fromkeys(run, qrels), run))
    return [np.array([each.value for each in found if each.measure == measure]) for measure in measures]


@pytest.mark.parametrize("seed", range(60))
def test_a_metric_is_the_mean_over_every_order_of_the_ties(seed):
    ranking, qrels = sample(seed, 6, 3) if seed % 2 else sample(seed, 40, 10**9)
    places = range(len(ranking.scores))
    orders = (
        [o for o in permutations(places) if (ranking.scores[list(o)] == ranking.scores).all()]
        if seed % 2
        else [places]
    )
    measures = [RR(rel=2), AP(rel=2), nDCG @ 4, Success(rel=2) @ 1, Success(rel=2) @ 3]
    reciprocals, *others = theirs(measures, qrels, orders)
    ours = ranking.average_precision(), ranking.ndcg(4), ranking.success(1), ranking.success(3)
    assert ours == pytest.approx([values.mean() for values in others])
    assert ranking.reciprocal_rank() == pytest.approx(
        1 / (1 / reciprocals).mean() if reciprocals.any() else 0
    )


@pytest.mark.parametrize("seed", range(20))
def test_the_threshold_is_strict(seed):
    ranking, qrels = sample(seed, 30, 8)
    threshold = ranking.scores[20]
    expected = theirs(
        [SetP(rel=2), SetR(rel=2), SetF(rel=2)], qrels, [range((ranking.scores > threshold).sum())]
    )
    assert ranking.above(np.array([threshold])) == pytest.approx(np.array(expected))


def test_no_hits_score_nothing():
    empty = Ranking(np.empty(0), np.empty(0), np.ones(1), 1)
    assert (empty.reciprocal_rank(), empty.success(5), empty.average_precision(), empty.ndcg(5)) == (
        0,
        0,
        0,
        0,
    )
    assert not empty.above(np.zeros(1)).any()


@pytest.mark.parametrize(("ranked", "reference"), [(False, stats.pearsonr), (True, stats.spearmanr)])
def test_a_weighted_correlation_is_that_of_the_repeated_pairs(ranked, reference):
    rng = np.random.default_rng(0)
    scores, ratings, groups, weights = (
        rng.integers(9, size=50) / 8,
        rng.integers(4, size=50),
        np.arange(50) // 5,
        rng.integers(3, size=10),
    )
    expected = reference(scores.repeat(weights[groups]), ratings.repeat(weights[groups])).statistic
    assert Correlation(scores, ratings, groups, 10, ranked)(weights.astype(float)) == pytest.approx(expected)
    assert np.isnan(statistics.value(Correlation(scores * 0, ratings, groups, 10, ranked)))


def test_intervals_and_tests_agree_with_scipy_and_ignore_copies():
    rng = np.random.default_rng(1)
    a, b = rng.random(60) + 0.05, rng.random(60)
    expected = stats.bootstrap([a], np.mean, method="percentile", random_state=0).confidence_interval
    p = stats.permutation_test([a - b], np.mean, permutation_type="samples", random_state=0).pvalue
    for copies in (1, 4):
        first, second = (Mean(x.repeat(copies), np.arange(60).repeat(copies), 60) for x in (a, b))
        samples = statistics.resampled(first, 0)
        assert statistics.interval(samples) == pytest.approx(tuple(expected), abs=0.01)
        assert statistics.randomisation_test(first, second, 0) == pytest.approx(p, abs=0.05)
        paired = samples - statistics.resampled(second, 0)
        assert statistics.bootstrap_test(paired, (a - b).mean()) == pytest.approx(p, abs=0.05)


def test_cross_validation_gives_no_credit_for_choosing_among_noise():
    rng = np.random.default_rng(2)
    noise = [Mean(rng.standard_normal(100), np.arange(100), 100) for _ in range(500)]
    assert max(map(statistics.value, noise)) > 0.25 > 0.15 > statistics.cross_validated(noise, 0)[0]


def test_a_threshold_is_tried_on_requests_that_did_not_choose_it():
    rankings = [
        Ranking(np.array(scores), np.array([1.0, 0]), np.ones(1), 1) for scores in ([0.9, 0.8], [0.3, 0.2])
    ]
    measured = np.array([ranking.above(thresholds.candidates(rankings)) for ranking in rankings])
    assert thresholds.held_out(measured, np.arange(2), 2, 0)[:, 2] == pytest.approx([2 / 3, 0])
