"""What every store must do, on a directory and on real servers."""

from contextlib import contextmanager

import pytest
from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, Triple, parse

from tests.servers import STORES
from tests.store.samples import ANCESTORS, EVERYTHING, LINKS, chain, insert, links, selected
from wosr_kg import progress
from wosr_kg.errors import StoreError, UsageError
from wosr_kg.store.protocol import Content
from wosr_kg.store.registry import REGISTRY_GRAPH
from wosr_kg.store.sparql import Query, double, iri, string
from wosr_kg.vocabulary import WEIGHTS_GRAPH, WOSR, XSD

pytestmark = pytest.mark.parametrize("place", STORES, indirect=True)
S, P = NamedNode("urn:s"), NamedNode("urn:p")


def test_an_empty_store_shows_nothing_of_its_system(place):
    with place.store.read() as reader:
        assert (list(reader.select(EVERYTHING)), reader.graphs(), reader.written) == ([], [], {})


def test_write_replace_and_drop(place):
    assert place.store.write("urn:g", chain("abc") * 2, "first") == 2
    assert selected(place.store, EVERYTHING) == {("urn:a", "urn:p", "urn:b"), ("urn:b", "urn:p", "urn:c")}
    assert place.store.write("urn:g", chain("xy"), 'se"cond') == 1
    with place.store.read() as reader:
        assert set(reader.select(LINKS)) == links("xy")
        assert (reader.graphs(), reader.written) == (["urn:g"], {"urn:g": 'se"cond'})
    place.store.drop("urn:g")
    with place.store.read([REGISTRY_GRAPH, "urn:g"]) as reader:
        assert (list(reader.select(EVERYTHING)), reader.graphs(), reader.written) == ([], [], {})


def test_a_graph_may_be_written_empty(place):
    place.store.write("urn:g", chain("ab"), "full")
    assert place.store.write("urn:g", [], "empty") == 0
    with place.store.read() as reader:
        assert (list(reader.select(LINKS)), reader.written) == ([], {"urn:g": "empty"})


def test_paths_cross_graphs_unless_the_union_is_narrowed(place):
    place.store.write("urn:g1", chain("ab"), "")
    place.update(insert("bc", "urn:g2"))
    place.update(insert("cd", "urn:g3"))
    assert selected(place.store, ANCESTORS) == {("urn:b",), ("urn:c",), ("urn:d",)}
    assert selected(place.store, ANCESTORS, ["urn:g1", "urn:g2", "urn:absent"]) == {("urn:b",), ("urn:c",)}
    assert selected(place.store, LINKS, ["urn:absent"]) == set()


def test_one_graph_can_be_read_from_outside_the_union(place):
    place.store.write(WEIGHTS_GRAPH, chain("vw"), "")
    place.update(insert("ab", "urn:g"))
    with place.store.read(["urn:g"]) as reader:
        assert set(reader.select(LINKS, graph=WEIGHTS_GRAPH)) == links("vw")
        assert set(reader.select(LINKS)) == links("ab")
        assert reader.graphs() == ["urn:g", WEIGHTS_GRAPH]


def test_unbound_cells_and_aggregates(place):
    place.store.write("urn:g", chain("abc"), "")
    optional = "WHERE { ?s <urn:p> ?o OPTIONAL { ?o <urn:p> ?next } }"
    assert selected(place.store, Query("", f"SELECT ?next {optional}")) == {("urn:c",), ("",)}
    assert selected(place.store, Query("", f"SELECT ?next ?s {optional}")) == {
        ("urn:c", "urn:a"),
        ("", "urn:b"),
    }
    assert selected(place.store, Query("", f"SELECT (COUNT(?s) AS ?n) {optional}")) == {("2",)}
    assert selected(place.store, Query("", f"SELECT ?s {optional} ORDER BY DESC(?s) LIMIT 1\n")) == {
        ("urn:b",)
    }


def test_a_strangers_triples_are_never_touched(place):
    place.update(insert("ab", "urn:theirs"))
    place.store.write("urn:shared", chain("cd"), "")
    place.update(insert("ef", "urn:shared"))
    for graph in ("urn:theirs", "urn:shared"):
        with pytest.raises(StoreError, match="did not write"):
            place.store.write(graph, chain("xy"), "")
        with pytest.raises(StoreError, match=graph):
            place.store.drop(graph)
    assert selected(place.store, LINKS) == links("ab", "cd", "ef")


NUMBER = '<urn:s> <urn:p> "1"^^<http://www.w3.org/2001/XMLSchema#integer>'
WRITTEN = f'<urn:a> <urn:p> <urn:b> . <urn:s> <urn:p> "chat"@fr . {NUMBER} . _:x <urn:q> "1" ; <urn:r> "1" .'
WRITTEN += ' _:y <urn:q> "2" ; <urn:r> "2" .'
EDITS = {
    "an IRI": ("<urn:a> <urn:p> <urn:b>", "<urn:a> <urn:p> <urn:c>", ""),
    "an IRI for text": ("<urn:a> <urn:p> <urn:b>", '<urn:a> <urn:p> "urn:b"', ""),
    "a language": ('<urn:s> <urn:p> "chat"@fr', '<urn:s> <urn:p> "chat"@en', ""),
    "a datatype": (NUMBER, '<urn:s> <urn:p> "1"', ""),
    "a deletion": (NUMBER, "", ""),
    "a swap between blank nodes": (
        '?x <urn:q> "1" . ?y <urn:q> "2"',
        '?x <urn:q> "2" . ?y <urn:q> "1"',
        '?x <urn:r> "1" . ?y <urn:r> "2"',
    ),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_is_lost_only_by_force(place, edit):
    def write(**options):
        triples = [quad.triple for quad in parse(WRITTEN, RdfFormat.TURTLE, rename_blank_nodes=True)]
        place.store.commit([Content("urn:g", triples, "")], **options)
        with place.store.read() as reader:
            assert reader.is_intact("urn:g")

    write()
    old, new, where = (f"{{ GRAPH <urn:g> {{ {triples} }} }}" for triples in EDITS[edit])
    if EDITS[edit][2]:
        place.update(f"DELETE {old} INSERT {new} WHERE {where}")
    else:
        place.update(f"DELETE DATA {old}" + f" ; INSERT DATA {new}" * bool(EDITS[edit][1]))
    edited = selected(place.store, EVERYTHING)
    for change in (write, lambda: place.store.drop("urn:g")):
        with pytest.raises(StoreError, match=r"was edited.*--force"):
            change()
    assert selected(place.store, EVERYTHING) == edited
    write(force=True)


def test_a_value_may_be_replaced_by_an_equal_one(place):
    for text, datatype in (("1", "integer"), ("1.0", "double"), ("1.0", "decimal"), ("true", "boolean")):
        place.store.write("urn:g", [Triple(S, P, Literal(text, datatype=NamedNode(XSD + datatype)))], "")
        with place.store.read() as reader:
            assert reader.is_intact("urn:g")


def test_edited_weights_can_be_written_again(place):
    place.store.write(WEIGHTS_GRAPH, chain("ab"), "")
    place.update(insert("cd", WEIGHTS_GRAPH))
    place.store.write(WEIGHTS_GRAPH, chain("xy"), "")
    assert selected(place.store, LINKS, [WEIGHTS_GRAPH]) == links("xy")


def test_a_graph_that_a_stranger_removed_no_longer_counts_as_written(place):
    place.store.write("urn:gone", chain("ab"), "1")
    place.store.write("urn:kept", chain("cd"), "2")
    place.update("DROP SILENT GRAPH <urn:gone>")
    with place.store.read() as reader:
        assert reader.written == {"urn:kept": "2"}


@pytest.mark.parametrize("graph", ["urn:old", "urn:new"])
def test_a_failing_source_changes_nothing(place, graph):
    def failing():
        yield from chain(range(12_000))
        raise KeyError("line 12001")

    place.store.write("urn:old", chain("ab"), "old")
    with pytest.raises(KeyError, match="line 12001"):
        place.store.write(graph, failing(), "new")
    with place.store.read() as reader:
        assert (set(reader.select(LINKS)), reader.written) == (links("ab"), {"urn:old": "old"})


def test_text_survives(place):
    texts = [
        "é 日本語 😀",
        'a "b", c',
        "line\nbreak\r\n\ttab",
        "\\u0041 \\",
        '" } } ; DROP ALL #',
        "x" * 200_000,
    ]
    triples = [Triple(NamedNode("urn:é日本"), P, Literal(text, language="fr")) for text in texts]
    place.store.write("urn:gráfico", [*triples, Triple(S, P, Literal("plain é"))], "")
    expected = {("urn:é日本", text) for text in texts} | {("urn:s", "plain é")}
    assert selected(place.store, LINKS) == selected(place.store, LINKS, ["urn:gráfico"]) == expected
    found = Query("", f"SELECT ?s WHERE {{ ?s ?p {string(texts[0])}@fr }}")
    assert selected(place.store, found) == {("urn:é日本",)}


def test_doubles_keep_their_precision(place):
    number = 1 / 23_392
    place.store.write("urn:g", [Triple(S, P, Literal(repr(number), datatype=NamedNode(XSD + "double")))], "")
    difference = f"(STR(?w) AS ?text) (STR((?w - {double(number)}) * 1e30) AS ?difference)"
    [(text, error)] = selected(place.store, Query("", f"SELECT {difference} WHERE {{ ?s <urn:p> ?w }}"))
    assert float(error) == 0
    assert float(text) == pytest.approx(number, rel=1e-15, abs=0)  # Virtuoso prints 16 digits


def test_blank_nodes_survive_batching_and_stay_apart(place):
    def through_blank(start, end, filler):
        blank = BlankNode()
        yield Triple(NamedNode(start), NamedNode("urn:in"), blank)
        yield from chain(range(filler))
        yield Triple(blank, NamedNode("urn:out"), NamedNode(end))

    place.store.write("urn:g1", through_blank("urn:a", "urn:b", 1_500), "")
    place.store.write("urn:g2", through_blank("urn:c", "urn:d", 0), "")
    rows = selected(place.store, Query("", "SELECT ?s ?o ?b WHERE { ?s <urn:in> ?b . ?b <urn:out> ?o }"))
    assert {row[:2] for row in rows} == links("ab", "cd")
    assert all(row[2].startswith(("_:", "urn:wosr:blank:")) for row in rows)


def test_an_invalid_iri_cannot_change_an_update(place):
    place.update(insert("ab", "urn:theirs"))
    line = r"<urn:x\u003E\u0020\u007D\u007D;DROP\u0020ALL> <urn:p> <urn:y> ."
    [quad] = parse(line, RdfFormat.N_TRIPLES, lenient=True)
    assert place.store.write("urn:g", [quad.triple], "") == 1
    rows = selected(place.store, LINKS)
    assert {(iri(s), o) for s, o in rows} == {("<urn:a>", "urn:b"), (iri(quad.subject.value), "urn:y")}


@pytest.mark.parametrize("graph", ["relative", "urn:a> } ; DROP ALL", REGISTRY_GRAPH, "urn:wosr:staging:1"])
def test_bad_graph_names_are_refused(place, graph):
    with pytest.raises(UsageError):
        place.store.write(graph, chain("ab"), "")


def test_an_answer_past_the_row_cap_is_whole(place):
    place.store.write("urn:g", chain(f"é,{number}" for number in range(231)), "")
    pairs = Query("", "SELECT ?a ?b WHERE { ?a <urn:p> ?x . ?b <urn:p> ?y }")
    names = [f"urn:é,{number}" for number in range(230)]
    assert selected(place.store, pairs) == {(a, b) for a in names for b in names}


def test_a_malformed_query_is_a_store_error(place):
    with pytest.raises(StoreError, match=place.store.name):
        selected(place.store, Query("", "SELECT ?s WHERE { ?s }"))


def test_a_registry_of_another_format_is_refused(place):
    record = string('{"format": 3}')
    place.update(f"INSERT DATA {{ GRAPH <{REGISTRY_GRAPH}> {{ <urn:g> <{WOSR}writeRecord> {record} }} }}")
    with pytest.raises(StoreError, match="newer wosr"):
        selected(place.store, LINKS)


def test_a_write_reports_progress(place):
    done = {}

    @contextmanager
    def display(description, total):
        yield done.setdefault(description, []).append

    with progress.shown_by(display):
        place.store.write("urn:g", chain("abcd"), "")
    assert sum(done[f"Writing to {place.store.name}"]) == 3
