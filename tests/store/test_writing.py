"""A write that stops at any point leaves the old content or the new, and the next run tidies up."""

import signal
import subprocess
import sys
from contextlib import suppress
from itertools import count

import pytest

from tests.servers import ALL_GRAPHS
from tests.store.samples import LINKS, chain, links, selected
from wosr_kg.errors import StoreChangedError, StoreError, UnknownConceptError
from wosr_kg.store import embedded
from wosr_kg.store.embedded import MemoryStore
from wosr_kg.store.registry import REGISTRY_GRAPH, STAGING_PREFIX
from wosr_kg.store.remote import Credentials, RemoteStore, endpoint

on_servers = pytest.mark.parametrize("place", ["oxigraph", "virtuoso"], indirect=True)
OLD, NEW, NOTHING = (links("abc"), {"urn:g": "old"}), (links("wxyz"), {"urn:g": "new"}), (set(), {})


class Killed(BaseException):
    pass


def seen(store):
    with store.read() as reader:
        rows = set(reader.select(LINKS))
        assert set(reader.select(LINKS, graph="urn:g")) == rows
        assert reader.graphs() == list(reader.written)
        return rows, dict(reader.written)


def die_at(patch, step):
    """From the given change on, none reaches the store: not even those that would clean up."""
    steps = count()

    def mortal(method):
        def call(*arguments):
            if next(steps) >= step:
                raise Killed
            return method(*arguments)

        return call

    for owner, name in (
        (endpoint.Endpoint, "update"),
        (embedded._Database, "update"),
        (embedded._Database, "fill"),
    ):
        patch.setattr(owner, name, mortal(getattr(owner, name)))


@pytest.fixture
def stores(request, monkeypatch):
    """A store, and a way to see its graphs as a plain SPARQL user does."""
    if request.param == "memory":
        store = MemoryStore()
        return store, lambda: {graph.value for graph in store.oxigraph.named_graphs()}
    server = request.getfixturevalue(request.param)
    server.empty()
    monkeypatch.setattr(endpoint, "_BATCH_BYTES", 1)
    credentials = Credentials(server.location, *server.env.values()) if server.env else None
    store = RemoteStore(server.location, credentials=credentials)
    return store, lambda: set(server.column(ALL_GRAPHS)) - server.system_graphs


@pytest.mark.parametrize("stores", ["memory", "oxigraph", "virtuoso"], indirect=True)
@pytest.mark.parametrize(
    ("before", "after"), [(NOTHING, NEW), (OLD, NEW), (OLD, NOTHING)], ids=["write", "replace", "drop"]
)
def test_killed_at_each_step(stores, before, after):
    store, graphs = stores

    def reach(state):
        if state == NOTHING:
            store.drop("urn:g")
        else:
            store.write("urn:g", chain("abc" if state == OLD else "wxyz"), state[1]["urn:g"])

    outcomes = []
    for step in count():
        if seen(store) != before:
            reach(before)
        finished = False
        with pytest.MonkeyPatch.context() as patch, suppress(Killed):
            die_at(patch, step)
            reach(after)
            finished = True
        outcomes.append(seen(store))
        if outcomes[-1] == after:
            store.tidy("urn:g")
        else:
            reach(after)
        assert seen(store) == after
        assert graphs() - {REGISTRY_GRAPH} == after[1].keys()
        if finished:
            break
    commit = outcomes.index(after)
    assert commit > 0
    assert outcomes == [before] * commit + [after] * (len(outcomes) - commit)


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
    store.write("urn:g", chain("wxyz"), "new")
"""


def test_a_really_killed_writer(place, pytestconfig):
    place.store.write("urn:g", chain("abc"), "old")
    run = subprocess.run([sys.executable, "-c", KILLED_WRITER, place.location], cwd=pytestconfig.rootpath)
    assert run.returncode == -signal.SIGKILL
    assert seen(place.store) == NEW
    place.store.tidy("urn:g")
    assert seen(place.store) == NEW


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
    insert = endpoint.Endpoint.insert

    def overtaken(*arguments):
        monkeypatch.setattr(endpoint.Endpoint, "insert", insert)
        insert(*arguments)
        place.store.write("urn:g", chain("wxyz"), "new")

    monkeypatch.setattr(endpoint.Endpoint, "insert", overtaken)
    with pytest.raises(StoreError, match="another run"):
        place.store.write("urn:g", chain("mn"), "overtaken")
    assert seen(place.store) == NEW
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
