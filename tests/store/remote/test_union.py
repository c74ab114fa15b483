"""The union is the same on every kind of server, wherever the data is."""

from contextlib import ExitStack
from itertools import product

import pyoxigraph
import pytest

from tests.servers import oxigraph_server
from tests.store.proxy import proxy
from tests.store.samples import ANCESTORS, EVERYTHING, LINKS, chain, insert, links, selected
from wosr_kg.errors import LimitError, StoreError
from wosr_kg.store.registry import REGISTRY_GRAPH, Record
from wosr_kg.store.remote import RemoteStore, local_copy, union
from wosr_kg.store.sparql import Query, string
from wosr_kg.vocabulary import WOSR

STAGING = "urn:wosr:staging:1"
UNFINISHED = (
    f"INSERT DATA {{ GRAPH <{REGISTRY_GRAPH}> {{ <urn:half> <{WOSR}writeRecord> "
    f"{string(str(Record(1, staging=STAGING)))} }} }} ; {insert('abz', STAGING)}"
)
LAYOUTS = {
    "default": [insert("abcd")],
    "named": [insert("ab", "urn:g1"), insert("bcd", "urn:g2")],
    "both": [insert("ab"), insert("bc", "urn:g1"), insert("cd", "urn:g2")],
    "overlapping": [insert("ab"), insert("abcd", "urn:g1")],
}


@pytest.fixture(scope="module")
def union_oxigraph():
    with oxigraph_server(union_default_graph=True) as server:
        yield server


@pytest.mark.parametrize("unfinished", [False, True], ids=["settled", "mid-write"])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("kind", "known"),
    [*product(["oxigraph", "union_oxigraph"], [True, False]), ("jena", True), ("union_jena", True)],
)
def test_the_union(request, kind, known, layout, unfinished):
    server = request.getfixturevalue(kind)
    server.update(" ; ".join(["DROP ALL", *LAYOUTS[layout], *[UNFINISHED] * unfinished]))
    with ExitStack() as stack:
        url = server.location if known else stack.enter_context(proxy(server)).url
        store = RemoteStore(url)
        assert {(s, o) for s, _, o in selected(store, EVERYTHING)} == links("abcd")
        assert selected(store, ANCESTORS) == {("urn:b",), ("urn:c",), ("urn:d",)}
        in_graph = Query("", "SELECT ?s ?o WHERE { ?s <urn:p> ?o GRAPH <urn:g1> { ?s <urn:p> <urn:b> } }")
        assert selected(store, in_graph) == (links("ab") if layout in ("named", "overlapping") else set())
        assert selected(store, LINKS, ["urn:half", "urn:absent"]) == set()


@pytest.mark.parametrize("place", ["directory"], indirect=True)
@pytest.mark.parametrize("unfinished", [False, True], ids=["settled", "mid-write"])
def test_the_embedded_union_holds_the_default_graph(place, unfinished):
    place.update(" ; ".join([*LAYOUTS["both"], *[UNFINISHED] * unfinished]))
    assert selected(place.store, LINKS) == links("abcd")


def test_a_copied_union_keeps_every_kind_of_term(oxigraph, monkeypatch):
    oxigraph.update(
        'DROP ALL ; INSERT DATA { <urn:a> <urn:p> _:x GRAPH <urn:g> { _:x <urn:p> "chat"@fr, 2.5, "urn:b" } }'
    )
    values = Query("", "SELECT ?o (LANG(?o) AS ?l) (isNumeric(?o) AS ?n) { <urn:a> <urn:p>/<urn:p> ?o }")
    with proxy(oxigraph) as server:
        rows = selected(RemoteStore(server.url), values)
        assert rows == {("chat", "fr", "false"), ("2.5", "", "true"), ("urn:b", "", "false")}
        monkeypatch.setattr(local_copy, "MOST_COPIED_TRIPLES", 3)
        with pytest.raises(LimitError, match="--graph"):
            selected(RemoteStore(server.url), values)


def test_a_store_without_named_graphs(oxigraph):
    oxigraph.update("DROP ALL ; " + insert("ab"))
    refusal = b"SPARQL-QUERY: queryStr=" + b"x " * 200 + b"QuadsOperationInTriplesModeException: Use of WITH"
    with proxy(
        oxigraph, lambda call: call.reply(400, refusal) if "GRAPH" in call.query else call.relay()
    ) as server:
        assert selected(RemoteStore(server.url), LINKS) == links("ab")


def test_thousands_of_graphs(place):
    for start in range(0, 2_000, 250):
        graphs = (
            f"GRAPH <urn:g{n}> {{ <urn:{n}> <urn:p> <urn:{n + 1}> }}" for n in range(start, start + 250)
        )
        place.update(f"INSERT DATA {{ {' '.join(graphs)} }}")
    place.update(UNFINISHED)
    with place.store.read() as reader:
        assert len(reader.graphs()) == 2_000
        assert set(reader.select(LINKS)) == links(range(2_001))


@pytest.mark.parametrize("place", ["virtuoso"], indirect=True)
def test_more_graphs_than_virtuoso_takes_are_refused(place):
    assert selected(place.store, LINKS, [f"urn:g{n}" for n in range(union.MOST_VIRTUOSO_GRAPHS)]) == set()
    with pytest.raises(LimitError, match="--graph"):
        selected(place.store, LINKS, [f"urn:g{n}" for n in range(union.MOST_VIRTUOSO_GRAPHS + 1)])


def test_a_read_only_endpoint_is_read_and_refuses_writes(tmp_path):
    pyoxigraph.Store(tmp_path).update(" ; ".join(LAYOUTS["both"]))
    with oxigraph_server(tmp_path, read_only=True) as server:
        store = RemoteStore(server.location)
        with pytest.raises(StoreError, match=r"cannot write.*--update-url"):
            store.write("urn:g", chain("xy"), "")
        assert selected(store, LINKS) == links("abcd")
