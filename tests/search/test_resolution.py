"""Every part of a request against the oracle, and what is taken for a request."""

import math
import pickle

import pandas
import polars
import pyoxigraph
import pytest
import rdflib

import wosr_kg
from tests.oracle import World, ranking
from tests.support import EX, LIFE, PETS, codes, short, turtle, wosr, wosr_json, written
from wosr_kg import Request, UsageError

SCORINGS = [
    *({"score": name} for name in ("semsim", "best-match", "symmetric-best-match", "simgic", "jaccard")),
    {"measure": "resnik"},
    {"divisor": "geometric"},
]


def close(hits):
    return [(name, pytest.approx(score, abs=2e-9)) for name, score in hits]


@pytest.mark.parametrize("seed", range(20))
def test_filters_importance_and_the_cut_together(seed, tmp_path):
    world = World(seed)
    rng, oracle = world.random, world.oracle()
    prices = {name: rng.randrange(10) for name in world.annotations}
    shop = written(tmp_path, "".join(f"<{name}> <{EX}price> {n} .\n" for name, n in prices.items()), "p.ttl")
    graph = wosr_kg.open(world.write(tmp_path / "world.nt"), shop)
    for scoring in SCORINGS:
        request = list({oracle.same[iri]: iri for iri in world.sample(4)}.values())
        if scoring in SCORINGS[:2] or "measure" in scoring:
            request = {iri: rng.choice([0.25, 1, 2, 7]) for iri in request}
        filters = {part: world.sample(1) for part in ("require", "without") if rng.random() < 0.25}
        among = rng.choice([None, rng.sample(sorted(prices), rng.randint(0, len(prices)))])
        limit = rng.choice([None, 3, 8])
        where = limit and f"?resource <{EX}price> ?price FILTER(?price < {limit})"
        top, offset, threshold = rng.choice([1, 3, "all"]), rng.choice([0, 1, 4]), rng.choice([None, 0, 0.33])

        every = oracle.search(request, None, threshold, **filters, **scoring)
        every = [
            hit for hit in every if (among is None or hit[0] in among) and prices[hit[0]] < (limit or 10)
        ]
        expected = every[offset:][: None if top == "all" else top]
        options = {"among": among, "where": where, "top": top, "offset": offset, "threshold": threshold}
        options |= filters | scoring
        (answer,) = graph.index().match([request], **options)
        for results in (
            graph.search(request, **options),
            graph.index().search(request, **options),
            answer.results,
        ):
            assert ranking(results) == close(expected)
            assert [hit.rank for hit in results] == list(range(offset + 1, offset + 1 + len(expected)))
            assert results.total == (None if threshold is None else len(every))
            for hit in results if isinstance(request, dict) else ():
                weights = [match.importance or 1 for match in hit.matches]
                gained = sum(
                    weight * match.similarity for weight, match in zip(weights, hit.matches, strict=True)
                )
                assert gained / sum(weights) == pytest.approx(hit.score, abs=1e-8)


@pytest.fixture(params=["live", "indexed"])
def pets(request, tmp_path):
    graph = wosr_kg.open(turtle(tmp_path, LIFE + PETS + ':Oak skos:altLabel "m^2" .'))
    return graph if request.param == "live" else graph.index()


def test_each_way_to_give_importance(pets):
    frame = {"Concept": ["Cat", "Oak"], "importance": [3, 1]}
    for request in (
        ["Cat^3", "Oak"],
        ["Cat ^ 3.0", "m^2", "House cat"],
        ["Cat^6e0", "m^2^2"],
        {"Cat": 3e307, "Oak": 1e307},
        pandas.Series({"Cat": 3, "Oak": 1}),
        pandas.DataFrame(frame),
        polars.DataFrame(frame),
        Request({"Cat": 3, "Oak": 1}),
    ):
        assert short(pets.search(request)) == [("tom", 0.75), ("park", 0.625), ("rex", 0.375)]
    answer = pickle.loads(pickle.dumps(pets.search(["Cat^3", "Oak"], threshold=0.5, top=1))).to_dict()
    assert (answer["importance"], answer["total"]) == ([3, 1], 2)
    assert [match["importance"] for match in answer["results"][0]["matches"]] == [3, 1]
    assert "importance" not in str(pets.search(["Cat^1", "m^2"]).to_dict())


def test_each_way_to_list_names(pets):
    for request in (
        pandas.Series(["Cat", "Oak"], index=["a", "b"]),
        polars.Series(["Cat", "Oak"]),
        pandas.DataFrame({"request": "one", "concept": ["Cat", "Oak"]}),
        iter([rdflib.URIRef(EX + "Cat"), pyoxigraph.NamedNode(EX + "Oak")]),
    ):
        assert short(pets.search(request)) == [("park", 0.75), ("tom", 0.5), ("rex", 0.25)]
    names = ["Tom", EX + "rex", "nobody"]
    for among in (names, frozenset(names), pandas.Series(names), polars.DataFrame({"resource": names})):
        results = pets.search("Dog", among=among)
        assert (short(results), codes(results)) == ([("rex", 1), ("tom", 0.5)], {"unknown-resource": 1})


@pytest.mark.parametrize(
    ("concepts", "options", "cause"),
    [
        *((f"Cat^{value}", {}, "positive, finite") for value in (0, -1, "inf", "nan", "1e999")),
        *(({"Cat": value}, {}, "positive, finite") for value in (0, math.nan, "2", None, True)),
        (["Cat^2", "Katze^3"], {}, "both the importance 2 and 3"),
        ("Cat^2", {"score": "jaccard"}, "no use for importance"),
        ({"first": ["Cat"]}, {}, "use match"),
        (pandas.DataFrame({"request": ["a", "b"], "concept": "Cat"}), {}, "with match"),
        (pandas.DataFrame({"Cat": [1]}), {}, "the column concept"),
        (["Cat", None], {}, "must be text"),
        (["Cat", ["Dog"]], {}, "must be text"),
        (pandas.Series(["Cat", math.nan]), {}, "must be text"),
        (b"Cat", {}, "not a bytes"),
        ("Cat", {"require": {"Dog": False}}, "not a dict"),
        ("Cat", {"among": pandas.Series([True, False])}, "must be text"),
        ("Cat", {"among": pandas.DataFrame({"sku": ["tom"]})}, "column resource"),
        ("Cat", {"where": {"price": 3}}, "SPARQL pattern"),
        ("Cat", {"offset": -1}, "offset"),
        (Request(["Cat"], among=["tom"]), {"among": ["rex"]}, "both in the request and beside"),
    ],
)
def test_nothing_is_misread(pets, concepts, options, cause):
    with pytest.raises(UsageError, match=cause):
        pets.search(concepts, **options)


def test_a_batch_narrows_each_requests_own_resources(pets):
    requests = {"own": Request(["Dog"], among=["tom", "park"], top=5), "plain": ["Cat"]}
    answers = pets.index().match(requests, among=["Tom", "rex"], top=1)
    assert [short(answer.results) for answer in answers] == [[("tom", 0.5)], [("tom", 1)]]
    assert [list(answer.results) for answer in pets.index().match(requests, among=[])] == [[], []]


def test_on_the_command_line(tmp_path):
    source = ["-s", turtle(tmp_path, LIFE + PETS)]
    page = ["Cat^3", "Oak", "--threshold", "0", "--top", "1", "--offset", "1"]
    shown = wosr("search", *source, *page, "--explain").stdout
    assert "House cat^3" in shown
    assert "3 resources score above" in shown
    assert [hit["rank"] for hit in wosr_json("search", *source, *page)["results"]] == [2]

    requests = written(tmp_path, "request,concept\nplain,Fern\nweighted,Cat^3|Oak\n", "requests.csv")
    other = written(tmp_path, "resource,concept\nS1,Cat\nS2,Oak\n", "other.csv")
    table = wosr("match", *source, requests, "--against", other, "--top", "1", "--explain").stdout
    rows = [line.split("\t") for line in table.splitlines()]
    assert [(row[0], row[2], row[-1]) for row in rows] == [
        ("request", "resource", "importance"),
        ("plain", "S2", "1.0"),
        ("weighted", "S1", "3.0"),
        ("weighted", "S1", "1.0"),
    ]


def test_what_is_pickled_holds_no_secret(tmp_path):
    graph = wosr_kg.open(turtle(tmp_path, LIFE + PETS), update_url="http://127.0.0.1:1/update?apikey=hush")
    assert b"hush" not in pickle.dumps(graph.index())
    with pytest.raises(UsageError, match=r"send its index\(\)"):
        pickle.dumps(graph)
