"""`load` and `drop` lose nobody's work, in stores of this version and of 0.1.0."""

import json

import pytest

import wosr_kg
from tests.store.test_writing import finishes
from tests.support import EX, LIFE, PETS, codes, short, turtle, wosr, written
from wosr_kg import StoreError
from wosr_kg.store.registry import REGISTRY_GRAPH, record_triple
from wosr_kg.vocabulary import DCTERMS

GRAPH = "urn:wosr:file:graph.ttl"
RESTRICTED = ":Cat rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :eats ; owl:someValuesFrom :Fern ] ."


def annotate(place, resource, concept, verb="INSERT", graph=GRAPH):
    place.update(
        f"{verb} DATA {{ GRAPH <{graph}> {{ <{EX}{resource}> <{DCTERMS}subject> <{EX}{concept}> }} }}"
    )


def correct_one_triple(place):
    annotate(place, "rex", "Dog", "DELETE")
    annotate(place, "rex", "Fern")


def best(place, concept):
    return short(wosr_kg.open(place.location).search(concept, top=1))


def as_released(place, **changes):
    """Give the graph the record that 0.1.0 would have left."""
    with place.store.read() as reader:
        record = reader.registry[GRAPH]
    fields = {"format": 1, "serial": 2, "content": GRAPH, "staging": None, "digest": record.digest}
    text = json.dumps(fields | {"triples": record.triples, "writer": "0"} | changes)
    place.update(f"DROP SILENT GRAPH <{REGISTRY_GRAPH}>")
    place.update(f"INSERT DATA {{ GRAPH <{REGISTRY_GRAPH}> {{ {record_triple(GRAPH, text)} }} }}")


@pytest.fixture
def path(place, tmp_path):
    path = turtle(tmp_path, LIFE + PETS + RESTRICTED)
    wosr_kg.load(place.location, path)
    return path


@pytest.mark.parametrize("released", [False, True])
def test_a_corrected_triple_is_kept(place, path, released):
    if released:
        as_released(place)
    correct_one_triple(place)
    for change in (
        lambda: wosr_kg.load(place.location, path),
        lambda: wosr_kg.load(place.location, path, replace=True),
        lambda: wosr_kg.drop(place.location, str(path)),
    ):
        with pytest.raises(StoreError, match="--force"):
            change()
    assert best(place, "Fern") == [("rex", 1)]
    wosr_kg.load(place.location, path, replace=True, force=True)
    assert best(place, "Fern") == [("park", 0.5)]


def test_an_unedited_graph_of_the_release_is_proven_by_its_file(place, path, tmp_path):
    as_released(place)
    with pytest.raises(StoreError, match="original file"):
        wosr_kg.drop(place.location, GRAPH)
    assert wosr_kg.load(place.location, path)[0].triples is None
    as_released(place)
    wosr_kg.load(place.location, turtle(tmp_path, LIFE + PETS + RESTRICTED + ":a a :B ."), replace=True)
    as_released(place)
    assert wosr_kg.drop(place.location, str(path)) == GRAPH


def test_a_load_that_the_release_left_half_done(place, path):
    as_released(place, content=None, staging=GRAPH, digest="", triples=0)
    annotate(place, "mine", "Fern")
    assert best(place, "Fern") == [("mine", 1)]
    with place.store.read() as reader:
        assert codes(reader) == {"interrupted-write": 1}
    with pytest.raises(StoreError, match="--force"):
        wosr_kg.load(place.location, path)
    annotate(place, "mine", "Fern", "DELETE")
    wosr_kg.load(place.location, path)
    assert codes(wosr_kg.open(place.location).search("Fern")) == {}


def test_a_replacement_that_the_release_left_half_done(place, path):
    staging = "urn:wosr:staging:0"
    place.update(f"INSERT {{ GRAPH <{staging}> {{ ?s ?p ?o }} }} WHERE {{ GRAPH <{GRAPH}> {{ ?s ?p ?o }} }}")
    as_released(place, content=staging, staging=staging)
    correct_one_triple(place)
    assert best(place, "Fern") == [("park", 0.5)]
    with pytest.raises(StoreError, match="--force"):
        wosr_kg.load(place.location, path)
    annotate(place, "rex", "Fern", "DELETE")
    assert wosr_kg.load(place.location, path)[0].triples is None
    assert wosr_kg.drop(place.location, GRAPH) == GRAPH


@pytest.mark.parametrize("step", [2, 7])
def test_an_ontology_and_its_table_are_replaced_together(place, tmp_path, step):
    def files(leaf):
        ontology = turtle(tmp_path, f":{leaf} rdfs:subClassOf :Top . :Other a owl:Class .")
        return ontology, written(tmp_path, f"resource,concept\n{EX}{leaf}s,{leaf}\n", "stock.csv")

    wosr_kg.load(place.location, *files("Cat"))
    assert not finishes(lambda: wosr_kg.load(place.location, *files("Dog"), replace=True), step)
    results = wosr_kg.open(place.location).search("Top")
    assert ([hit.resource for hit in results], codes(results)) in (([EX + "Cats"], {}), ([EX + "Dogs"], {}))
    wosr_kg.load(place.location, *files("Dog"), replace=True)
    assert best(place, "Dog") == [("Dogs", 1)]


@pytest.mark.parametrize("place", ["directory"], indirect=True)
def test_force_on_the_command_line(place, path, tmp_path):
    written(tmp_path, 'score = "jaccard"\ngraph = ["urn:other"]\n', "wosr.toml")
    correct_one_triple(place)
    assert "--force" in wosr("drop", place.location, path.name, status=1, cwd=tmp_path).stderr
    assert GRAPH in wosr("drop", place.location, path.name, "--force", cwd=tmp_path).stdout
