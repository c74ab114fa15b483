import json

import pytest
from jsonschema import Draft7Validator
from referencing import Registry, Resource
from referencing.jsonschema import DRAFT7

from tests.service.running import EX


@pytest.fixture(scope="module")
def validate(data):
    schemas = {
        path.stem: json.loads(path.read_text()) for path in (data / "reconciliation-0.2").glob("*.json")
    }
    swagger = {"definitions": {"securityDefinitions": {"additionalProperties": {"required": ["type"]}}}}
    known = {schema["$id"]: schema for schema in schemas.values()} | {
        "http://swagger.io/v2/schema.json": swagger
    }
    registry = Registry().with_resources((url, Resource(schema, DRAFT7)) for url, schema in known.items())

    def check(name, value):
        Draft7Validator(schemas[name], registry=registry).validate(value)
        return value

    return check


def reconciled(service, queries):
    return service.http.post("/reconcile", data={"queries": json.dumps(queries)})


def test_the_manifest_leads_to_suggestions(clothing, validate):
    manifest = validate("manifest", clothing.get("/reconcile"))
    suggested = clothing.get("/api/suggest", text="p")["results"]
    assert {EX + "Pant", EX + "PES", EX + "Pink"} < {each["iri"] for each in suggested}
    for service in manifest["suggest"].values():
        url = service["service_url"] + service["service_path"]
        found = validate("suggest-entities-response", clothing.get(url, prefix="p", spell="always"))["result"]
        assert [each["id"] for each in found] == [each["iri"] for each in suggested]
        assert clothing.get(url, prefix="p", cursor=2)["result"] == found[2:]


def test_a_column_of_words(clothing, validate):
    queries = {
        "synonym": {"query": "Dark Blue", "type": clothing.get("/reconcile")["defaultTypes"][0]["id"]},
        "misspelt": {"query": "coton", "limit": 1},
        "first letter": {"query": "kotton", "limit": 1},
        "typed": {"query": "silky suit", "type": [EX + "Material"], "type_strict": "should", "limit": 1},
        "nothing": {"query": "zzzzzz"},
        "long": {"query": "wool " * 1000},
        "properties": {"properties": [{"pid": "p", "v": 1}]},
    }
    answer = reconciled(clothing, validate("reconciliation-query-batch", queries)).json()
    found = {
        key: [(each["name"], each["match"]) for each in one["result"]]
        for key, one in validate("reconciliation-result-batch", answer).items()
    }
    assert found == {
        "synonym": [("Dblue", True)],
        "misspelt": [("Cotton", False)],
        "first letter": [("Cotton", False)],
        "typed": [("Silk", False)],
        "nothing": [],
        "long": [],
        "properties": [],
    }
    assert clothing.get("/reconcile", queries=json.dumps(queries)) == answer


def test_an_ambiguous_name_is_left_to_a_person(guarded):
    found = reconciled(guarded, {"q": {"query": "twin"}}).json()["q"]["result"]
    assert sorted((each["name"], each["score"], each["match"]) for each in found) == [
        ("Fern", 50, False),
        ("Oak", 50, False),
    ]
    (found,) = reconciled(guarded, {"q": {"query": "twin", "type": "Oak"}}).json()["q"]["result"]
    assert (found["name"], found["match"]) == ("Oak", True)


def test_the_token_carries_over_to_suggestions(guarded, validate):
    manifest = validate("manifest", guarded.get("/reconcile", access_token="sesame"))
    assert manifest["suggest"]["entity"]["service_path"].endswith("?access_token=sesame")


def test_bad_batches(guarded):
    assert guarded.http.post("/reconcile", data={"queries": "{"}).status_code == 400
    assert guarded.http.post("/reconcile", data={"other": "{}"}).status_code == 400
    assert "queries.q.limit" in reconciled(guarded, {"q": {"query": "a", "limit": -1}}).json()["detail"]
    assert reconciled(guarded, {n: {"query": "a"} for n in range(5)}).status_code == 413
