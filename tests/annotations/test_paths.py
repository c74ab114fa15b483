"""Annotation paths and class definitions, wherever their steps are."""

import random

import pyoxigraph
import pytest

import wosr_kg
from tests.support import EX, HEADER, LIFE, lub_both, search_both, short, turtle

PATHS = [":a/:b", ":a+/:b", ":a/:b*", "^:a/(:a|:b)/:b?", "(:a/:a)*/:b"]


def annotations(graph):
    index = graph.index()
    vectors = (index.snapshot.collection.concepts_of(number) for number in range(len(index.resources)))
    return {
        (iri, index.concepts[concept])
        for iri, own in zip(index.resources, vectors, strict=True)
        for concept in own
    }


def test_paths_across_a_file_and_a_store_match_one_store_that_holds_both(place, tmp_path):
    rng, concepts = random.Random(5), [":Cat", ":Dog", ":Oak", ":Fern"]
    nodes = [f":n{n}" for n in range(12)]
    triples = [
        f"{rng.choice(nodes)} {rng.choice([':a', ':b'])} {rng.choice(nodes + concepts)} ." for _ in range(40)
    ]
    in_file = turtle(tmp_path, LIFE + "".join(triples[:20]) + ":x :a [ :a :n1 ] .", "here.ttl")
    wosr_kg.load(place.location, turtle(tmp_path, "".join(triples[20:]), "there.ttl"))
    place.update(f"INSERT {{ GRAPH <{EX}g> {{ <{EX}y> <{EX}a> [ <{EX}b> <{EX}Cat> ] }} }} WHERE {{ }}")
    whole = pyoxigraph.Store()
    text = HEADER + "".join(triples) + ":x :a [ :a :n1 ] . :y :a [ :b :Cat ] ."
    whole.load(text, pyoxigraph.RdfFormat.TURTLE)
    for via in PATHS:
        rows = list(whole.query(f"PREFIX : <{EX}> SELECT ?r ?c {{ ?r {via} ?c FILTER(isIRI(?r)) }}"))
        expected = {(r.value, c.value) for r, c in rows if c.value.replace(EX, ":") in concepts}
        graph = wosr_kg.open(in_file, place.location, via=via)
        assert annotations(graph) == expected, via
        assert search_both(graph, "Cat", "Oak", top=3)


@pytest.mark.parametrize("place", ["oxigraph", "virtuoso", "jena"], indirect=True)
def test_long_paths_and_lists_are_whole_on_a_used_server(place, tmp_path):
    """The server is shared with the other tests, and has its default settings."""
    chain = "".join(f":n{n} :next :n{n + 1} ." for n in range(300)) + ":n300 :is :Cat ."
    wosr_kg.load(place.location, turtle(tmp_path, LIFE + chain))
    owl = "http://www.w3.org/2002/07/owl#"
    part = f"[ <{owl}onProperty> <{EX}in> ; <{owl}someValuesFrom> <{EX}Cat> ]"
    members = f"<{EX}Organ> [ <{owl}intersectionOf> (<{EX}Limb> {part}) ]"
    classes = "".join(
        f"<{EX}Tail{n}> <{owl}equivalentClass> [ <{owl}intersectionOf> ({members}) ] ." for n in range(20)
    )
    place.update(f"INSERT {{ GRAPH <{EX}g> {{ {classes} }} }} WHERE {{ }}")
    graph = wosr_kg.open(place.location, prefix={"": EX}, via=":next*/:is", part_of=":in")
    assert len(short(search_both(graph, "Cat", top=None))) == 301
    assert lub_both(graph, "Tail19", "Tail19").weight == pytest.approx(1 / 4 / 2 / 20)
