"""`evaluate`, from the library and the command line, and the paper's figures."""

import re
import subprocess
import sys
import tomllib

import ir_measures
import pytest

import wosr_kg
from tests.oracle import World
from tests.support import LIFE, ROOT, codes, turtle, wosr, wosr_json, written

PAPER = ROOT / "ontology" / "clothing-request.tsv", ROOT / "ontology" / "clothing-ratings.tsv"
ASKED = {"a": ["Cotton", "Jacket"], "b": ["Wool", "Suit"]}


@pytest.fixture(scope="module")
def clothing():
    return wosr_kg.open("example:clothing").index()


def test_the_papers_example():
    found = wosr_json("evaluate", "-s", "example:clothing", *PAPER, "--relevant", 0.55, "--threshold", 0.55)
    metrics = {each["model"]: each["metrics"] for each in found["models"]}
    assert metrics["uniform/semsim"]["pearson"]["value"] == pytest.approx(0.602, abs=5e-4)
    assert metrics["jaccard"]["pearson"]["value"] == pytest.approx(0.533, abs=5e-4)
    assert [metrics["uniform/semsim"][name]["value"] for name in ("precision", "recall", "f")] == [0.75] * 3
    assert found["best"]["cross_validated"] is None


def test_reproduce_paper():
    script = [sys.executable, ROOT / "scripts" / "reproduce-paper"]
    text = subprocess.run(script, capture_output=True, text=True, check=True).stdout
    assert re.findall(r"(?m)^(R\d+) .*disagrees", text) == ["R1", "R2", "R7", "R8", "R10", "R12"]
    assert re.search(r"(?m)^R8 .*no swap fits", text)
    assert re.search(r"semsim +0.81 +0.8112 +0.6020", text)
    assert re.findall(r"(\d+)% +(\d+)%", text) == [("86", "86"), ("75", "75"), ("80", "80")]


def test_a_whole_run_agrees_with_ir_measures_and_names_the_best(tmp_path):
    world = World(3, concepts=200, resources=150, longest=12)
    index = wosr_kg.open(world.write(tmp_path / "world.nt")).index()
    requests = {f"q{n}": world.sample(6) + world.classes[n::40] for n in range(25)}
    run = {
        a.request: {hit.iri: hit.score for hit in a.results}
        for a in index.match(requests, score="likelihood", top="all")
    }
    qrels = {name: dict(zip(list(hits)[:6:2], (1, 3, 2), strict=True)) for name, hits in run.items()}
    found = wosr_kg.evaluate(index, requests, qrels, models=["jaccard", "likelihood"])
    ours = found["uniform/likelihood"].metrics
    for name, measure in (
        ("map", ir_measures.AP),
        ("ndcg@10", ir_measures.nDCG @ 10),
        ("mrr", ir_measures.RR),
    ):
        assert ours[name].value == pytest.approx(measure.calc_aggregate(qrels, run))
    assert found.fold_choices == [found.best.model] * 5 == ["uniform/likelihood"] * 5
    assert found.cross_validated == pytest.approx(ours["ndcg@10"].value)
    assert ours["ndcg@10"].p < 0.01


@pytest.mark.parametrize("right", ["r00", "r29"])
def test_ties_earn_no_luck_even_past_the_depth(right, tmp_path):
    graph = wosr_kg.open(
        turtle(tmp_path, LIFE + "".join(f":r{n:02} dcterms:subject :Cat ." for n in range(30)))
    )
    metrics = wosr_kg.evaluate(graph, {"q": "Cat"}, {"q": {right: 1}}, models="semsim", depth=10).best.metrics
    assert (metrics["mrr"].value, metrics["hits@10"].value) == pytest.approx((1 / 15.5, 1 / 3))


def test_filters_and_absent_concepts_count(clothing):
    def rank(request, **options):
        found = wosr_kg.evaluate(
            clothing, {"q": request}, {"q": {"R11": 1}}, models=["likelihood", "semsim"], **options
        )
        return [1 / outcome.metrics["mrr"].value for outcome in found.models]

    assert rank("OuterW") == [2, 2]  # R3, R7 and R11 tie
    assert rank("OuterW", absent={"q": "Pied"}) == [1, 2]
    assert rank(wosr_kg.Request(["OuterW"], without=["Silk"])) == [1, 1]


def test_every_model_can_be_compared(clothing):
    names = [
        outcome.model for outcome in wosr_kg.evaluate(clothing, ASKED, {"a": {"R2": 1}}, models="all").models
    ]
    assert names[0] == "uniform/semsim"
    assert {"intrinsic/semsim/resnik/mean", "concept-frequency/likelihood", "salton"} <= set(names)


def test_qrels_and_tables_are_the_same(clothing, tmp_path):
    qrels = written(tmp_path, "a 0 R2 2\r\n\r\na\tQ0\tR6\t0\r\nb 0 R4 1\r\n", "qrels.txt")
    table = written(tmp_path, "Relevance;Request;Resource\n2,0;a;R2\n0;a;R6\n1;b;R4\n", "judged.csv")
    given = {"a": {"R2": 2, "R6": 0}, "b": {"R4": 1}}
    first, *others = (wosr_kg.evaluate(clothing, ASKED, each).to_dict() for each in (given, qrels, table))
    assert others == [first, first]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 0 R2 1\na 0 R3\n", "line 2: a line of qrels has four fields"),
        ("a 0 R2 1\na 0 R2 0\n", "line 2: 'R2' was already rated 1"),
        ("request,resource,relevance\na,R2,good\n", "line 2: the relevance must be a number"),
        ("request,resource,relevance\na,,1\n", "line 2: the resource is missing"),
        ("request,resource,rating\na,R2,1\n", "no column called 'relevance'"),
        ("request,resource,relevance\n", "holds no judgements"),
        ("z 0 R2 1\n", "no request is judged"),
        ("a 0 R99 1\n", "none of the judged resources, such as 'R99'"),
        ("a 0 R2 0\n", "no resource is relevant"),
        ("a 0 R2 1\na 0 r2 0\n", "judged twice"),
    ],
)
def test_bad_judgements_name_their_cause(clothing, tmp_path, text, message):
    with pytest.raises(wosr_kg.SourceError, match=message):
        wosr_kg.evaluate(clothing, ASKED, written(tmp_path, text, "judged.txt"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "semsin"}, "choose from uniform, .*semsim"),
        ({"models": "dice/jaccard"}, "names both dice and jaccard"),
        ({"by": "luck"}, "choose from mrr"),
        ({"by": "pearson"}, "needs ratings that differ"),
        ({"top": 0}, "top must be"),
        ({"threshold": -1}, "threshold must be"),
    ],
)
def test_bad_options_are_refused(clothing, options, message):
    with pytest.raises(wosr_kg.UsageError, match=message):
        wosr_kg.evaluate(clothing, ASKED, {"a": {"R2": 1}}, **options)


def test_what_is_left_out_is_reported(clothing):
    judged = {"a": {"R2": 1, "R99": 1}, "c": {"R1": 0}, "d": {"R1": 1}, "z": {"R1": 1}}
    found = wosr_kg.evaluate(
        clothing, ASKED | {"c": "Silk", "d": "Cottn"}, judged, models="semsim", threshold=0
    )
    assert codes(found) == dict.fromkeys(
        ["unjudged-request", "unasked-request", "unknown-resource", "nothing-relevant"], 1
    )
    assert [failed.request for failed in found.failures] == ["d"]
    assert found.best.metrics["recall"].value == 0.5


def test_saving_keeps_the_rest_of_the_file_and_search_follows_it(tmp_path):
    own = '# Ours\nsource = "example:clothing"  # the shop\nmeasure = "resnik"\n'
    own += '\n[prefix]\nshop = "urn:shop:"\n'
    config = written(tmp_path, own, "wosr.toml")
    found = wosr_json(
        "evaluate", *PAPER, "-m", "intrinsic/likelihood", "--save", "--plot", "p.svg", cwd=tmp_path
    )
    saved = config.read_text()
    assert all(line in saved for line in own.splitlines() if "resnik" not in line)
    assert tomllib.loads(saved)["prefix"] == {"shop": "urn:shop:"}
    assert tomllib.loads(saved)["threshold"] == found["best"]["threshold"]
    answer = wosr_json("search", "Cotton", cwd=tmp_path)
    assert (answer["weights"], answer["scoring"]) == ("intrinsic", "likelihood")
    assert all(text in (tmp_path / "p.svg").read_text() for text in ("Precision", "Rating"))


def test_a_failed_request_gives_status_3(tmp_path):
    requests = written(tmp_path, "request,concept\na,Cotton\nb,Cottn\n", "requests.csv")
    done = wosr(
        "evaluate",
        "-s",
        "example:clothing",
        requests,
        written(tmp_path, "a 0 R2 1\nb 0 R2 1\n", "qrels"),
        status=3,
    )
    assert "line 3, request 'b': unknown concept 'Cottn'" in done.stderr
    assert "Best by ndcg@10" in done.stdout


def test_importance_counts_for_the_models_that_take_it():
    graph, models = wosr_kg.open("example:clothing"), ["semsim", "jaccard", "likelihood"]

    def mrr(request):
        found = wosr_kg.evaluate(graph, {"a": request}, {"a": {"R4": 1}}, models=models)
        return [each.metrics["mrr"].value for each in found.models]

    plain, weighted = mrr(["Jacket", "Cotton", "Wool"]), mrr(["Jacket", "Cotton", "Wool^20"])
    assert plain[0] < weighted[0] == 1
    assert plain[1:] == weighted[1:]
