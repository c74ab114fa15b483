"""Every scoring and weighting against the oracle, in scores and in order."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import wosr_kg
from tests.oracle import World, ranking

WEIGHTS = ["uniform", "annotation-frequency", "concept-frequency", "intrinsic"]
MEASURES = ["lin", "resnik", "jiang-conrath"]
SCORINGS = [
    *(
        {"measure": m, "divisor": d}
        for m in MEASURES
        for d in ["request", "larger", "smaller", "mean", "geometric"]
    ),
    *({"score": s, "measure": m} for s in ["best-match", "symmetric-best-match"] for m in MEASURES),
    *({"score": s} for s in ["jaccard", "dice", "salton", "cosine"]),
]


def opened(world, tmp_path, weights="uniform"):
    return wosr_kg.open(world.write(tmp_path / "world.ttl"), weights=weights)


def random_cut(world):
    top = world.random.choice([1, 2, 3, 10, None])
    return {"top": top, "threshold": world.random.choice([None, None, 0.2, 0.5, 1])}


@pytest.mark.parametrize("seed", range(60))
def test_live_and_indexed_search_equal_the_oracle(seed, tmp_path):
    world = World(seed)
    weights = WEIGHTS[seed % 4] if seed % 3 == 0 else "uniform"
    graph, oracle = opened(world, tmp_path, weights), world.oracle(weights)
    index = graph.index()
    for _ in range(5):
        request, cut = world.sample(6), random_cut(world)
        live, indexed = graph.search(request, **cut), index.search(request, **cut)
        assert ranking(indexed) == oracle.search(request, **cut)
        assert live == indexed  # with their matches


@pytest.mark.parametrize("seed", range(100, 124))
def test_every_scoring_has_an_exact_top_k(seed, tmp_path):
    world = World(seed)
    index, oracle = (
        opened(world, tmp_path).index().reweighed(WEIGHTS[seed % 4]),
        world.oracle(WEIGHTS[seed % 4]),
    )
    for scoring in SCORINGS:
        request, options = world.sample(5), scoring | random_cut(world)
        assert ranking(index.search(request, **options)) == oracle.search(request, **options), options


@pytest.mark.parametrize("seed", range(200, 206))
def test_long_requests_against_many_resources(seed, tmp_path):
    world = World(seed, concepts=70, resources=300, longest=3)
    graph, oracle = opened(world, tmp_path), world.oracle()
    for scoring in [{}, *world.random.sample(SCORINGS, 3)]:
        request = world.random.sample(world.classes, world.random.choice([16, 17, 40]))
        assert ranking(graph.search(request, top=7, **scoring)) == oracle.search(request, top=7, **scoring)


@pytest.mark.parametrize("seed", range(300, 306))
def test_a_top_k_is_the_start_of_the_whole_ranking(seed, tmp_path):
    """Vectors too long for the oracle, where most assignments need solving."""
    world = World(seed, concepts=150, resources=400, longest=40)
    graph = opened(world, tmp_path)
    index = graph.index()
    for _ in range(3):
        request = world.sample(40)
        everything = index.search(request, top="all")
        for top in (1, 10):
            assert index.search(request, top=top) == everything[:top] == list(graph.search(request, top=top))
        for hit in everything[:50]:
            total = sum(match.similarity for match in hit.matches)
            assert total / len(everything.request) == pytest.approx(hit.score, abs=1e-8)


@pytest.mark.parametrize("seed", range(400, 420))
def test_lubs_by_index_by_sparql_and_by_the_oracle(seed, tmp_path):
    world = World(seed, concepts=14)
    graph, oracle = opened(world, tmp_path, WEIGHTS[seed % 4]), world.oracle(WEIGHTS[seed % 4])
    index = graph.index()
    for a, b in (world.random.choices(world.classes, k=2) for _ in range(12)):
        lub = graph.lub(a, b)
        assert lub == index.lub(a, b)
        assert lub.lub == oracle.lub(a, b)
        assert lub.weight == pytest.approx(oracle.weight(lub.lub))
        assert lub.similarity == pytest.approx(oracle.similarity(a, b), abs=1e-9)


@pytest.mark.parametrize("seed", range(500, 510))
def test_matrices(seed, tmp_path):
    world = World(seed, resources=12)
    index, oracle = opened(world, tmp_path).index(), world.oracle()
    concepts, names = world.classes * 2, list(world.annotations)
    for measure in MEASURES:
        expected = [[oracle.similarity(a, b, measure) for b in concepts] for a in concepts]
        np.testing.assert_allclose(index.concept_similarities(concepts, measure=measure), expected, atol=1e-9)
    for scoring in [{}, *world.random.sample(SCORINGS, 4)]:
        expected = np.array(
            [[oracle.score(oracle.vectors[a], oracle.vectors[b], **scoring) for b in names] for a in names]
        )
        np.testing.assert_allclose(index.resource_similarities(names, **scoring), expected, atol=2e-9)
        np.testing.assert_allclose(
            index.resource_similarities(names[:3], names, **scoring), expected[:3], atol=2e-9
        )


@pytest.mark.parametrize("seed", range(600, 612))
def test_filters_apply_before_the_cut(seed, tmp_path):
    world = World(seed, resources=60)
    graph, oracle = opened(world, tmp_path), world.oracle()
    for filters in (
        {"require": world.sample(2)},
        {"without": world.sample(1)},
        {"require": world.sample(1), "without": world.sample(1)},
    ):
        request = world.sample(4)
        assert ranking(graph.search(request, top=3, **filters)) == oracle.search(request, top=3, **filters)


@pytest.mark.parametrize("seed", range(700, 706))
def test_like_and_all_pairs_leave_the_resource_itself_out(seed, tmp_path):
    world = World(seed, resources=50)
    index, oracle = opened(world, tmp_path).index(), world.oracle()
    answers = list(index.match_all(top=3))
    assert [answer.request for answer in answers] == sorted(world.annotations)
    for answer in answers:
        others = [hit for hit in oracle.search(oracle.vectors[answer.request]) if hit[0] != answer.request]
        assert ranking(answer.results) == ranking(index.search(like=answer.request, top=3)) == others[:3]


def test_threads_share_an_index(tmp_path):
    world = World(800, concepts=100, resources=300, longest=12)
    index = opened(world, tmp_path).index()
    requests = [world.sample(20) for _ in range(200)]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda request: index.search(request).to_dict(), requests))
    assert together == [index.search(request).to_dict() for request in requests]
    assert together == [answer.results.to_dict() for answer in index.match(requests)]
