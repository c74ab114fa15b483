import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event

import psutil
import pyoxigraph
import pytest

import wosr_kg
from tests.servers import oxigraph_server
from tests.service.running import eventually, serving
from wosr_kg.api.watching import IndexBuilder

E = "http://example.org/"
W = "https://w3id.org/wosr#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
QUICKLY = ("--refresh", 0.1, "--settle", 0.1)


@pytest.fixture
def life(tmp_path, taxonomy):
    (path := tmp_path / "life.ttl").write_text(taxonomy + ":tom wosr:annotatedWith :Cat .")
    return path


def inserting(triples):
    return f"INSERT DATA {{ GRAPH <{E}more> {{ {triples} }} }}"


def source_is(service, state):
    return eventually(lambda: (health := service.get("/api/health"))["source"] == state and health)


def write_table(folder, version):
    (draft := folder / "draft").write_text(f"resource\tconcept\na{version}\tOak\nb{version}\tOak\n")
    draft.replace(folder / "pets.tsv")


@pytest.fixture(scope="module")
def local(tmp_path_factory, taxonomy):
    """A service on a store of animals and a table of plants, so that each can change on its own."""
    folder = tmp_path_factory.mktemp("local")
    (folder / "life.ttl").write_text(taxonomy + ":tom wosr:annotatedWith :Cat .")
    wosr_kg.load(folder / "store", folder / "life.ttl")
    write_table(folder, 0)
    with serving("-s", folder / "store", "-s", folder / "pets.tsv", *QUICKLY, "--allow-where") as service:
        yield service, folder


def test_files_are_swapped_whole_under_load(local):
    (service, folder), done, seen = local, Event(), set()

    def client(options):
        while not done.wait(0.01):
            answer = service.get("/api/search", concept="Oak", **options)
            seen.add((answer["as_of"], *(hit["resource"] for hit in answer["results"])))

    def clients_have_seen(version):
        return any(first == f"a{version}" for _, first, _ in seen.copy())

    with ThreadPoolExecutor(2) as pool:
        clients = [
            pool.submit(client, options) for options in ({}, {"top": "all"})
        ]  # the second is a worker's
        try:
            for version in (1, 2, 3):
                write_table(folder, version)
                eventually(lambda n=version: service.hits("Oak") == [f"a{n}", f"b{n}"])
                eventually(lambda n=version: clients_have_seen(n) or any(each.done() for each in clients))
        finally:
            done.set()
        for each in clients:
            each.result()
        assert len({as_of for as_of, *_ in seen}) == len(seen) >= 3
        assert all(first[1:] == second[1:] for _, first, second in seen)
        server = psutil.Process(service.process.pid)
        eventually(lambda: len({m.path for m in server.memory_maps(False) if "(deleted)" in m.path}) <= 1)

        (folder / "pets.tsv").write_text("not a table")
        assert str(folder) not in str(source_is(service, "unreadable"))
        assert service.hits("Oak") == ["a3", "b3"]
        assert "pets.tsv" in service.log.read_text()
        write_table(folder, 4)
        assert source_is(service, "up")["status"] == "ok"
        assert service.hits("Oak") == ["a4", "b4"]


def test_a_table_is_not_served_until_its_writer_has_finished(local):
    service, folder = local
    before, waits = service.hits("Oak"), service.log.read_text().count("waiting for")
    with (folder / "pets.tsv").open("w") as table:
        print("resource\tconcept\nearly\tOak", file=table, flush=True)
        eventually(lambda: service.log.read_text().count("waiting for") > waits)
        time.sleep(3)  # past the patience that a source which only grows would get
        assert service.hits("Oak") == before
        refused = service.http.get("/api/search", params={"concept": "Oak", "where": "?resource ?p ?o"})
        assert refused.status_code == 503
        print("late\tOak\nmistyped\tOka\nspaces Oak", file=table)
    assert eventually(lambda: (hits := service.hits("Oak")) != before and hits) == ["early", "late"]
    notices = str(service.get("/api/about")["notices"])
    for left_out in ("Oka", "spaces Oak"):
        assert left_out in notices
        eventually(lambda text=left_out: text in service.log.read_text())


def test_a_builder_that_dies_is_replaced(local):
    service, folder = local
    server = psutil.Process(service.process.pid)
    for child in server.children(recursive=True):
        if child.ppid() != server.pid:  # the builder and the workers
            child.kill()
    write_table(folder, 7)
    eventually(lambda: service.hits("Oak") == ["a7", "b7"])
    assert service.hits("Oak", top="all") == ["a7", "b7"]


def test_where_reads_the_sources(local):
    service, _ = local
    where = f"?resource <{W}annotatedWith> ?concept FILTER(STRENDS(STR(?concept), 'Cat'))"
    assert service.hits("Dog", where=where) == [E + "tom"]
    assert service.hits("Dog", where=where.replace("Cat", "Fern")) == []
    refused = service.http.get("/api/search", params={"concept": "Dog", "where": "?other ?p ?o"})
    assert (refused.status_code, "?resource" in refused.text) == (422, True)


def test_a_saved_index_is_replaced(life, tmp_path):
    wosr_kg.open(life).index().save(saved := tmp_path / "life.wosr")
    with serving("-s", saved, *QUICKLY) as service:
        saved.write_bytes(b"overwritten in place")
        source_is(service, "unreadable")
        assert service.hits("Cat") == [E + "tom"]
        wosr_kg.open("example:clothing").index().save(saved)
        source_is(service, "up")
        assert service.get("/api/about")["resources"] == 12


def test_a_directory_lets_writers_in_and_is_down_while_locked(local):
    service, folder = local
    store = pyoxigraph.Store(folder / "store")
    store.update(inserting(f"<{E}rex> <{W}annotatedWith> <{E}Dog>"))
    health = source_is(service, "down")
    assert (health["status"], str(folder) in str(health)) == ("degraded", False)
    assert service.hits("Dog") == [E + "tom"]
    del store
    source_is(service, "up")
    assert service.hits("Dog") == [E + "rex", E + "tom"]


def test_an_endpoint_changes_and_goes_down(life):
    with ExitStack() as running:
        store = running.enter_context(oxigraph_server())
        wosr_kg.load(store.location, life, update_url=store.update_url)
        with serving("-s", store.location, *QUICKLY) as service:
            store.update(inserting(f"<{E}rex> <{W}annotatedWith> <{E}Dog>"))
            eventually(lambda: service.hits("Dog") == [E + "rex", E + "tom"])
            running.close()
            assert store.location not in str(source_is(service, "down"))
            assert service.hits("Dog") == [E + "rex", E + "tom"]
            assert "wosr_source_up 0.0" in service.http.get("/metrics").text


def test_a_watch_sees_every_kind_of_change(place, life):
    wosr_kg.load(place.location, life, update_url=place.update_url)
    _, watch, state = IndexBuilder([place.location], {}).build()
    watch = pickle.loads(pickle.dumps(watch))
    assert watch.state() == state is not None
    for triples in (
        f"<{E}Lion> <{RDFS}subClassOf> <{E}Cat>",
        f"<{E}tom> <{W}annotatedWith> <{E}Oak>",
        f"<{E}often> <{W}frequency> 0.5 . <{E}tom> <{E}often> <{E}Oak>",
        f"<{E}tom> a <{E}Pet>",
        f'<{E}Cat> <http://www.w3.org/2004/02/skos/core#altLabel> "puss"',
        f'<{E}tom> <http://purl.org/dc/terms/title> "Tom"',
    ):
        place.update(inserting(triples))
        assert state != (state := watch.state()) is not None, triples
    wosr_kg.open(place.location, update_url=place.update_url, weights="intrinsic").weigh(write=True)
    assert watch.state() != state


def test_a_watch_follows_imports(life, tmp_path):
    (main := tmp_path / "main.ttl").write_text(
        f"<{E}main> <http://www.w3.org/2002/07/owl#imports> <{E}life> ."
    )
    (tmp_path / "catalog-v001.xml").write_text(f'<catalog><uri name="{E}life" uri="life.ttl"/></catalog>')
    _, watch, state = IndexBuilder([str(main)], {}).build()
    life.write_text(life.read_text() + "\n")
    assert watch.state() != state
