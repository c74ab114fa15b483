"""Every scoring and weighting against the oracle, in scores and in order."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product

import numpy as np
import pytest

import wosr_kg
from tests.oracle import World, ranking
from wosr_kg.scoring.scores import SCORES, scoring

WEIGHTS = ["uniform", "annotation-frequency", "concept-frequency", "intrinsic"]
MEASURES = ["lin", "resnik", "jiang-conrath"]
SCORINGS = [
    *(
        {"measure": m, "divisor": d}
        for m in MEASURES
        for d in ["request", "larger", "smaller", "mean", "geometric"]
    ),
    *({"score": s, "measure": m} for s in ["best-match", "symmetric-best-match"] for m in MEASURES),
    *({"score": s} for s in ["simgic", "jaccard", "dice", "salton", "cosine"]),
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
    for chosen in SCORINGS:
        request, options = world.sample(5), chosen | random_cut(world)
        assert ranking(index.search(request, **options)) == oracle.search(request, **options), options


@pytest.mark.parametrize("seed", range(200, 206))
def test_long_requests_against_many_resources(seed, tmp_path):
    world = World(seed, concepts=70, resources=300, longest=3)
    graph, oracle = opened(world, tmp_path), world.oracle()
    for chosen in [{}, *world.random.sample(SCORINGS, 3)]:
        request = world.random.sample(world.classes, world.random.choice([16, 17, 40]))
        assert ranking(graph.search(request, top=7, **chosen)) == oracle.search(request, top=7, **chosen)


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
    for chosen in [{}, *world.random.sample(SCORINGS, 4)]:
        expected = np.array(
            [[oracle.score(oracle.vectors[a], oracle.vectors[b], **chosen) for b in names] for a in names]
        )
        np.testing.assert_allclose(index.resource_similarities(names, **chosen), expected, atol=2e-9)
        np.testing.assert_allclose(
            index.resource_similarities(names[:3], names, **chosen), expected[:3], atol=2e-9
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


def with_importance(world, oracle, longest):
    concepts = {oracle.same[iri]: None for iri in world.sample(longest)}
    return {iri: world.random.choice([0.001, 0.5, 1, 2, 3.7, 40]) for iri in concepts}


@pytest.mark.parametrize("seed", range(900, 924))
def test_importance_has_an_exact_top_k_that_its_matches_add_up_to(seed, tmp_path):
    world = World(seed) if seed % 6 else World(seed, concepts=70, resources=200, longest=3)
    index, oracle = opened(world, tmp_path).index(), world.oracle()
    for score, measure in product(["semsim", "best-match"], MEASURES):
        request = with_importance(world, oracle, 6 if seed % 6 else 40)
        options = {"score": score, "measure": measure} | random_cut(world)
        results = index.search(request, **options)
        assert ranking(results) == oracle.search(request, **options), options
        for hit in results[:5]:
            assert [match.requested for match in hit.matches] == list(request)
            total = sum(request[match.requested] * match.similarity for match in hit.matches)
            assert total / sum(request.values()) == pytest.approx(hit.score, abs=1e-8)


@pytest.mark.parametrize("options", [{"divisor": "mean"}, *({"score": name} for name in SCORES)])
def test_a_score_with_no_use_for_importance_refuses_it(options):
    search = partial(wosr_kg.open("example:clothing").index().search, **options)
    if options.get("score") in ("semsim", "best-match"):
        assert search({"Cotton": 1e308, "Jacket": 1.7e308}) != search(["Cotton", "Jacket"])
    else:
        with pytest.raises(wosr_kg.UsageError, match="no use for importance"):
            search({"Cotton": 2, "Jacket": 1})


@pytest.mark.parametrize("seed", range(1000, 1004))
def test_simgic_with_many_upper_bounds_is_explained_by_parts_that_add_up(seed, tmp_path):
    world = World(seed, concepts=150, longest=20)
    index, oracle = opened(world, tmp_path).index(), world.oracle()
    request = world.random.sample(world.classes, 60)
    results = index.search(request, score="simgic", top="all")
    assert ranking(results) == oracle.search(request, score="simgic")
    for hit in results:
        assert sum(match.similarity for match in hit.matches) == pytest.approx(hit.score, abs=1e-7)
        assert all(m.lub == oracle.lub(m.requested, m.matched) for m in hit.matches if m.matched)


@pytest.mark.parametrize("seed", range(1100, 1104))
def test_a_set_of_resources_ranks_and_counts_alike_before_and_after_it_is_prepared(seed, tmp_path):
    world = World(seed, concepts=40, resources=200)
    index = opened(world, tmp_path).index()
    among = frozenset(world.random.sample(sorted(world.annotations), [1, 20, 20, 100][seed % 4]))
    for score in [*SCORES] * 3:
        request, like = world.sample(5), world.random.choice(sorted(among))
        everything = ranking(index.search(request, like=like, score=score, top="all"))
        expected = [hit for hit in everything if hit[0] in among and hit[1] > 0.2]
        page = index.search(request, like=like, score=score, among=among, top=3, offset=1, threshold=0.2)
        assert (ranking(page), page.total) == (expected[1:4], len(expected))


@pytest.mark.parametrize("seed", range(1200, 1206))
def test_single_and_listed_pairs_of_concepts(seed, tmp_path):
    world = World(seed, concepts=25)
    index, oracle = opened(world, tmp_path, WEIGHTS[seed % 4]).index(), world.oracle(WEIGHTS[seed % 4])
    matcher, iris = index.ranker.matcher, index.concepts
    pairs = [world.random.choices(range(len(iris)), k=2) for _ in range(200)]
    for name in MEASURES:
        measure = scoring(measure=name).measure
        expected = pytest.approx([oracle.similarity(iris[a], iris[b], name) for a, b in pairs], abs=1e-9)
        assert [matcher.similarity(a, b, measure) for a, b in pairs] == expected
        assert matcher.pair_similarities(*np.array(pairs).T, measure).tolist() == expected


def test_threads_share_an_index(tmp_path):
    world = World(800, concepts=100, resources=300, longest=12)
    index = opened(world, tmp_path).index()
    requests = [world.sample(20) for _ in range(200)]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda request: index.search(request).to_dict(), requests))
    assert together == [index.search(request).to_dict() for request in requests]
    assert together == [answer.results.to_dict() for answer in index.match(requests)]
