"""Weights that a person wrote, beside those that wosr computed."""

import owlready2
import pytest

import wosr_kg
from tests.support import EX, LIFE, PETS, ROOT, codes, lub_both, turtle
from wosr_kg import SourceError
from wosr_kg.store.sparql import Query
from wosr_kg.vocabulary import WEIGHTS_GRAPH, WOSR


def weighed(graph, name):
    lub = lub_both(graph, name, name)
    return lub.weights, pytest.approx(lub.weight), codes(lub)


@pytest.mark.parametrize(
    ("place", "value"),
    [("directory", "0.8"), ("oxigraph", "8e-1"), ("virtuoso", "0.8"), ("virtuoso", "8e-1")],
    indirect=["place"],
)
def test_a_written_weight_is_authored_before_and_after_weighing(place, value, tmp_path):
    wosr_kg.load(place.location, turtle(tmp_path, LIFE + PETS))
    graph, triple = wosr_kg.open(place.location), f"GRAPH <{EX}g> {{ <{EX}Animal> <{WOSR}weight> {value} }}"
    graph.weigh(write=True)
    place.update(f"INSERT DATA {{ {triple} }}")
    assert weighed(graph, "Cat") == ("authored", 0.4, {"stale-weights": 1})
    for _ in range(2):
        graph.weigh(write=True)
    assert weighed(wosr_kg.open(place.location), "Cat") == ("authored", 0.4, {})
    place.update(f"DELETE WHERE {{ GRAPH <{EX}g> {{ ?s ?p ?o }} }}")
    assert weighed(graph, "Cat") == ("uniform", 0.25, {"stale-weights": 1})


def test_a_written_weight_outlives_a_weights_file(tmp_path):
    source = turtle(tmp_path, LIFE + PETS + ":Animal wosr:weight 8e-1 .")
    wosr_kg.open(source).weigh(module := tmp_path / "module.ttl")
    wosr_kg.open(source).weigh(merged := tmp_path / "merged.owl", merge=True)
    for sources in ([source], [source, module], [merged]):
        assert weighed(wosr_kg.open(*sources), "Cat") == ("authored", 0.4, {})
    assert owlready2.World().get_ontology(merged.as_uri()).load().world[EX + "Animal"].weight == [0.8]


def test_an_edited_weight_of_the_example_is_authored_and_the_others_are_not(tmp_path):
    assert wosr_kg.open("example:clothing").lub("Cotton", "Wool").weights == "uniform"
    text = (ROOT / "ontology" / "clothing.owl").read_text()
    (edited := tmp_path / "clothing.owl").write_text(text.replace('double">0.25<', 'double">0.5<', 1))
    lub = wosr_kg.open(edited).lub("Suit", "Skirt")
    assert (lub.weights, lub.weight) == ("authored", pytest.approx(1 / 6))


@pytest.mark.parametrize("place", ["directory"], indirect=True)
def test_a_loaded_and_weighed_ontology_has_one_weight_for_a_concept(place):
    wosr_kg.load(place.location, "example:clothing")
    assert wosr_kg.check(wosr_kg.open(place.location)).stored_weights == "none"
    wosr_kg.open(place.location, weights="intrinsic").weigh(write=True)
    with place.store.read() as reader:
        asked = Query("", f"SELECT ?c WHERE {{ ?c <{WOSR}weight> ?w }}")
        holders = [graph for graph in reader.graphs() if list(reader.select(asked, graph=graph))]
    assert holders == [WEIGHTS_GRAPH]


def test_an_unrelated_class_cannot_make_an_authored_weight_too_heavy(tmp_path):
    text = LIFE + PETS + ":Cat wosr:weight 0.4 . :Stone a owl:Class ."
    graph = wosr_kg.open(turtle(tmp_path, text))
    assert [graph.lub(name, name).weight for name in ("Cat", "Animal", "Dog", "Plant")] == [
        0.4,
        0.4,
        0.2,
        1 / 3,
    ]
    text += ":Animal rdfs:subClassOf :Life . :Life wosr:authoredWeight 0.3 ."
    with pytest.raises(SourceError, match=f"{EX}Cat, 0.4, is more than the 0.3 of {EX}Life"):
        wosr_kg.open(turtle(tmp_path, text)).lub("Cat", "Dog")
