"""Stored weights are used only while they fit, whoever made them and whatever was edited."""

import math

import pyoxigraph
import pytest

import wosr_kg
from tests.support import EX, HEADER, LIFE, PETS, ROOT, codes, lub_both, search_both, short, turtle
from wosr_kg.sources.knowledge_base import KnowledgeBase

STORED = ROOT / "tests" / "stored"
PREFIXES = HEADER.replace("@prefix", "PREFIX").replace(" .\n", "\n")
EXTRAS = """:Кот rdfs:subClassOf :Cat, :Animal . :Hound owl:equivalentClass :Dog . :Stone a owl:Class .
:Été a owl:Class .
:Kitty a owl:Class ; owl:deprecated true ; obo:IAO_0100001 :Cat .
:Pup owl:equivalentClass [ owl:intersectionOf (:Dog [ owl:onProperty :age ; owl:someValuesFrom :Low ]) ] ."""
FILE, WEIGHTS = "<urn:wosr:file:graph.ttl>", "<urn:wosr:weights>"


def moved(graph, old, new, where=""):
    old, new, where = (f"{{ GRAPH {graph} {{ {triples} }} }}" for triples in (old, new, where or old))
    return f"DELETE {old} INSERT {new} WHERE {where}"


def swapped(link, first, second):
    return moved(
        WEIGHTS, f"{first} {link} ?a . {second} {link} ?b", f"{first} {link} ?b . {second} {link} ?a"
    )


CHANGES = {
    "a moved parent": moved(
        WEIGHTS, ":Cat wosr:parent :Animal", ":Cat wosr:parent :Plant", ":Cat wosr:rank ?r"
    ),
    "swapped ranks": swapped("wosr:rank", ":Animal", ":Cat"),
    "swapped contents": swapped("wosr:informationContent", ":Animal", ":Cat"),
    "a moved alias": moved(WEIGHTS, ":Kitty wosr:retiredFor ?c", ":Kitty wosr:retiredFor :Oak"),
    "a cycle of parents": moved(WEIGHTS, ":Animal wosr:parent ?p", ":Animal wosr:parent :Cat"),
    "a renamed root": moved(FILE, ":Stone a ?kind", ":Rock a ?kind"),
    "a detached cycle": moved(
        FILE, ":Oak rdfs:subClassOf ?p", ":Oak rdfs:subClassOf :Elm . :Elm rdfs:subClassOf :Oak"
    ),
    "an implied edge that now counts": moved(
        FILE, ":Кот rdfs:subClassOf :Animal", ":Кот rdfs:subClassOf :Oak", ":Cat rdfs:label ?l"
    ),
    "a new definition": moved(FILE, "?cell rdf:first :Dog", "?cell rdf:first :Oak"),
}


@pytest.mark.parametrize("place", ["directory", "oxigraph", "virtuoso", "jena"], indirect=True)
def test_every_change_to_the_ontology_or_its_weights_is_noticed(place, tmp_path, monkeypatch):
    wosr_kg.load(place.location, turtle(tmp_path, LIFE + PETS + EXTRAS))
    graph = wosr_kg.open(place.location)
    for name, change in CHANGES.items():
        graph.weigh(write=True)
        with monkeypatch.context() as patch:
            patch.delattr(KnowledgeBase, "statements")  # the checksums alone must show that they are fresh
            assert codes(graph.lub("Cat", "Dog")) == {}, name
        place.update(PREFIXES + change)
        opened_after = wosr_kg.open(place.location)
        assert codes(opened_after.lub("Cat", "Dog")) == {"stale-weights": 1}, name
        # One that was open before may answer from its copy of the weights, which no edit reaches.
        for each in (graph, opened_after):
            assert each.lub("Kitty", "Dog").label == "Animal", name
        assert FILE not in change or "stale-weights" in codes(graph.lub("Cat", "Dog")), name
        if name == "a moved parent":
            assert wosr_kg.check(graph).stored_weights == "stale"


@pytest.mark.parametrize("place", ["oxigraph"], indirect=True)
def test_a_change_that_leaves_the_weights_as_they_are_is_not_stale(place, tmp_path, monkeypatch):
    wosr_kg.load(place.location, turtle(tmp_path, LIFE + PETS))
    (graph := wosr_kg.open(place.location)).weigh(write=True)
    place.update(PREFIXES + "INSERT DATA { GRAPH :g { :Cat a owl:Class ; rdfs:subClassOf :Cat } }")
    assert codes(graph.lub("Cat", "Dog")) == {}
    monkeypatch.delattr(KnowledgeBase, "statements")
    assert graph.lub("Cat", "Dog").similarity == 0.5


@pytest.mark.parametrize("place", ["directory"], indirect=True)
def test_weighing_again_keeps_what_is_recorded(place, tmp_path):
    wosr_kg.load(
        place.location, turtle(tmp_path, LIFE + ":tom :kind :Cat . :rex :kind :Dog . :bo :kind :Dog .")
    )
    wosr_kg.open(place.location, root="Animal", weights="annotation-frequency", via=f"{EX}kind").weigh(
        write=True
    )
    summary = wosr_kg.open(place.location).weigh(write=True)
    assert (summary.weights, summary.roots) == ("annotation-frequency", (EX + "Animal",))
    summary = wosr_kg.open(place.location, weights="uniform").weigh(write=True)
    assert (summary.weights, summary.concepts) == ("uniform", 3)
    assert wosr_kg.open(place.location, root="owl:Thing").weigh(write=True).concepts == 6


def test_merge_takes_a_store(place, tmp_path):
    wosr_kg.load(place.location, turtle(tmp_path, LIFE + PETS + EXTRAS))
    (stored := wosr_kg.open(place.location)).weigh(write=True)
    stored.weigh(merged := tmp_path / "merged.owl", merge=True)
    assert search_both(wosr_kg.open(merged), "Pup", "Katze") == stored.search(["Pup", "Katze"])
    assert "urn:wosr:blank" not in merged.read_text()
    assert (
        merged.read_text().count("formatVersion rdf:datatype")
        + merged.read_text().count("formatVersion xmlns")
        == 1
    )


def test_weights_files_of_the_release_open_whole(tmp_path):
    """The files in tests/stored must never be made again: they stand for what users have."""
    graph = wosr_kg.open(turtle(tmp_path, LIFE + PETS), STORED / "weights-1.owl")
    lub = lub_both(graph, "Cat", "Cat")
    assert (lub.weights, lub.weight, codes(lub)) == ("concept-frequency", pytest.approx(1 / 3), {})
    merged = wosr_kg.open(STORED / "weights-1-merged.ttl")
    assert (merged.lub("Cat", "Dog").weights, merged.lub("Cat", "Dog").similarity) == ("uniform", 0.5)
    assert [wosr_kg.check(each).stored_weights for each in (graph, merged)] == ["fresh", "fresh"]


@pytest.mark.parametrize(("name", "state"), [("store-1.nq", "fresh"), ("store-1-flat.nq", "stale")])
def test_a_store_that_the_release_weighed_is_fresh_unless_the_rules_now_differ(name, state, tmp_path):
    pyoxigraph.Store(tmp_path / "store").load(path=STORED / name)
    graph = wosr_kg.open(tmp_path / "store")
    lub = lub_both(graph, "Cat", "Dog")
    assert (lub.label, bool(lub.notices)) == ("Animal", state == "stale")
    assert wosr_kg.check(graph).stored_weights == state


def test_an_index_of_the_release_is_not_silently_wrong_under_the_rules_of_today():
    results = wosr_kg.open(STORED / "index-1-absent.wosr").search("Cat")
    shared, cat = math.log(6 / 5), math.log(6 / 2)  # "c" is gone, and "a" is left with an oak
    assert dict(short(results)) == {"tom": 1, "b": 1} | dict.fromkeys(
        ["park", "rex", "d"], round(2 * shared / (cat + math.log(6 / 3)), 4)
    )
    assert codes(results) == {"absent-annotation": 2}
    assert "earlier-rules" in codes(wosr_kg.open(STORED / "index-1-flat.wosr").search("Cat"))
