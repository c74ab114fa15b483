import json
import subprocess
import sys
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.service.running import EX, serving
from tests.support import written
from wosr_kg.request import Request
from wosr_kg.scoring.scores import SCORES

PAPER = ["OuterW", "Cotton", "Dblue", "CHN"]


def undated(answer):
    return json.loads(json.dumps({name: value for name, value in answer.items() if name != "as_of"}))


def test_search_gives_what_the_command_does(clothing):
    command = [sys.executable, "-m", "wosr_kg", "search", "-s", "example:clothing", *PAPER, "--top", "3"]
    printed = subprocess.run([*command, "--format", "json"], capture_output=True, check=True).stdout
    answer = clothing.http.get("/api/search", params={"concept": PAPER, "top": 3})
    assert undated(answer.json()) == undated(json.loads(printed))
    assert answer.headers["Wosr-As-Of"] == answer.json()["as_of"]


@pytest.mark.parametrize(
    "options",
    [
        *({"score": score} for score in SCORES),
        {"top": "all"},
        {"threshold": 0.6},
        {"threshold": 0.5, "top": 2, "offset": 3},
        {"offset": 5},
        {"text": "A jacket, but not in silk.", "score": "likelihood"},
        {"among": ["R1", "R6", "R99"]},
        {"measure": "resnik", "divisor": "mean"},
        {"like": ["R3"]},
        {"require": ["Natural"], "without": ["Silk"]},
        {"score": "likelihood", "absent": ["Silk"]},
    ],
    ids=str,
)
def test_every_option_by_get_and_post(clothing, index, options):
    expected = undated(index.search(PAPER, **options).to_dict())
    assert undated(clothing.get("/api/search", concept=PAPER, **options)) == expected
    assert undated(clothing.http.post("/api/search", json={"concept": PAPER, **options}).json()) == expected


def test_the_contract_has_every_option_of_the_library(clothing):
    parameters = clothing.get("/openapi.json")["paths"]["/api/search"]["get"]["parameters"]
    assert {each["name"] for each in parameters} == {"concept", "explain", *Request._fields[1:]}


def test_importance_as_a_suffix_or_a_mapping(clothing, index):
    expected = undated(index.search({"Cotton": 2, "CHN": 1}).to_dict())
    assert undated(clothing.get("/api/search", concept=["Cotton^2", "CHN"])) == expected
    assert (
        undated(clothing.http.post("/api/search", json={"concept": {"Cotton": 2, "CHN": 1}}).json())
        == expected
    )


def test_among_nothing_gives_nothing(clothing):
    assert clothing.http.post("/api/search", json={"concept": PAPER, "among": []}).json()["results"] == []


def test_a_batch_shares_its_candidates_and_its_page(clothing, index):
    shared = {"among": ["R1", "R3", "R4", "R6"], "threshold": 0.1, "offset": 1, "top": 2}
    requests = [{"Wool": 3, "Suit": 1}, ["Pink"]]
    batch = {"requests": [{"concept": each} for each in requests], **shared}
    answers = clothing.http.post("/api/match", json=batch).json()["answers"]
    expected = index.match(requests, **shared)
    assert list(map(undated, answers)) == [undated(answer.to_dict(matches=False)) for answer in expected]


def test_where_is_refused_by_default(clothing):
    asked = {"concept": ["Wool"], "where": "?resource ?p ?o"}
    for answer in (
        clothing.http.post("/api/search", json=asked),
        clothing.http.post("/api/match", json={"requests": [asked]}),
        clothing.sparql('ASK { [] a wosr:Search ; wosr:concept ex:Wool ; wosr:where "?resource ?p ?o" }'),
    ):
        assert (answer.status_code, "--allow-where" in answer.text) == (403, True)


def test_type_filter(guarded):
    assert guarded.hits("Dog", type="Pet", top=3) == ["http://example.org/tom"]


def test_a_batch_answers_around_a_bad_request(clothing, index):
    requests = [{"request": "a", "concept": ["Wool"]}, {"concept": ["Woool"]}, {"like": ["R1"]}]
    first, bad, last = clothing.http.post("/api/match", json={"requests": requests, "top": 2}).json()[
        "answers"
    ]
    assert undated(first) == undated(next(index.match({"a": ["Wool"]}, top=2)).to_dict(matches=False))
    assert (bad["request"], "nearest: Wool" in bad["error"]) == ("2", True)
    assert [hit["resource"] for hit in last["results"]] == [
        h.resource for h in index.search(like="R1", top=2)
    ]


def test_lub(clothing, index):
    found = clothing.get("/api/lub", concept=["Cotton", "Wool"], measure="resnik")
    assert undated(found) == undated(index.lub("Cotton", "Wool", measure="resnik").to_dict())


def test_suggestion_and_browsing(clothing):
    (found,) = clothing.get("/api/suggest", text="dark b")["results"]
    assert (found["iri"], found["name"], found["under"]) == (EX + "Dblue", "dark blue", "DeepC")
    roots = clothing.get("/api/concept")["children"]
    assert {root["label"]: root["weight"] for root in roots} == dict.fromkeys(
        ["Kind", "Material", "Color", "Style"], 0.25
    )
    deep = clothing.get("/api/concept", concept="deep colour", limit=1)
    assert [step["label"] for step in deep["path"]] == ["Thing", "Color", "PureC"]
    assert (deep["synonyms"], deep["resource_count"], deep["child_count"]) == (["deep colour"], 3, 2)
    assert [child["label"] for child in deep["children"]] == ["Black"]
    assert clothing.get("/api/concept", concept="DeepC", offset=1)["children"][0]["label"] == "Dblue"
    assert [each["label"] for each in clothing.get("/api/resource", resource="R10")["annotations"]] == [
        "LightC",
        "Pant",
    ]


def test_lookup_and_mentions(clothing, index):
    names, text = ["coton", "jackets"], "A dark blue jacket, but no silk."
    found = clothing.get("/api/lookup", name=names, top=3)["results"]
    assert found == [each.to_dict() for each in index.lookup(names, top=3)]
    for given in (text, text * 100):  # the second is a worker's
        found = clothing.http.post("/api/mentions", json={"text": given}).json()["mentions"]
        assert found == [each.to_dict() for each in index.mentions(given)] != []
    assert clothing.http.post("/api/mentions", json={"text": text * 2000}).json()["code"] == "limit"


def test_every_example_has_hits(clothing):
    examples = clothing.get("/api/about")["examples"]
    assert len(examples) == 3
    assert all(clothing.hits(*(concept["iri"] for concept in example)) for example in examples)


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/api/search", 422, "at least one concept"),
        ("/api/search?concept=Coton", 422, "nearest: Cotton"),
        ("/api/search?concept=Cotton&top=0", 422, "top"),
        ("/api/search?concept=Cotton&top=1001", 422, "at most 1,000"),
        ("/api/search?concept=Cotton&threshold=nan", 422, "threshold"),
        ("/api/search?concept=Cotton&score=best", 422, "semsim"),
        ("/api/search?concept=Cotton&treshold=1", 422, "treshold"),
        ("/api/search?concept=Cotton&score=dice&measure=resnik", 422, "takes no measure"),
        ("/api/search?concept=Cotton%5E0", 422, "importance"),
        ("/api/search?concept=Cotton&offset=-1", 422, "offset"),
        ("/api/search?like=R99", 422, "R99"),
        ("/api/search?concept=" + "a" * 40_000, 414, "POST"),
        ("/api/lub?concept=Cotton", 422, "2 items"),
        ("/api/concept?concept=Coton", 404, "Cotton"),
        ("/api/resource?resource=R99", 404, "R99"),
        ("/api/match", 405, "Method"),
        ("/made-up", 404, "Not Found"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_errors_are_problem_details(clothing, path, status, cause):
    answer = clothing.http.get(path)
    assert (answer.status_code, answer.headers["content-type"]) == (status, "application/problem+json")
    assert answer.json()["status"] == status
    assert cause in answer.json()["detail"]


@pytest.mark.parametrize("body", [b"{", b"\xff", b"[" * 100_000], ids=["cut", "bytes", "deep"])
def test_a_body_that_is_not_json(clothing, body):
    answer = clothing.http.post("/api/match", content=body, headers={"content-type": "application/json"})
    assert answer.json()["status"] == 400


def test_metrics_count_by_route(clothing):
    def samples():
        families = text_string_to_metric_families(clothing.http.get("/metrics").text)
        return {(each.name, *each.labels.values()): each.value for one in families for each in one.samples}

    key = ("wosr_requests_total", "/api/suggest", "200")
    before = samples().get(key, 0)
    clothing.get("/api/suggest", text="a")
    clothing.http.get("/made-up")
    after = samples()
    assert (after[key], after["wosr_resources",], after["wosr_source_up",]) == (before + 1, 12, 1)
    assert not any("/made-up" in labels for labels in after)


def test_schemathesis(clothing, tmp_path):
    """Real names are mixed in, so that it sees answers as well as refusals."""
    (tmp_path / "schemathesis.toml").write_text(
        """
        [checks]
        negative_data_rejection.expected-statuses = [400, 404, 405, 413, 414, 422]
        [[operations]]
        include-path = "/api/search"
        parameters = { "query.concept" = ["Cotton", "CHN"] }
        [[operations]]
        include-path = "/api/lub"
        parameters = { "query.concept" = ["Cotton", "Wool"] }
        [[operations]]
        include-path = "/api/resource"
        parameters = { "query.resource" = "R2" }
        """
    )
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{clothing.url}/openapi.json"]
    # A well-formed name may still stand for no concept, which is rightly a 422.
    command += ["--checks", "all", "--exclude-checks", "positive_data_acceptance", "--max-examples", "10"]
    command += [
        "--generation-deterministic",
        "--suppress-health-check",
        "all",
        "--phases",
        "coverage,fuzzing",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, "\n".join(line[:200] for line in (done.stdout + done.stderr).splitlines())


def test_ids_may_be_json_numbers(tmp_path):
    taxonomy = written(tmp_path, "1 - Drinks\n2 - Drinks > Tea\n3 - Food\n", "taxonomy.txt")
    stock = written(tmp_path, "resource,concept\n10,2\n11,2\n", "stock.csv")
    with serving("-s", taxonomy, "-s", stock) as running:
        answer = running.http.post("/api/search", json={"concept": [2], "among": [11]})
    assert [hit["resource"] for hit in answer.json()["results"]] == ["11"]


def test_a_body_that_is_not_declared_as_json_is_told_so(clothing):
    form = {"Content-Type": "application/x-www-form-urlencoded"}  # which curl -d sends
    answer = clothing.http.post("/api/search", content='{"concept": ["Wool"]}', headers=form)
    assert "Content-Type: application/json" in answer.json()["detail"]
