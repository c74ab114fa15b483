"""A property path's answer is proved whole, and completed if it is not."""

import random

import pytest

import wosr_kg
from tests.oracle import EX, World, ranking
from tests.store.proxy import proxy
from tests.support import LIFE, PETS, codes, short, turtle
from wosr_kg.vocabulary import WEIGHTS_GRAPH, WOSR


def weighed(place, path):
    wosr_kg.load(place.location, path, update_url=place.update_url, replace=True)
    graph = wosr_kg.open(place.location, update_url=place.update_url)
    graph.weigh(write=True)
    return graph


@pytest.mark.parametrize("place", ["oxigraph"], indirect=True)
@pytest.mark.parametrize("path", ["wosr:parent?", "wosr:parent+", "wosr:parent/wosr:parent+", "wosr:none"])
def test_rows_that_a_path_loses_are_put_back(place, oxigraph, path, tmp_path):
    world, cut = World(5, concepts=40, resources=60), []

    def losing(call):
        cut.append("wosr:parent*" in call.query)
        call.relay(call.query.replace("wosr:parent*", path))

    weighed(place, world.write(tmp_path / "world.nt"))
    oracle = world.oracle()
    with proxy(oxigraph, losing) as server:
        graph = wosr_kg.open(server.url)
        for _ in range(3):
            request, (first, second) = world.sample(4), world.random.sample(world.classes, 2)
            results, lub = graph.search(request, top=3), graph.lub(first, second)
            assert (ranking(results), codes(results)) == (oracle.search(request, top=3), {})
            assert (lub.lub, lub.weight) == (oracle.lub(first, second), pytest.approx(oracle.weight(lub.lub)))
    assert sum(cut) == 6  # each search and each lub follows a path


@pytest.mark.parametrize("place", ["oxigraph"], indirect=True)
def test_the_lub_is_the_one_that_the_query_gives(place, oxigraph, tmp_path):
    def answering_otherwise(call):
        status, body = call.forward()
        call.reply(status, body.replace(b'"0.5"', b'"0.5000000001"') if "?lub" in call.query else body)

    weighed(place, turtle(tmp_path, LIFE))
    with proxy(oxigraph, answering_otherwise) as server:
        assert wosr_kg.open(server.url).lub("Cat", "Dog").weight == 0.5000000001


@pytest.mark.parametrize("place", ["oxigraph", "virtuoso"], indirect=True)
@pytest.mark.parametrize("question", ["lub", "search"])
def test_an_edit_to_the_weights_is_no_lost_row(place, question, tmp_path):
    graph = weighed(place, turtle(tmp_path, LIFE + PETS))
    assert codes(graph.search("Cat")) == {}
    for verb, parent in (("DELETE", "Animal"), ("INSERT", "Plant")):
        place.update(
            f"{verb} DATA {{ GRAPH <{WEIGHTS_GRAPH}> {{ <{EX}Cat> <{WOSR}parent> <{EX}{parent}> }} }}"
        )
    if question == "lub":
        assert (answer := graph.lub("Cat", "Dog")).label == "Animal"
    else:
        assert short(answer := graph.search("Cat")) == [("tom", 1), ("park", 0.5), ("rex", 0.5)]
    assert codes(answer) == {"stale-weights": 1}


@pytest.mark.parametrize("place", ["virtuoso"], indirect=True)
def test_on_a_virtuoso_that_has_been_filled_and_emptied(place, tmp_path):
    for seed in range(4):
        world = World(seed, concepts=random.Random(seed).choice([30, 300]), resources=300)
        graph, oracle = weighed(place, world.write(tmp_path / "world.nt")), world.oracle()
        for _ in range(3):
            request, (first, second) = world.sample(4), world.random.sample(world.classes, 2)
            assert ranking(graph.search(request, top=3)) == oracle.search(request, top=3)
            assert graph.lub(first, second).lub == oracle.lub(first, second)
