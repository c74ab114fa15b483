"""An open Graph on an endpoint that others write to, between its calls and during them."""

from itertools import count

import pytest

import wosr_kg
from tests.store.proxy import proxy
from tests.support import EX, HEADER, LIFE, PETS, codes, short, turtle, written
from wosr_kg import AmbiguousConceptError, UnknownConceptError, UnknownResourceError

PREFIXES = HEADER.replace("@prefix", "PREFIX").replace(" .\n", "\n")
ENDPOINTS = pytest.mark.parametrize("place", ["oxigraph", "virtuoso", "jena"], indirect=True)


def change(place, deleted="", inserted=""):
    parts = [(verb, triples) for verb, triples in (("DELETE", deleted), ("INSERT", inserted)) if triples]
    place.update(
        PREFIXES + " ; ".join(f"{verb} DATA {{ GRAPH :mine {{ {triples} }} }}" for verb, triples in parts)
    )


@pytest.fixture
def life(place, tmp_path):
    wosr_kg.load(place.location, turtle(tmp_path, LIFE + PETS), update_url=place.update_url)
    graph = wosr_kg.open(place.location, update_url=place.update_url)
    graph.weigh(write=True)
    return graph


@pytest.mark.parametrize("place", ["oxigraph"], indirect=True)
@pytest.mark.parametrize("score", ["semsim", "symmetric-best-match", "likelihood"])
def test_each_hit_comes_from_one_state(place, oxigraph, life, score):
    """A write follows every request, so any two requests see different states."""
    states = [
        f':moving dcterms:subject :{concept} ; rdfs:label "{concept}" ; :state "{concept}"'
        for concept in ("Cat", "Dog")
    ]
    turn = count()

    def writing(call):
        status, body = call.forward()
        step = next(turn)
        change(place, states[step % 2], states[1 - step % 2])
        call.reply(status, body)

    change(place, inserted=states[0])
    seen = set()
    with proxy(oxigraph, writing) as server:
        graph = wosr_kg.open(server.url, score=score)
        for where in [None, f'?resource <{EX}state> "Cat"'] * 3 + [None] * 3:
            for hit in graph.search("Cat", where=where):
                if hit.resource == EX + "moving":
                    assert hit.matches[0].matched == EX + hit.label
                    assert hit.label == "Cat" or not where
                    seen.add(hit.label)
            writing_once_more = next(turn)
            change(place, states[writing_once_more % 2], states[1 - writing_once_more % 2])
    assert seen


@ENDPOINTS
def test_a_label_that_is_added_moved_or_shared(place, life):
    def meaning(name):
        return life.lub(name, name).lub.removeprefix(EX)

    assert meaning("house cat") == "Cat"
    with pytest.raises(UnknownConceptError):
        meaning("zyx")
    change(place, inserted=':Dog skos:altLabel "zYx"@fr')
    assert meaning("zyx") == "Dog"
    change(place, ':Dog skos:altLabel "zYx"@fr', ':Oak skos:altLabel "zYx"@fr')
    assert meaning("zyx") == "Oak"
    change(place, inserted=':Fern rdfs:label "Zyx"')  # a label counts before a synonym
    assert short(life.search("zyx")) == [("park", 0.5)]
    change(place, inserted=':Dog rdfs:label "House Cat"@en')
    with pytest.raises(AmbiguousConceptError):
        life.search("house cat")


@pytest.mark.parametrize("place", ["oxigraph"], indirect=True)
def test_the_cells_of_a_table_follow_the_labels(place, life, tmp_path):
    graph = wosr_kg.open(place.location, written(tmp_path, "resource,concept\na,tree\n", "t.csv"))
    assert codes(graph.search("Oak")) == {"unknown-annotation": 1}
    change(place, inserted=':Oak rdfs:label "Tree"')
    assert short(graph.search("Oak")) == [("park", 1), ("a", 1)]
    change(place, ':Oak rdfs:label "Tree"', ':Fern rdfs:label "Tree"')
    assert short(graph.search("Oak")) == [("park", 1), ("a", 0.5)]


@ENDPOINTS
def test_new_resources_properties_and_types(place, life):
    assert short(life.search(like="Tom", top=1)) == [("park", 0.5)]
    with pytest.raises(UnknownResourceError):
        life.search(like="felix")
    change(place, inserted=":felix foaf:topic :Cat ; a :Pet")
    assert short(life.search(like="felix", top=1)) == [("tom", 1)]
    assert short(life.search("Dog", type="pet")) == [("felix", 0.5)]
    change(place, inserted=":fido foaf:topic :Dog ; a :Pet")
    found = life.search("Dog", among=["fido", "Tom", "nobody"], type="pet")
    assert (short(found), found.notices[0].examples) == ([("fido", 1)], ("nobody",))


@pytest.mark.parametrize("place", ["oxigraph"], indirect=True)
def test_a_candidate_that_vanishes_gives_way_to_the_next(place, oxigraph, life):
    def deleting(call):
        status, body = call.forward()
        if "?wosrCodes" in call.query:
            change(place, ":a0 dcterms:subject :Cat")
        call.reply(status, body)

    change(place, inserted="".join(f":a{number} dcterms:subject :Cat ." for number in range(5)))
    with proxy(oxigraph, deleting) as server:
        assert short(wosr_kg.open(server.url).search("Cat", top=1)) == [("a1", 1)]
