"""Inputs at the edges, where an answer could go wrong without a word."""

import csv
import io
import os

import pytest

import wosr_kg
from tests.support import EX, LIFE, PETS, codes, lub_both, search_both, short, turtle, written
from wosr_kg import OutputError, UsageError
from wosr_kg.output.formats import results_as
from wosr_kg.search.live import annotation_sources
from wosr_kg.sources.knowledge_base import KnowledgeBase


def test_two_spellings_in_a_table_are_one_resource(tmp_path):
    table = written(tmp_path, f"resource,concept\nx:a,Cat\n{EX}a,Oak\nx:a,Dog\n{EX}a,Fern\n", "t.csv")
    graph = wosr_kg.open(turtle(tmp_path, LIFE), table, prefix={"x": EX})
    assert short(search_both(graph, "Cat", "Oak", "Dog", "Fern", threshold=0.999)) == [("a", 1)]


def test_text_at_the_start_of_an_inverse_path_is_no_resource(place, tmp_path):
    wosr_kg.load(place.location, turtle(tmp_path, LIFE + ':Cat :seenIn "OMIM:1", :a .'))
    results = search_both(wosr_kg.open(place.location, via=f"^<{EX}seenIn>"), "Cat")
    assert (short(results), codes(results)) == ([("a", 1)], {"blank-resource": 1})


@pytest.mark.parametrize(
    "text",
    [":A a owl:Class .", ":A owl:equivalentClass owl:Thing .", ":A a skos:Concept ; skos:prefLabel '' ."],
)
def test_one_concept_and_an_empty_table(tmp_path, text):
    table = written(tmp_path, "resource,concept,frequency\n", "empty.csv")
    graph = wosr_kg.open(turtle(tmp_path, text + ":r dcterms:subject :A ."), table)
    assert short(search_both(graph, "A")) == [("r", 1)]
    assert lub_both(graph, "A", "owl:Thing").weight == 1


def test_a_search_with_no_hits_does_not_read_a_large_store_whole(tmp_path, monkeypatch):
    wosr_kg.load(tmp_path / "store", turtle(tmp_path, LIFE + PETS))
    graph = wosr_kg.open(tmp_path / "store")
    graph.weigh(write=True)
    monkeypatch.setattr(annotation_sources, "FEW", 2)
    monkeypatch.delattr(KnowledgeBase, "annotated")
    assert graph.search(["Cat", "Fern"], threshold=0.99) == []


def test_an_edit_that_keeps_size_and_time_is_seen(tmp_path):
    path = turtle(tmp_path, LIFE + PETS)
    graph, before = wosr_kg.open(path), path.stat()
    assert short(graph.search("Cat", top=1)) == [("tom", 1)]
    turtle(tmp_path, LIFE + PETS.replace(":tom", ":tim"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert short(graph.search("Cat", top=1)) == [("tim", 1)]


@pytest.mark.parametrize("odd", [':Cat <http://x.org/1> "a" .', r':Cat rdfs:comment "a\u0001b" .'])
def test_what_rdf_xml_cannot_hold_is_refused(tmp_path, odd):
    graph = wosr_kg.open(turtle(tmp_path, LIFE + PETS + odd))
    with pytest.raises(OutputError, match=r"name the file \.ttl"):
        graph.weigh(tmp_path / "all.owl", merge=True)
    assert not (tmp_path / "all.owl").exists()
    graph.weigh(tmp_path / "all.ttl", merge=True)
    assert wosr_kg.open(tmp_path / "all.ttl").search("Cat") == graph.search("Cat")


def test_a_carriage_return_does_not_split_a_row(tmp_path):
    graph = wosr_kg.open(turtle(tmp_path, LIFE + r':r dcterms:subject :Cat ; rdfs:label "a\rb" .'))
    text = results_as("csv", graph.search("Cat"), explain=False)
    assert list(csv.reader(io.StringIO(text, newline="")))[1:] == [["1", EX + "r", "a\rb", "1.0"]]


@pytest.mark.parametrize("others", [0, 1])
def test_a_table_is_looked_up_in_the_ontology_that_replaces_the_old(place, tmp_path, others):
    table = written(tmp_path, "resource,concept\na,house cat\n", "t.csv")
    wosr_kg.load(place.location, turtle(tmp_path, LIFE), *[table] * others)
    wosr_kg.load(place.location, turtle(tmp_path, LIFE.replace(":Cat", ":Felis")), table, replace=True)
    assert short(wosr_kg.open(place.location).search("Felis")) == [("a", 1)]


def test_loading_names_the_imports_that_the_store_lacks(place, tmp_path):
    pets = turtle(tmp_path, PETS + "<urn:pets> a owl:Ontology ; owl:imports <urn:life> .")
    assert codes(wosr_kg.load(place.location, pets)[0]) == {"unresolved-import": 1}
    life = turtle(tmp_path, LIFE + "<urn:life> a owl:Ontology .", "life.ttl")
    assert [codes(loaded) for loaded in wosr_kg.load(place.location, pets, life)] == [{}, {}]


def test_check_does_not_call_weights_fresh_that_it_did_not_compare(tmp_path):
    store = tmp_path / "store"
    wosr_kg.load(store, turtle(tmp_path, LIFE + PETS))
    wosr_kg.open(store).weigh(write=True)
    wosr_kg.load(store, turtle(tmp_path, ":Cow rdfs:subClassOf :Animal .", "more.ttl"))
    assert wosr_kg.check(wosr_kg.open(store)).stored_weights == "stale"
    assert wosr_kg.check(wosr_kg.open(store, weights="intrinsic")).stored_weights == "none"


def test_check_does_not_blame_authored_weights_for_missing_annotations(tmp_path):
    report = wosr_kg.check(wosr_kg.open(turtle(tmp_path, LIFE), weights="annotation-frequency"))
    assert (report.weights, report.problems) == (None, [])
    assert [finding.code for finding in report.warnings] == ["no-annotations"]


def test_links_are_kept_out_of_the_weights_graph(tmp_path):
    wosr_kg.load(tmp_path / "store", turtle(tmp_path, LIFE + PETS))
    graph = wosr_kg.open(tmp_path / "store")
    with pytest.raises(UsageError, match="kept for wosr weigh"):
        graph.write(graph.index().match_all(), "urn:wosr:weights")


@pytest.mark.parametrize("place", ["virtuoso"], indirect=True)
def test_more_tied_resources_than_the_row_cap(place, tmp_path):
    path = turtle(tmp_path, LIFE + "".join(f":é{n} dcterms:subject :Cat, :Oak ." for n in range(10_100)))
    wosr_kg.load(place.location, path)
    request = ["Cat", "Oak", "Dog"]
    assert wosr_kg.open(place.location).search(request) == wosr_kg.open(path).index().search(request)
