"""Loading, weighing and searching on a directory, on Oxigraph and on Virtuoso."""

import pytest

import wosr_kg
from tests.oracle import World, ranking
from tests.servers import oxigraph_server
from tests.support import EX, LIFE, PETS, codes, lub_both, search_both, short, turtle, written
from wosr_kg import SourceError, StoreError, UsageError
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.store.sparql import Query
from wosr_kg.vocabulary import RDFS, WEIGHTS_GRAPH, WOSR

MINE = EX + "mine"


def add(place, triples):
    place.update(f"INSERT DATA {{ GRAPH <{MINE}> {{ {triples} }} }}")


def remove(place, triples, graph=MINE):
    place.update(f"DELETE DATA {{ GRAPH <{graph}> {{ {triples} }} }}")


def below(child, parent):
    return f"<{EX}{child}> <{RDFS}subClassOf> <{EX}{parent}> ."


def triples(place, graph):
    with place.store.read() as reader:
        return set(reader.select(Query("", "SELECT ?s ?p ?o WHERE { ?s ?p ?o }"), graph=graph))


@pytest.fixture
def life(place, tmp_path):
    wosr_kg.load(place.location, turtle(tmp_path, LIFE + PETS))
    return wosr_kg.open(place.location)


def test_awkward_files(place, data, tmp_path):
    table = written(tmp_path, "resource,concept\na,dog\nb,oak\n", "pets.csv")
    for path in sorted((data / "awkward").iterdir()):
        wosr_kg.load(place.location, path, into=EX + "awkward", replace=True)
        stored = wosr_kg.open(place.location, table)
        graphs = [stored, wosr_kg.open(path, table)] if place.kind == "directory" else [stored]
        for graph in graphs:
            lub = lub_both(graph, "cat", "dog")
            assert (lub.label, lub.weight, lub.similarity) == ("Animal", 0.5, 0.5), path.name
            assert lub_both(graph, "cat", "oak").similarity == 0
            others = {"deprecated.ttl": ["Kitty", "Puss", "Moggy"], "alt-id.obo": ["LIFE:0000009"]}
            for name in ["cat", *others.get(path.name, [])]:
                assert short(search_both(graph, name)) == [("a", 0.5)], path.name


@pytest.mark.parametrize("seed", [3, 14, 15])
def test_stored_weights_give_the_oracles_answers(place, seed, tmp_path, monkeypatch):
    world, weights = (
        World(seed, concepts=25, resources=60),
        "annotation-frequency" if seed == 15 else "uniform",
    )
    wosr_kg.load(place.location, world.write(tmp_path / "world.nt"))
    wosr_kg.open(place.location, weights=weights).weigh(write=True)
    graph, oracle = wosr_kg.open(place.location), world.oracle(weights)
    index = graph.index()
    monkeypatch.delattr(
        KnowledgeBase, "statements"
    )  # so the answers below can only come from the stored weights
    for _ in range(4):
        request, (a, b) = world.sample(5), world.random.sample(world.classes, 2)
        assert ranking(graph.search(request, top=5)) == oracle.search(request, top=5)
        assert graph.search(request) == index.search(request)
        assert graph.lub(a, b).lub == oracle.lub(a, b)


def test_names_in_any_script(place, tmp_path):
    names = ':Кошка rdfs:subClassOf :Cat ; skos:altLabel "Γάτα", "猫"@ja .'
    names += ':ü dcterms:subject :Кошка ; rdfs:label "Ünï" .'
    wosr_kg.load(place.location, turtle(tmp_path, LIFE + PETS + names))
    graph = wosr_kg.open(place.location)
    graph.weigh(write=True)
    for name in ("ΓΆΤΑ", "猫", "кошка", EX + "Кошка", "HOUSE CAT"):
        assert [hit.label for hit in search_both(graph, name, top=2)] == ["Tom", "Ünï"]


def test_the_next_search_after_a_change_has_fresh_weights(place, life):
    add(place, below("Bird", "Animal"))
    before = triples(place, MINE), triples(place, "urn:wosr:file:graph.ttl")
    life.weigh(write=True)
    assert (triples(place, MINE), triples(place, "urn:wosr:file:graph.ttl")) == before
    assert codes(life.search("Cat")) == {}

    def check(weight, similarity):
        lub = lub_both(life, "Cat", "Cat")
        assert (lub.weight, codes(lub)) == (pytest.approx(weight), {"stale-weights": 1})
        assert short(search_both(life, "Cat", top=2))[1] == ("park", similarity)
        assert wosr_kg.check(life).stored_weights == "stale"
        life.weigh(write=True)
        assert codes(search_both(life, "Cat")) == {}
        assert wosr_kg.check(life).stored_weights == "fresh"

    add(place, below("Fish", "Animal"))
    check(1 / 8, 0.3333)
    remove(place, below("Fish", "Animal"))
    add(place, below("Fish", "Plant"))  # a move leaves the number of edges as it was
    check(1 / 6, 0.3869)
    remove(place, below("Bird", "Animal"))
    check(1 / 4, 0.5)
    add(place, f"<{EX}new> <{WOSR}annotatedWith> <{EX}Cat>")
    assert short(search_both(life, "Cat", top=1)) == [("new", 1)]


def test_damaged_weights_are_not_used(place, life):
    life.weigh(write=True)
    remove(place, f"<{EX}Cat> <{WOSR}parent> <{EX}Animal>", WEIGHTS_GRAPH)
    lub = life.lub("Cat", "Dog")
    assert (lub.similarity, codes(lub)) == (0.5, {"stale-weights": 1})
    assert not wosr_kg.check(life).ok


def test_stored_weights_record_their_scope_and_model(place, life):
    wosr_kg.open(place.location, root="Animal", weights="concept-frequency").weigh(write=True)
    for options in ({}, {"root": "animal"}):
        lub = lub_both(wosr_kg.open(place.location, **options), "Cat", "Cat")
        assert (lub.weight, lub.weights, codes(lub)) == (pytest.approx(1 / 3), "concept-frequency", {})
    lub = lub_both(wosr_kg.open(place.location, root="owl:Thing", weights="uniform"), "Cat", "Cat")
    assert (lub.weight, codes(lub)) == (0.25, {})
    assert wosr_kg.drop(place.location, "weights") == WEIGHTS_GRAPH
    assert life.lub("Cat", "Cat").weight == 0.25


def test_loading_again(place, life, tmp_path):
    path = turtle(tmp_path, LIFE + PETS)
    assert wosr_kg.load(place.location, path)[0].triples is None
    turtle(tmp_path, LIFE + ":only dcterms:subject :Cat .")
    with pytest.raises(StoreError, match="--replace"):
        wosr_kg.load(place.location, path)
    with pytest.raises(SourceError, match=r"bad\.ttl.*line \d+"):
        wosr_kg.load(place.location, path, turtle(tmp_path, ":a :b", "bad.ttl"), replace=True)
    assert short(life.search("Cat", top=1)) == [("tom", 1)]
    wosr_kg.load(place.location, path, replace=True)
    assert short(life.search("Cat")) == [("only", 1)]

    add(place, below("Bird", "Animal"))
    for write in (
        lambda: wosr_kg.load(place.location, path, into=MINE, replace=True),
        lambda: wosr_kg.drop(place.location, MINE),
    ):
        with pytest.raises(StoreError):
            write()
    wosr_kg.drop(place.location, "graph.ttl")
    assert life.lub("Bird", "Animal").weight == 1


def test_a_loaded_table_answers_as_the_file_does(place, tmp_path):
    ontology = turtle(tmp_path, LIFE)
    rows = 'SKU 1,house cat|:Oak,"say ""hi""",25%\nhttp://x.org/2,Dog,,\nhttp://x.org/2,Mars,,1\n'
    table = written(tmp_path, "resource,concept,label,frequency\n" + rows, "stock.csv")
    with pytest.raises(SourceError, match="load the ontology first"):
        wosr_kg.load(place.location, table)
    wosr_kg.load(place.location, ontology, table)
    stored, files = wosr_kg.open(place.location), wosr_kg.open(ontology, table)
    assert search_both(stored, "Cat") == files.search("Cat")
    assert codes(stored.search("Cat")) == {"unknown-annotation": 1}
    assert (
        stored.index().snapshot.collection.frequency.tobytes()
        == files.index().snapshot.collection.frequency.tobytes()
    )


def test_links_are_written_for_plain_sparql(place, life):
    for top in (2, 1):
        life.write(life.index().match_all(top=top), EX + "links")
    links = {(s, o) for s, p, o in triples(place, EX + "links") if p == WOSR + "similarTo"}
    assert links == {(EX + "park", EX + "rex"), (EX + "rex", EX + "park"), (EX + "tom", EX + "park")}
    assert (WOSR + "model", "uniform") in {(p, o) for _, p, o in triples(place, EX + "links")}
    assert codes(search_both(life, "Cat")) == {}
    with pytest.raises(StoreError, match="holds a loaded file"):
        life.write(life.index().match_all(), "urn:wosr:file:graph.ttl")


def test_two_stores_and_a_write_without_one_are_refused(tmp_path):
    with pytest.raises(UsageError, match="one store"):
        wosr_kg.open(tmp_path, tmp_path)
    with pytest.raises(UsageError, match="needs a store"):
        wosr_kg.open("example:clothing").weigh(write=True)


def test_resources_that_only_look_like_iris(place, tmp_path):
    names = ["http://x.org/100%", "http://x.org/a b", "http://x.org/a[1]", "x> <y", "time 10:30"]
    table = written(tmp_path, "resource,concept\n" + "".join(f"{name},Cat\n" for name in names), "odd.csv")
    wosr_kg.load(place.location, turtle(tmp_path, LIFE), table)
    assert {hit.resource for hit in search_both(wosr_kg.open(place.location), "Cat")} == set(names)


def test_a_read_only_endpoint_needs_no_write(tmp_path):
    wosr_kg.load(tmp_path / "store", turtle(tmp_path, LIFE + PETS))
    with oxigraph_server(tmp_path / "store", read_only=True) as server:
        graph = wosr_kg.open(server.location)
        assert short(search_both(graph, "house cat", top=2)) == [("tom", 1), ("park", 0.5)]
        with pytest.raises(StoreError):
            graph.weigh(write=True)


def test_a_loaded_table_is_not_guessed_at(tmp_path):
    store, ontology = tmp_path / "store", turtle(tmp_path, LIFE + "obo:X_1 rdfs:subClassOf :Cat .")
    table = written(tmp_path, "resource,concept\na,x:1\nb,my:Cat\n", "t.csv")
    with pytest.raises(SourceError, match="'my:Cat' by a label or an unknown prefix"):
        wosr_kg.load(store, table)
    wosr_kg.load(store, ontology)
    assert codes(wosr_kg.load(store, table)[0]) == {"unknown-annotation": 1}
    assert short(search_both(wosr_kg.open(store), "Dog")) == [("a", 0.5)]
