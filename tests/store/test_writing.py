"""A write that stops at any point leaves all the old content or all the new, and costs nobody a triple."""

import signal
import subprocess
import sys
from contextlib import suppress
from itertools import count

import pytest

from tests.servers import ALL_GRAPHS
from tests.store.samples import LINKS, chain, insert, links, selected
from wosr_kg.errors import StoreChangedError, StoreError, UnknownConceptError
from wosr_kg.store import embedded
from wosr_kg.store.embedded import MemoryStore
from wosr_kg.store.protocol import Content
from wosr_kg.store.registry import REGISTRY_GRAPH, STAGING_PREFIX
from wosr_kg.store.remote import Credentials, RemoteStore, endpoint
from wosr_kg.store.remote.http import HttpClient

on_servers = pytest.mark.parametrize("place", ["oxigraph", "virtuoso"], indirect=True)
OLD, NEW = {"urn:g": "abc", "urn:h": "mn"}, {"urn:g": "bcde", "urn:h": "op"}


class Killed(BaseException):
    pass


def put(store, state):
    store.commit([Content(graph, chain(names), names) for graph, names in state.items()])


def seen(store):
    """The state that readers see, once it is sure that every way of looking agrees."""
    with store.read() as reader:
        state = dict(reader.written)
        assert set(reader.select(LINKS)) == links(*state.values())
        assert set(reader.select(LINKS, graph="urn:g")) == links(state.get("urn:g", ""))
        assert reader.graphs() == sorted(state)
        return state


def finishes(change, step):
    """From the given step on, nothing reaches the store: not even what would clean up."""
    steps = count()

    def mortal(method):
        def call(*arguments):
            if next(steps) >= step:
                raise Killed
            return method(*arguments)

        return call

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        patch.setattr(endpoint.Endpoint, "update", mortal(endpoint.Endpoint.update))
        for name in ("update", "add"):
            patch.setattr(embedded._Database, name, mortal(getattr(embedded._Database, name)))
        change()
        return True
    return False


@pytest.fixture
def stores(request):
    """A store, a way to empty it or write to it as a stranger, and its graphs as a stranger sees them."""
    if request.param == "memory":
        store = MemoryStore()
        oxigraph = store.oxigraph
        return store, oxigraph.clear, oxigraph.update, lambda: {g.value for g in oxigraph.named_graphs()}
    server = request.getfixturevalue(request.param)
    credentials = Credentials(server.location, *server.env.values()) if server.env else None
    store = RemoteStore(server.location, credentials=credentials)
    return store, server.empty, server.update, lambda: set(server.column(ALL_GRAPHS)) - server.system_graphs


@pytest.mark.parametrize("stores", ["memory", "oxigraph", "virtuoso"], indirect=True)
@pytest.mark.parametrize(
    ("before", "after"), [({}, NEW), (OLD, NEW), ({"urn:g": "abc"}, {})], ids=["write", "replace", "drop"]
)
def test_killed_at_each_step(stores, before, after):
    store, empty, _, graphs = stores
    outcomes = []
    for step in count():
        empty()
        put(store, before)
        finished = finishes(lambda: put(store, after) if after else store.drop("urn:g"), step)
        outcomes.append(seen(store))
        for graph in NEW:
            store.tidy(graph)
        assert seen(store) == outcomes[-1]
        assert graphs() - {REGISTRY_GRAPH} == outcomes[-1].keys()
        if finished:
            break
    commit = outcomes.index(after)
    assert commit > 0
    assert outcomes == [before] * commit + [after] * (len(outcomes) - commit)


@pytest.mark.parametrize("stores", ["memory", "oxigraph", "virtuoso"], indirect=True)
@pytest.mark.parametrize("before", [{}, {"urn:g": "abc"}], ids=["write", "replace"])
def test_triples_added_after_a_kill_are_neither_hidden_nor_lost(stores, before):
    store, empty, update, _ = stores
    for step in count():
        empty()
        put(store, before)
        finished = finishes(lambda: put(store, {"urn:g": "bcde"}), step)
        update(insert("xy", "urn:g"))
        try:
            rows = selected(store, LINKS)
        except StoreChangedError:
            assert before, "only outdated triples can stand in the way"
            store.tidy("urn:g")
            rows = selected(store, LINKS)
        assert rows in (links("xy", *before.values()), links("xy", "bcde"))
        with pytest.raises(StoreError, match=r"did not write|has no graph"):
            store.drop("urn:g") if step % 2 else put(store, {"urn:g": "bcde"})
        assert selected(store, LINKS, ["urn:g"]) == rows
        if finished:
            break


KILLED_WRITER = """
import os, signal, sys
from contextlib import nullcontext
from pathlib import Path
from tests.store.samples import chain
from wosr_kg import progress
from wosr_kg.store.embedded import DirectoryStore
from wosr_kg.store.remote import Credentials, RemoteStore

def display(description, total):
    if description.startswith("Tidying"):
        os.kill(os.getpid(), signal.SIGKILL)
    return nullcontext(lambda done: None)

where = sys.argv[1]
remote = where.startswith("http")
credentials = Credentials.from_environment([where] if remote else [])
store = RemoteStore(where, credentials=credentials) if remote else DirectoryStore(Path(where))
with progress.shown_by(display):
    store.write("urn:g", chain("wxyz"), "wxyz")
"""


def test_a_really_killed_writer(place, pytestconfig):
    place.store.write("urn:g", chain("abc"), "old")
    run = subprocess.run([sys.executable, "-c", KILLED_WRITER, place.location], cwd=pytestconfig.rootpath)
    assert run.returncode == -signal.SIGKILL
    assert seen(place.store) == {"urn:g": "wxyz"}
    place.store.tidy("urn:g")
    assert seen(place.store) == {"urn:g": "wxyz"}


@on_servers
def test_a_write_during_a_read_is_noticed(place):
    place.store.write("urn:g", chain("abc"), "old")
    with pytest.raises(StoreChangedError), place.store.read():
        place.store.write("urn:g", chain("abc"), "old")
    with pytest.raises(StoreChangedError), place.store.read():
        place.store.drop("urn:g")


def test_an_error_that_a_write_may_have_caused_is_reported_as_the_change():
    store = MemoryStore()

    def read_while_writing():
        with store.read():
            store.write("urn:g", [], "")
            raise UnknownConceptError("it was there a moment ago")

    with pytest.raises(StoreChangedError):
        read_while_writing()


@on_servers
@pytest.mark.parametrize("replacing", [False, True])
def test_an_overtaken_writer_fails_and_spoils_nothing(request, place, monkeypatch, replacing):
    if replacing:
        place.store.write("urn:g", chain("abc"), "old")
    fill = endpoint.Endpoint.fill

    def overtaken(*arguments):
        monkeypatch.setattr(endpoint.Endpoint, "fill", fill)
        fill(*arguments)
        place.store.write("urn:g", chain("wxyz"), "wxyz")

    monkeypatch.setattr(endpoint.Endpoint, "fill", overtaken)
    with pytest.raises(StoreError, match="another run"):
        place.store.write("urn:g", chain("mn"), "overtaken")
    assert seen(place.store) == {"urn:g": "wxyz"}
    assert not any(
        g.startswith(STAGING_PREFIX) for g in request.getfixturevalue(place.kind).column(ALL_GRAPHS)
    )


@on_servers
def test_the_update_url_of_a_known_server_is_found(place):
    store = RemoteStore(place.location, credentials=Credentials.from_environment([place.location]))
    store.write("urn:g", chain("ab"), "")
    assert selected(place.store, LINKS) == links("ab")


@pytest.mark.parametrize("place", ["virtuoso"], indirect=True)
def test_an_anonymous_write_to_virtuoso_says_what_is_needed(place):
    with pytest.raises(StoreError, match=r"No permission.*--update-url.*WOSR_USER"):
        RemoteStore(place.location).write("urn:g", chain("ab"), "")


@pytest.mark.parametrize("place", ["oxigraph", "virtuoso", "jena"], indirect=True)
def test_a_resumed_read_costs_one_request_and_is_never_stale(place, monkeypatch):
    def read():
        with place.store.read(resume=True) as reader:
            return set(reader.select(LINKS)), sorted(reader.written)

    put(place.store, OLD)
    read()
    sent, send = [], HttpClient.send
    monkeypatch.setattr(HttpClient, "send", lambda *a, **k: sent.append(a) or send(*a, **k))
    assert read() == (links("abc", "mn"), list(OLD))
    assert len(sent) == 2
    place.update(f"DROP SILENT GRAPH <urn:h> ; {insert('xy', 'urn:new')}")
    with pytest.raises(StoreChangedError):
        read()
    assert read() == (links("abc", "xy"), ["urn:g"])
