"""The likelihood score against its formula, worked out in decimals that cannot overflow."""

import pickle
from decimal import Decimal

import numpy as np
import pytest

import wosr_kg
from tests.oracle import EX, THING, World, ranking
from tests.support import LIFE, turtle, wosr, written
from wosr_kg.scoring.scores.likelihood import Parameters

WEIGHTS = ("uniform", "annotation-frequency", "concept-frequency", "intrinsic")
FITTED = Parameters()


def evidence(oracle, concept, frequencies, asked):
    """Of one request concept, for a resource with these frequencies by concept."""
    strength = {a: Decimal(frequency).sqrt() for a, frequency in frequencies.items()}
    ratio = below = 0
    for a, s in strength.items():
        shared = oracle.information(oracle.lub(concept, a))
        steps = sum(oracle.information(end) > shared + 1e-9 for end in (concept, a))
        ratio += s * Decimal(FITTED.imprecision) ** steps * (Decimal(FITTED.sharpness * shared).exp() - 1)
        below += s if concept in oracle.above[a] and shared > 1e-9 else 0
    prior = Decimal(len(strength) ** (FITTED.prior / asked**0.5))
    scale = Decimal(FITTED.trust) * prior / sum(strength.values()) ** Decimal(FITTED.dilution)
    return float((1 + scale * ratio).ln()) + FITTED.support * float(below)


def brute_force(oracle, frequencies, request, absent):
    scores = {}
    for resource, own in frequencies.items():
        total = sum(evidence(oracle, concept, own, len(request)) for concept in request)
        for concept in absent:
            shown = max((f for a, f in own.items() if concept in oracle.above[a]), default=0)
            total -= FITTED.absence * shown / len(absent)
        scores[resource] = round(max(total, 0) / len(request), 9)
    return sorted(((name, x) for name, x in scores.items() if x), key=lambda hit: (-hit[1], hit[0]))


def with_frequencies(world, oracle, folder):
    """A table that gives some annotations a frequency, and the frequency that each then counts with."""
    rows, frequencies = ["resource\tconcept\tfrequency"], {}
    for resource, vector in oracle.vectors.items():
        for concept in sorted(vector):
            stated = world.random.choice([None, 0.001, 0.125, 0.5, 1]) if rows[1:] else 0.5
            rows.append(f"{resource}\t{concept}\t{'' if stated is None else stated}")
            counted = FITTED.unrated if stated is None else max(stated, 0.01)
            frequencies.setdefault(resource, {})[concept] = counted
    return written(folder, "\n".join(rows), "annotations.tsv"), frequencies


def assert_same(results, expected):
    assert [name for name, _ in ranking(results)] == [name for name, _ in expected]
    assert [hit.score for hit in results] == pytest.approx([score for _, score in expected], abs=2e-9)


@pytest.mark.parametrize("seed", range(48))
def test_top_k_is_exact(seed, tmp_path):
    world, weights = World(seed, longest=20 if seed % 5 == 0 else 6), WEIGHTS[seed % 4]
    oracle, rng = world.oracle(weights), world.random
    sources = [world.write(tmp_path / "world.nt")]
    frequencies = {name: dict.fromkeys(vector, 1) for name, vector in oracle.vectors.items()}
    if seed % 3:
        table, frequencies = with_frequencies(world, oracle, tmp_path)
        sources.append(table)
    index = wosr_kg.open(*sources, weights=weights, score="likelihood").index()
    for longest in (1, 4, 25):
        request = sorted({oracle.same[iri] for iri in world.sample(longest)})
        absent = sorted({oracle.same[iri] for iri in world.sample(3)[1:]} - set(request))
        expected = brute_force(oracle, frequencies, request, absent)
        everything = index.search(request, absent=absent, top="all")
        assert_same(everything, expected)
        for top in (1, 3, 10):
            assert_same(index.search(request, absent=absent, top=top), expected[:top])
        for hit in everything[:3]:
            above = [found for found in ranking(everything) if found[1] > hit.score]
            assert ranking(index.search(request, absent=absent, threshold=hit.score)) == above
            assert sum(match.similarity for match in hit.matches) / len(request) == pytest.approx(hit.score)
        banned = oracle.same[rng.choice(world.classes)]
        kept = [hit for hit in expected if all(banned not in oracle.above[a] for a in frequencies[hit[0]])]
        assert_same(index.search(request, absent=absent, without=banned, top=2), kept[:2])


def test_the_quick_bound_loses_nothing_among_many_resources(tmp_path):
    world = World(7, concepts=150, resources=3000, longest=25)
    index = wosr_kg.open(world.write(tmp_path / "world.nt"), score="likelihood").index()
    for _ in range(30):
        request = world.sample(40)
        assert ranking(index.search(request)) == ranking(index.search(request, top="all"))[:10]


def test_weights_too_small_for_a_float_still_rank(tmp_path):
    depth = 1500  # each level halves the weight
    chain = "".join(
        f":c{n + 1} rdfs:subClassOf :c{n} . :d{n + 1} rdfs:subClassOf :c{n} ." for n in range(depth)
    )
    levels = (depth, depth - 1, 1100, 700, 2)
    tagged = "".join(f":r{n} dcterms:subject :d{n} ." for n in levels)
    index = wosr_kg.open(turtle(tmp_path, chain + tagged), score="likelihood").index()
    results = index.search(f"c{depth}", top=4)
    assert [hit.resource for hit in results] == [f"{EX}r{n}" for n in levels[:4]]
    odds = FITTED.trust * FITTED.imprecision**2
    assert results[0].score == pytest.approx(np.log(odds) + FITTED.sharpness * (depth - 1) * np.log(2))


@pytest.fixture
def pets(tmp_path):
    rows = "often,Cat,0.9\noften,Oak,0.1\nseldom,Cat,0.1\nseldom,Oak,0.9\nmeadow,Fern,\n"
    table = written(tmp_path, "resource,concept,frequency\n" + rows, "pets.csv")
    return wosr_kg.open(turtle(tmp_path, LIFE), table, score="likelihood")


def test_frequent_annotations_say_more_and_unrelated_ones_nothing(pets):
    assert [hit.resource for hit in pets.search("Cat")] == ["often", "seldom"]
    assert not pets.search(THING)


def test_every_path_gives_the_same_scores(pets):
    index, request = pets.index(), wosr_kg.Request(["Cat", "Fern"], absent=["Oak"])
    expected = index.search(request)
    assert pets.search(["Cat", "Fern"], absent="Oak") == expected
    assert next(index.match([request])).results == expected
    job = pickle.loads(pickle.dumps(index.resolve(wosr_kg.Request.of(request))))
    assert index.ranker.rank(job)[1].tolist() == [hit.score for hit in expected]
    for answer in index.match_all():
        assert answer.results == index.search(like=answer.request)
        others = [hit.resource for hit in answer.results]
        assert index.resource_similarities(answer.request, others).tolist() == [
            [h.score for h in answer.results]
        ]


def test_an_absent_concept_is_shown_where_it_counted():
    request = ["OuterW", "Cotton", "--absent", "Pied", "--score", "likelihood", "--explain", "--top", "all"]
    blocks = wosr("search", "-s", "example:clothing", *request).stdout.split("\n\n")
    against = {block.split("#")[1].split()[0] for block in blocks if "absent: Pied" in block}
    assert against == {"R2", "R3", "R7", "R8", "R12"}


def test_absent_concepts_are_checked(pets):
    with pytest.raises(wosr_kg.UsageError, match="'Cat' is both asked for and absent"):
        pets.search("House cat", absent="Cat")
    with pytest.raises(wosr_kg.UsageError, match="likelihood score only"):
        pets.search("Cat", absent="Oak", score="semsim")
    with pytest.raises(wosr_kg.UsageError, match="takes no measure"):
        pets.search("Cat", measure="resnik")
    assert pets.search(like="often", absent="Oak").request == [f"{EX}Cat"]


def test_it_finds_real_diagnoses_far_better_than_the_paper(data):
    hpo = data / "hpo"
    graph = wosr_kg.open(hpo / "hp.obo.gz", hpo / "annotations.tsv.gz")
    models = ["uniform/semsim", "annotation-frequency/likelihood"]
    found = wosr_kg.evaluate(graph, hpo / "requests.tsv", hpo / "judgements.tsv", models=models, depth=100)
    paper, ours = (outcome.metrics["mrr"] for outcome in found.models)
    assert (found.requests, found.groups) == (294, 118)
    assert paper.value == pytest.approx(0.253, abs=0.003)
    assert ours.value > 1.5 * paper.value
    assert ours.p < 0.01
