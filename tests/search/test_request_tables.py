"""Batches of requests in each form, phenopackets included."""

import json

import pandas as pd
import polars as pl
import pytest

import wosr_kg
from tests.files.conftest import xlsx  # noqa: F401 (a fixture)
from tests.support import EX, LIFE, PETS, short, turtle, wosr, wosr_json, written
from wosr_kg import Request
from wosr_kg.errors import SourceError, UsageError


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return turtle(tmp_path_factory.mktemp("life"), LIFE + PETS)


@pytest.fixture(scope="module")
def index(source):
    return wosr_kg.open(source).index()


def answered(answers):
    return {answer.request: short(answer.results) for answer in answers}


def packet(name, seen, excluded=(), diagnosis="tom"):
    features = [{"type": {"id": EX + term}} for term in seen]
    features += [{"type": {"id": EX + term}, "excluded": True} for term in excluded]
    solved = [{"diagnosis": {"disease": {"id": EX + diagnosis}}}]
    return {"id": name, "phenotypicFeatures": features, "interpretations": solved}


@pytest.mark.parametrize(
    "requests",
    [
        pd.DataFrame({"request": [7, 7, 8], "concept": ["Cat", "Oak", "Dog"], "other": 0}),
        pd.DataFrame({"request": [7, 8], "concept": ["Cat|Oak", "Dog"]}).set_index("request"),
        pl.DataFrame({"Request": ["7", "8"], "concept": [["Cat", "Oak"], ["Dog"]]}),
        pd.Series([["Cat", "Oak"], "Dog"], index=[7, 8]),
        pd.Series(["Cat", "Dog", "Oak"], index=[7, 8, 7]),
        pd.Series({7: {"Cat": 1, "Oak": 1}, 8: Request(["Dog"])}),
    ],
)
def test_frames_and_series_name_their_requests(index, requests):
    assert answered(index.match(requests)) == answered(index.match({7: ["Cat", "Oak"], 8: "Dog"}))


def test_a_polars_series_is_numbered(index):
    assert answered(index.match(pl.Series(["Cat", "Dog"]))) == answered(index.match(["Cat", "Dog"]))


@pytest.mark.parametrize(
    ("requests", "message"),
    [
        (pd.DataFrame({"Cat": [1], "Dog": [2]}), "no column called 'request'"),
        (pd.DataFrame({"request": [1], "tags": ["Cat"]}), "no column 'concept'"),
        (pd.Series({"Cat": 2, "Dog": 1}), "values of a Series are requests"),
        (Request(["Cat"]), "not a batch"),
        (b"Cat", "not a batch"),
        (3, "not a batch"),
    ],
)
def test_what_is_no_batch_is_refused(index, requests, message):
    with pytest.raises((SourceError, UsageError), match=message):
        list(index.match(requests))


def test_a_table_takes_importance_among_and_where(index, tmp_path):
    where = "?resource rdfs:label|skos:prefLabel ?name"
    text = (
        f"request\tconcept\tamong\twhere\na\tCat^3|Oak\t\t\nb\tCat\t{EX}rex|{EX}park\t\nc\tDog\t\t{where}\n"
    )
    expected = {"a": {"Cat": 3, "Oak": 1}, "b": Request(["Cat"], among=[EX + "rex", EX + "park"])}
    found = answered(index.match(written(tmp_path, text, "a.tsv")))
    assert found == answered(index.match(expected)) | {"c": [("tom", 0.5)]}
    with pytest.raises(SourceError, match="line 5: the request already has another where"):
        index.match(written(tmp_path, text + "c\tCat\t\t?resource a ?b\n", "a.tsv"))


def test_one_workbook_may_hold_requests_and_judgements(index, xlsx):  # noqa: F811
    judged = {"A1": "request", "B1": "resource", "C1": "relevance", "A2": "a", "B2": EX + "tom", "C2": 1}
    book = xlsx(judged, {"A1": "request", "B1": "concept", "A2": "a", "B2": "Cat"})
    assert wosr_kg.evaluate(index, book, book, models="uniform/semsim").best.metrics["mrr"].value == 1


def test_a_text_may_stand_in_for_the_concepts(index):
    frame = pd.DataFrame({"request": ["a"], "text": ["A dog | under an oak"]})
    assert answered(index.match(frame)) == answered(index.match({"a": ["Dog", "Oak"]}))


@pytest.mark.parametrize("score", ["semsim", "likelihood"])
def test_excluded_features_count_for_the_score_that_uses_them(index, tmp_path, score):
    path = written(tmp_path, json.dumps(packet("p", ["Dog"], ["Oak", "Dog"])), "a.json")
    asked = Request(["Dog"], absent=["Oak"] if score == "likelihood" else [])
    assert answered(index.match(path, score=score)) == answered(index.match({"p": asked}, score=score))


def test_a_folder_of_packets_families_and_cohorts_is_matched_and_evaluated(source, tmp_path):
    first = {
        "id": "v1",
        "phenotypic_features": [{"type": {"id": "Cat"}}, {"type": {"id": "Dog"}, "negated": True}],
        "diseases": [{"term": {"id": EX + "tom"}}, {"term": {"id": EX + "rex"}, "excluded": True}],
    }
    family = {"id": "f", "proband": packet("child", ["Oak"], diagnosis="park"), "relatives": [{"id": "aunt"}]}
    cohort = {"id": "c", "members": [packet("m1", ["Cat"]), packet("m2", ["Cat"], diagnosis="park")]}
    (tmp_path / "more").mkdir()
    contents = {"a.json": first, "b.json": family, "more/c.json": cohort}
    files = [written(tmp_path, json.dumps(content), name) for name, content in contents.items()]
    written(tmp_path, "notes", "README.md")
    best = [
        line.split("\t") for line in wosr("match", "-s", source, *files, "--top", 1).stdout.splitlines()[1:]
    ]
    assert [(row[0], row[2].removeprefix(EX)) for row in best] == [
        ("v1", "tom"),
        ("child", "park"),
        ("m1", "tom"),
        ("m2", "tom"),
    ]
    report = wosr_json("evaluate", "-s", source, tmp_path, "-m", "uniform/semsim")
    assert (report["requests"], report["models"][0]["metrics"]["hits@1"]["value"]) == (4, 0.75)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"name": "a package"}', "line 1: this is not a phenopacket"),
        ('{"id": "a", "phenotypicFeatures": [\n{"type": {"label": "Cat"}}]}', 'line 2: "id" is missing'),
        ('{"id": "a", "phenotypicFeatures": [\n{"excluded": "no"}]}', 'line 2: "excluded" must be true or'),
        (
            f"{json.dumps(packet('a', ['Cat']))}\n{json.dumps(packet('a', ['Dog']))}",
            "line 2: another phenopacket",
        ),
    ],
)
def test_a_malformed_phenopacket_is_refused_with_its_line(index, tmp_path, content, message):
    with pytest.raises(SourceError, match=f"a.json, {message}"):
        index.match(written(tmp_path, content, "a.json"))
