"""The administrator's commands."""

import owlready2
import pytest

import wosr_kg
from tests.support import EX, LIFE, PETS, codes, lub_both, turtle, wosr, wosr_json, written


@pytest.mark.parametrize("merge", [(), ("--merge",)])
def test_owlready2_finds_the_weights_on_the_classes(tmp_path, merge):
    output = tmp_path / "weights.owl"
    wosr("weigh", "-s", turtle(tmp_path, LIFE + PETS), "-o", output, *merge)
    ontology = owlready2.World().get_ontology(output.as_uri()).load()
    weights = {each.name: each.weight for each in ontology.classes() if each.iri.startswith(EX)}
    assert weights == {
        "Animal": [0.5],
        "Plant": [0.5],
        "Cat": [0.25],
        "Dog": [0.25],
        "Oak": [0.25],
        "Fern": [0.25],
    }
    assert bool(ontology.world[EX + "Cat"].label) == bool(merge)


def test_a_weights_file_does_not_keep_a_removed_class_alive(tmp_path):
    ontology, module = turtle(tmp_path, LIFE + PETS + ":Bird rdfs:subClassOf :Animal ."), tmp_path / "w.ttl"
    wosr_kg.open(ontology).weigh(module)
    assert codes(lub_both(wosr_kg.open(ontology, module), "Cat", "Cat")) == {}
    turtle(tmp_path, LIFE + PETS)
    wosr_kg.load(tmp_path / "store", ontology, module)
    for graph in (wosr_kg.open(ontology, module), wosr_kg.open(tmp_path / "store")):
        lub = lub_both(graph, "Cat", "Cat")
        assert (lub.weight, codes(lub)) == (0.25, {"stale-weights": 1})


def test_merging_again_replaces_the_weights(tmp_path):
    first, second = tmp_path / "first.ttl", tmp_path / "second.owl"
    wosr_kg.open(turtle(tmp_path, LIFE + PETS)).weigh(first, merge=True)
    wosr_kg.open(first, turtle(tmp_path, ":Cow rdfs:subClassOf :Plant .")).weigh(second, merge=True)
    assert owlready2.World().get_ontology(second.as_uri()).load().world[EX + "Oak"].weight == [1 / 6]
    assert codes(wosr_kg.open(second).search("Cat")) == {}


def test_an_output_is_never_a_source(tmp_path):
    source = turtle(tmp_path, LIFE + PETS)
    (link := tmp_path / "link.ttl").symlink_to(source)
    before = source.read_bytes()
    for command in ("weigh", "index"):
        assert "also a source" in wosr(command, "-s", source, "-o", link, status=2).stderr
    assert source.read_bytes() == before


def test_load_weigh_index_and_drop(tmp_path):
    store, index = tmp_path / "store", tmp_path / "clothing.wosr"
    assert "gave" in wosr("load", store, "example:clothing").stdout
    assert "already" in wosr("load", store, "example:clothing").stdout
    assert "urn:wosr:weights" in wosr("weigh", "-s", store, "--write").stdout
    assert "12 resources" in wosr("index", "-s", store, "-o", index).stdout
    assert wosr_json("check", "-s", store)["stored_weights"] == "fresh"
    assert wosr_json("check", "-s", index)["annotations"] == 42
    wosr("drop", store, "clothing-resources.owl")
    assert "no resource is annotated" in wosr("search", "-s", store, "Cotton", status=1).stderr


def test_check_reports_what_was_found(tmp_path):
    report = wosr_json("check", "-s", turtle(tmp_path, LIFE + PETS))
    assert {name: report[name] for name in ("ok", "concepts", "depth", "resources", "annotations")} == {
        "ok": True,
        "concepts": 6,
        "depth": 2,
        "resources": 3,
        "annotations": 4,
    }
    assert list(report["roots"].values()) == ["Animal", "Plant"]
    assert report["properties"] == {"hierarchy": ["rdfs:subClassOf"], "annotations": ["dcterms:subject"]}


def test_check_reports_what_is_wrong_with_examples_and_cures(tmp_path):
    faults = """:Animal rdfs:subClassOf :Beast . :Beast rdfs:subClassOf :Animal .
    :Cat wosr:authoredWeight 1.9 .
    :Old owl:deprecated true ; obo:IAO_0100001 :Cat . :tom dcterms:subject :Old .
    :Flora owl:equivalentClass :Plant ."""
    sources = (
        "-s",
        turtle(tmp_path, LIFE + PETS + faults),
        "-s",
        written(tmp_path, "resource,concept\na,Mars\nb,Mars\n", "t.csv"),
    )
    problems = {each["code"]: each for each in wosr_json("check", *sources, status=1)["problems"]}
    assert set(problems) == {"cycle", "invalid-weight", "deprecated-annotation", "unknown-annotation"}
    assert problems["cycle"]["examples"] == [f"{EX}Animal = {EX}Beast"]
    assert (problems["unknown-annotation"]["count"], problems["unknown-annotation"]["examples"]) == (
        2,
        ["Mars"],
    )
    assert wosr("check", *sources, status=1).stdout.count("Cure: ") == 4


@pytest.mark.parametrize("place", ["virtuoso"], indirect=True)
def test_check_warns_of_a_capped_endpoint(place, tmp_path):
    wosr("load", place.location, turtle(tmp_path, LIFE + PETS))
    (warning,) = wosr_json("check", "-s", place.location)["warnings"]
    assert (warning["code"], "10,000" in warning["message"]) == ("capped-endpoint", True)
