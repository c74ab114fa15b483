import subprocess
import sys

import pyoxigraph
import pytest

import wosr_kg
from tests.servers import oxigraph_server
from tests.store.samples import LINKS, chain, insert, links, selected
from tests.support import EX, HEADER, LIFE, PETS, ROOT, lub_both, search_both, short
from wosr_kg.errors import StoreError
from wosr_kg.store import directory
from wosr_kg.store.embedded import DirectoryStore, MemoryStore
from wosr_kg.vocabulary import RDFS

OPEN_FOR_WRITING = "import sys, pyoxigraph; pyoxigraph.Store(sys.argv[1])"
READ = """
import sys, pathlib
from wosr_kg.store.embedded import DirectoryStore
with DirectoryStore(pathlib.Path(sys.argv[1])).read() as reader:
    print(*reader.graphs())
"""


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(directory, "_LOCK_WAIT_SECONDS", 0)
    made = DirectoryStore(tmp_path / "store", create=True)
    made.write("urn:g", chain("ab"), "")
    return made


def version(store):
    with store.read() as reader:
        return reader.version


def listing(path):
    return {file.name: (file.stat().st_size, file.stat().st_mtime_ns) for file in path.iterdir()}


def in_another_process(script, path):
    return subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, cwd=ROOT)


def test_a_memory_store_wraps_a_given_one():
    given = pyoxigraph.Store()
    given.update(insert("ab"))
    store = MemoryStore(given)
    first = version(store)
    assert (selected(store, LINKS), version(store)) == (links("ab"), first)
    store.write("urn:g", chain("cd"), "")
    assert (selected(store, LINKS), store.oxigraph) == (links("ab", "cd"), given)
    assert version(store) != first


def test_reading_changes_nothing_and_any_write_changes_the_version(store):
    files, first = listing(store.path), version(store)
    store.tidy("urn:g")
    assert (selected(store, LINKS), listing(store.path), version(store)) == (links("ab"), files, first)
    pyoxigraph.Store(store.path).update(insert("cd"))
    assert version(store) != first


def test_nothing_stays_open_between_calls(store):
    with store.read() as reader:
        unfinished = reader.select(LINKS)
        next(unfinished)
    assert in_another_process(OPEN_FOR_WRITING, store.path).returncode == 0
    for late_use in (reader.graphs, lambda: list(reader.select(LINKS))):
        with pytest.raises(StoreError, match="read had ended"):
            late_use()


def test_a_failed_write_releases_the_directory(store):
    def failing():
        yield from chain("cd")
        raise KeyError

    with pytest.raises(KeyError) as kept_with_its_frames:
        store.write("urn:g", failing(), "")
    assert kept_with_its_frames.tb
    assert store.write("urn:g", chain("xyz"), "") == 2


def test_readers_share_and_keep_writers_out(store):
    with store.read():
        assert in_another_process(READ, store.path).stdout == "urn:g\n"
        assert "lock" in in_another_process(OPEN_FOR_WRITING, store.path).stderr
        with pytest.raises(StoreError, match="locked"):
            store.drop("urn:g")


def test_a_writer_keeps_readers_out(store):
    def triples():
        assert "is locked" in in_another_process(READ, store.path).stderr
        yield from chain("cd")

    assert store.write("urn:h", triples(), "") == 1


def test_a_served_directory_is_locked(store):
    with oxigraph_server(store.path):
        for use in (lambda: selected(store, LINKS), lambda: store.write("urn:h", [], "")):
            with pytest.raises(StoreError, match=f"{store.path} is locked"):
                use()
    assert selected(store, LINKS) == links("ab")


@pytest.mark.parametrize("name", [".", "CURRENT"])
def test_what_is_no_store_is_refused_and_left_alone(tmp_path, name):
    (tmp_path / "CURRENT").write_text("notes")
    before, store = listing(tmp_path), DirectoryStore(tmp_path / name, create=True)
    for use in (lambda: selected(store, LINKS), lambda: store.write("urn:g", [], "")):
        with pytest.raises(StoreError, match=f"{store.path} is not a store"):
            use()
    assert listing(tmp_path) == before


def test_only_a_write_with_create_makes_a_store(tmp_path):
    path = tmp_path / "new"
    with pytest.raises(StoreError, match="does not exist"):
        DirectoryStore(path).write("urn:g", [], "")
    assert selected(DirectoryStore(path, create=True), LINKS) == set()
    assert not path.exists()
    assert DirectoryStore(tmp_path, create=True).write("urn:g", chain("ab"), "") == 1


@pytest.mark.parametrize("name", [".", "a/b"])
def test_a_failed_first_write_leaves_nothing(tmp_path, name):
    with pytest.raises(ZeroDivisionError):
        DirectoryStore(tmp_path / name, create=True).write("urn:g", (1 / n for n in [0]), "")
    assert list(tmp_path.iterdir()) == []


FULL_DISK = """
import resource, signal, sys, pathlib
from tests.store.samples import chain
from wosr_kg.errors import StoreError
from wosr_kg.store.embedded import DirectoryStore
from wosr_kg.store.protocol import Content
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))
contents = [Content("urn:g", chain("xy"), ""), Content("urn:h", chain(range(20_000)), "")]
try:
    DirectoryStore(pathlib.Path(sys.argv[1])).commit(contents)
except StoreError as error:
    print(error)
"""


def test_a_full_disk_changes_no_graph(store):
    assert "File too large" in in_another_process(FULL_DISK, store.path).stdout
    assert selected(store, LINKS) == links("ab")
    store.write("urn:h", chain("cd"), "")
    assert list(store.path.glob("bulk-*")) == []


def test_a_damaged_store_is_refused_by_name(store):
    for manifest in store.path.glob("MANIFEST-*"):
        manifest.write_bytes(b"damaged")
    with pytest.raises(StoreError, match=f"cannot use {store.path}"):
        selected(store, LINKS)


@pytest.mark.parametrize("on_disk", [False, True])
def test_a_callers_store_is_read_in_place_and_never_changed(tmp_path, on_disk):
    own = pyoxigraph.Store(tmp_path if on_disk else None)
    own.load(HEADER + LIFE, pyoxigraph.RdfFormat.TURTLE)
    own.load(HEADER + PETS, pyoxigraph.RdfFormat.TURTLE, to_graph=pyoxigraph.NamedNode("urn:pets"))
    graph, before = wosr_kg.open(own), set(own)
    assert short(search_both(graph, "Cat", top=2)) == [("tom", 1), ("park", 0.5)]
    with pytest.raises(wosr_kg.UsageError, match="only read"):
        graph.weigh(write=True)
    assert set(own) == before
    below = f"<{EX}Dog> <{RDFS}subClassOf>"
    own.update(f"DELETE DATA {{ {below} <{EX}Animal> }} ; INSERT DATA {{ {below} <{EX}Plant> }}")
    assert short(search_both(graph, "Cat", top=2))[0] == ("tom", 1)
    assert lub_both(graph, "Dog", "Oak").lub == EX + "Plant"
