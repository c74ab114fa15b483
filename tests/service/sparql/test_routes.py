import io
import re
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from urllib.parse import urlsplit

import psutil
import pytest
import rdflib
from rdflib.query import Result

from tests.service.running import ENDLESS, EX, PREFIXES, eventually
from tests.support import ROOT
from wosr_kg.disk import shipped

SEARCH = (
    "[] a wosr:Search ; wosr:concept {} ; wosr:top 2 ; wosr:result [ wosr:resource ?item ; wosr:rank ?rank ]"
)
PLAIN = f"SELECT ?rank ?item WHERE {{ {SEARCH.format('ex:Cotton, ex:CHN')} }}"
EXAMPLES = sorted(path.stem for path in (shipped("queries") / "service").glob("*.rq"))
GARMENTS = shipped("ontology") / "clothing-resources.owl"


def best(index, *concepts, **options):
    return [(str(hit.rank), hit.label) for hit in index.search(concepts, top=2, **options)]


def example(name, service):
    text = (shipped("queries") / "service" / f"{name}.rq").read_text()
    return text.replace("http://127.0.0.1:8000", service.url)


def expected_of(name, index):
    paper, lub = ["OuterW", "Cotton", "Dblue", "CHN"], index.lub("Cotton", "Wool")
    matches = sorted(index.search(paper)[0].matches, key=lambda match: match.requested)
    among = index.search({"Cotton": 2, "CHN": 1}, among=["R3", "R4", "R7", "R12"], top=2)
    return {
        **{name: [(hit.rank, hit.iri) for hit in among] for name in ("among", "among-listed")},
        "search": [(hit.rank, hit.iri, hit.score) for hit in index.search(["Cotton", "CHN"], top=5)],
        "join": [(h.rank, h.label) for h in index.search(paper, threshold=0.5) if h.label in ("R2", "R9")],
        "explain": [(EX + "R2", *match.to_dict().values()) for match in matches],
        "lub": [(EX + "Natural", lub.weight, lub.similarity)],
        "values": [(EX + r, hit.rank, hit.iri) for r in ("R3", "R6") for hit in index.search(like=r, top=2)],
    }[name]


def plain(result):
    def value(term):
        return term.value if getattr(term, "datatype", None) else str(term)

    return [tuple(map(value, row)) for row in result]


def ask_store(service, store, query):
    answer = service.http.post(
        store.location, data={"query": query}, headers={"accept": "application/sparql-results+json"}
    )
    assert answer.status_code == 200, answer.text
    return plain(Result.parse(io.BytesIO(answer.content), format="json"))


def with_garments(store, graph=None):
    store.empty()
    triples = rdflib.Graph().parse(GARMENTS).serialize(format="nt")
    store.update(
        f"INSERT DATA {{ GRAPH <{graph}> {{ {triples} }} }}" if graph else f"INSERT DATA {{ {triples} }}"
    )
    return store


@pytest.mark.parametrize("name", [name for name in EXAMPLES if name != "among"])
def test_examples_from_oxigraph(clothing, index, oxigraph, name):
    assert ask_store(clothing, with_garments(oxigraph), example(name, clothing)) == expected_of(name, index)


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_from_rdflib(clothing, index, name):
    assert plain(rdflib.Graph().parse(GARMENTS).query(example(name, clothing))) == expected_of(name, index)


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_from_jena(clothing, index, jena, name):
    assert ask_store(clothing, with_garments(jena), example(name, clothing)) == expected_of(name, index)


def test_jena_posts_a_long_list_of_candidates(clothing, index, jena):
    """Past 2,048 characters it posts the query, and asks to upgrade the connection."""
    unknown = " ".join(f"ex:unknown{n} wosr:annotatedWith ex:Silk ." for n in range(100))
    with_garments(jena).update(f"{PREFIXES} INSERT DATA {{ {unknown} }}")
    assert ask_store(clothing, jena, example("among", clothing)) == expected_of("among", index)


@pytest.fixture(scope="module")
def federating(virtuoso):
    """Virtuoso with the rights that the manual lists, and the garments."""
    ports = {urlsplit(virtuoso.location).port}
    for process in psutil.Process().children():
        if process.name() == "virtuoso-t":
            listening = {each.laddr.port for each in process.net_connections() if each.status == "LISTEN"}
            if ports < listening:
                (sql_port,) = listening - ports
    grants = re.search(r"(?s)```sql\n(.*?)```", (ROOT / "docs/service.md").read_text())[1]
    command = [shutil.which("isql-vt") or "isql", f"127.0.0.1:{sql_port}", "dba", "dba"]
    subprocess.run(command, input=grants, text=True, check=True, capture_output=True, timeout=120)
    return with_garments(virtuoso, "urn:example:garments")


def near(rows):
    """Virtuoso prints six digits of a double."""
    return [pytest.approx(row, abs=1e-6) for row in rows]


@pytest.mark.parametrize("name", [name for name in EXAMPLES if name != "values"])
def test_examples_from_virtuoso(clothing, index, federating, name):
    assert ask_store(clothing, federating, example(name, clothing)) == near(expected_of(name, index))


def test_virtuoso_passes_its_own_bindings(clothing, index, federating):
    query = f"""SELECT ?c ?rank ?item {{
        ex:R10 wosr:annotatedWith ?c SERVICE <{clothing.url}/sparql> {{ {ONE} }} }} ORDER BY ?c ?rank"""
    assert ask_store(clothing, federating, PREFIXES + query) == [
        (EX + concept, int(rank), EX + item)
        for concept in ("LightC", "Pant")
        for rank, item in best(index, concept)
    ]


def test_rdflib_passes_its_own_bindings(clothing, index):
    query = f"""SELECT ?rank ?item {{
        ex:R6 wosr:annotatedWith ?c . FILTER(?c = ex:White)
        SERVICE <{clothing.url}/sparql> {{ {SEARCH.format("?c")} }} }} ORDER BY ?rank"""
    found = plain(rdflib.Graph().parse(GARMENTS).query(PREFIXES + query))
    assert found == [(int(rank), EX + item) for rank, item in best(index, "White")]


def test_the_three_ways_to_ask_agree(clothing, index):
    query, http = PREFIXES + PLAIN, clothing.http
    direct = http.post(
        "/sparql", content=query, headers={"content-type": "application/sparql-query; charset=UTF-8"}
    )
    assert (
        direct.json() == http.get("/sparql", params={"query": query}).json() == clothing.sparql(PLAIN).json()
    )
    assert direct.headers["Wosr-As-Of"] == clothing.get("/api/health")["as_of"]
    assert clothing.rows(PLAIN) == best(index, "Cotton", "CHN")


@pytest.mark.parametrize(
    ("accept", "form"),
    [
        ("application/sparql-results+xml", "xml"),
        ("text/csv", "csv"),
        ("text/*", "csv"),
        ("text/html, */*;q=.2", "json"),
        (
            "text/csv;q=0.5, application/sparql-results+xml;q=0.9, application/x-binary-rdf-results-table",
            "xml",
        ),
    ],
)
def test_result_formats(clothing, accept, form):
    answer = clothing.sparql(PLAIN, accept=accept)
    assert form in answer.headers["content-type"]
    rows = Result.parse(io.BytesIO(answer.content), format=form)
    assert [(str(rank), item.removeprefix(EX)) for rank, item in rows] == clothing.rows(PLAIN)


def test_ask_construct_and_description(clothing):
    assert clothing.sparql(f"ASK {{ {SEARCH.format('ex:Wool')} }}").json()["boolean"] is True
    built = clothing.sparql(f"CONSTRUCT {{ ?item wosr:rank ?rank }} {{ {SEARCH.format('ex:Wool')} }}")
    assert len(rdflib.Graph().parse(data=built.text, format="turtle")) == 2
    for accept in ("text/turtle", "application/rdf+xml"):
        graph = rdflib.Graph().parse(
            data=clothing.http.get("/sparql", headers={"accept": accept}).text, format=accept
        )
        endpoint = rdflib.URIRef("http://www.w3.org/ns/sparql-service-description#endpoint")
        assert list(map(str, graph.objects(None, endpoint))) == [f"{clothing.url}/sparql"]


ONE = SEARCH.format("?c")
ROWS = "VALUES ?c { ex:Wool ex:Pink }"


@pytest.mark.parametrize(
    "where",
    [
        f"{{ {ROWS} {ONE} }}",
        f"{{ {ONE} {ROWS} }}",
        f"{{ {ONE} }} {ROWS}",
        f"{{ {ONE} FILTER(?rank < 9) OPTIONAL {{ ?item rdfs:label ?l }} BIND(1 AS ?one) }} {ROWS}",
        f"{{ {ROWS} {{ {ONE} FILTER(?c != ex:Silk) }} }}",
        f"{{ {ROWS} OPTIONAL {{ {ONE} }} }}",
        f"{{ {{ SELECT * {{ {ONE} }} {ROWS} }} }}",
        f"{{ {{ {ONE} OPTIONAL {{ ?item wosr:annotatedWith ?c }} }} {ROWS} }}",
        f"{{ {ROWS} {{ SELECT ?c ?rank ?item {{ {ONE} }} }} }}",
        f"{{ VALUES ?d {{ ex:Wool ex:Pink }} BIND(IRI(STR(?d)) AS ?c) {ONE} }}",
        f"{{ {{ BIND(ex:Wool AS ?c) }} UNION {{ BIND(ex:Pink AS ?c) }} {ONE} }}",
    ],
)
def test_inputs_bound_by_values(clothing, index, where):
    expected = [(concept, *hit) for concept in ("Pink", "Wool") for hit in best(index, concept)]
    assert sorted(clothing.rows(f"SELECT ?c ?rank ?item {where}")) == expected


def test_rows_are_separate_searches_with_their_own_index(clothing, index):
    """RDF4J numbers the rows that it sends, and joins on the number."""
    rows = 'VALUES (?__rowIdx ?a ?b) { ("0" ex:Wool ex:Suit) ("1" ex:Wool UNDEF) ("2" "Pink|Pant" ex:Pink) }'
    found = clothing.rows(f"SELECT * {{ {SEARCH.format('?a, ?b')} }} {rows}")
    requests = [("Wool", "Suit"), ("Wool",), ("Pink", "Pant")]
    assert sorted((row, rank, item) for _, _, item, rank, row in found) == [
        (str(row), *hit) for row, request in enumerate(requests) for hit in best(index, *request)
    ]


def test_a_substituted_output_selects(clothing, index):
    """Jena puts what it has bound in the place of the variable, and labels blank nodes."""
    rank, item = best(index, "Wool")[1]
    query = f"""SELECT * WHERE {{ _:b0 a wosr:Search ; wosr:concept ex:Wool .
        _:b1 wosr:resource ex:{item} ; wosr:rank ?rank . _:b0 wosr:result _:b1 }}"""
    assert clothing.rows(query) == [(rank,)]


def test_one_search_feeds_another(clothing, index):
    query = """SELECT ?rank ?item {
        [] a wosr:Search ; wosr:like ?first ; wosr:top 2 ; wosr:score "dice" ; wosr:without ex:Silk ;
           wosr:result [ wosr:resource ?item ; wosr:rank ?rank ] .
        [] a wosr:Search ; wosr:concept ex:Cotton ; wosr:top 1 ; wosr:result [ wosr:resource ?first ] }"""
    assert clothing.rows(query) == best(index, like="R2", score="dice", without="Silk")


@pytest.mark.parametrize(
    ("given", "among"),
    [
        ("VALUES ?among { ex:R1 ex:R4 ex:R5 ex:Unknown }", ["R1", "R4", "R5"]),
        ("?among wosr:annotatedWith ex:Shirt .", ["R1", "R5"]),
        ('?among rdfs:label ?label FILTER(?label IN ("R1", "R5"))', ["R1", "R5"]),
        ("?among wosr:annotatedWith ex:Silk, ?c MINUS { ?among wosr:annotatedWith ex:ChiPao }", ["R7"]),
        (
            "VALUES ?among { ex:R1 ex:R2 ex:R6 }"
            "OPTIONAL { ?among wosr:annotatedWith ?c FILTER(?c = ex:Cotton) } FILTER(!BOUND(?c))",
            ["R1"],
        ),
        ('BIND("R1 | R4" AS ?among)', ["R1", "R4"]),
        ('BIND("" AS ?among)', []),
    ],
)
def test_candidates_make_one_search(clothing, index, given, among):
    query = f"SELECT DISTINCT ?rank ?item {{ {given} {SEARCH.format('ex:Cotton ; wosr:among ?among')} }}"
    assert sorted(clothing.rows(query)) == best(index, "Cotton", among=among)


def test_thousands_of_candidates(clothing, index, oxigraph):
    among = [f"{EX}R{number}" for number in range(3, 5000)]
    listed = SEARCH.format("ex:Cotton ; wosr:among " + ", ".join(f"<{iri}>" for iri in among))
    assert clothing.rows(f"SELECT ?rank ?item {{ {listed} }}") == best(index, "Cotton", among=among)
    joined = SEARCH.format(f"ex:Cotton ; wosr:among '{'|'.join(among)}'")
    query = f"SELECT ?item {{ SERVICE <{clothing.url}/sparql> {{ {joined} }} }} ORDER BY ?rank"
    assert oxigraph.column(PREFIXES + query) == [EX + item for _, item in best(index, "Cotton", among=among)]


def test_a_search_by_text(clothing, index):
    search = SEARCH.format("ex:CHN ; wosr:text 'silk jackets'")
    query = f"SELECT ?rank ?item {{ {search} }}"
    assert clothing.rows(query) == best(index, "CHN", "Silk", "Jacket")


def test_importance_offset_and_total(clothing, index):
    query = """SELECT ?total ?rank ?item ?importance {
        [] a wosr:Search ; wosr:concept "Cotton^2.5", ex:CHN ; wosr:threshold 0.4 ; wosr:offset 2 ;
           wosr:top 1 ; wosr:total ?total ; wosr:result [ wosr:rank ?rank ; wosr:resource ?item ;
             wosr:match [ wosr:requested ex:Cotton ; wosr:importance ?importance ] ] }"""
    hits = index.search({"Cotton": 2.5, "CHN": 1}, threshold=0.4)
    assert clothing.rows(query) == [(str(len(hits)), "3", hits[2].label, "2.5")]


def test_any_iri_and_text_in_any_format(guarded):
    query = """SELECT ?item ?label { VALUES ?item { <http://example.org/Washington,_D.C.> }
        ?item rdfs:label ?label }"""
    for accept, form in [
        ("text/csv", "csv"),
        ("text/tab-separated-values", "tsv"),
        ("application/xml", "xml"),
    ]:
        rows = Result.parse(io.BytesIO(guarded.sparql(query, accept=accept).content), format=form)
        assert plain(rows) == [("http://example.org/Washington,_D.C.", 'D.C., "the District"')]


def test_provenance(clothing):
    query = """SELECT ?m ?s ?t { [] a wosr:Search ; wosr:concept ex:Wool ; wosr:measure "resnik" ;
        wosr:top "all" ; wosr:model ?m ; wosr:scoring ?s ;
        <http://www.w3.org/ns/prov#generatedAtTime> ?t }"""
    ((model, scoring, when),) = clothing.rows(query)
    assert (model, scoring) == ("uniform", "semsim/resnik")
    assert datetime.fromisoformat(when) == datetime.fromisoformat(clothing.get("/api/health")["as_of"])


@pytest.mark.parametrize(
    ("query", "status", "cause"),
    [
        ("SELECT", 400, "not SPARQL"),
        ("SELECT * { ?a nope:b ?c }", 400, "nope"),
        ("SELECT * { FILTER(" + "1-" * 100_000 + "1) }", 422, "too long"),
        (
            f"SELECT * {{ {{ BIND(ex:Wool AS ?c) }} UNION {{ }} {SEARCH.format('ex:Pink, ?c')} }}",
            422,
            "unbound in some rows",
        ),
        ("SELECT * {" + "{" * 500 + "}" * 500 + "}", 422, "nested"),
        (f"SELECT * {{ {ONE} }}", 422, "?c is unbound"),
        (f"SELECT * {{ {SEARCH.format('ex:Woool')} }}", 422, "unknown concept"),
        (f"SELECT * {{ {SEARCH.format('ex:Wool ; wosr:tpo 1')} }}", 422, "no wosr:tpo"),
        (f"SELECT * {{ {SEARCH.format('ex:Wool ; wosr:top 1')} }}", 422, "one value"),
        (f"SELECT * {{ {SEARCH.format('ex:Wool ; wosr:threshold ex:a')} }}", 422, "threshold"),
        (f"SELECT * {{ {SEARCH.format('(ex:Wool ex:Silk)')} }}", 422, "not a list"),
        (f"SELECT * {{ {SEARCH.format('ex:Wool')} . ?item wosr:anotatedWith ?c }}", 422, "wosr:anotatedWith"),
        ("SELECT * { [] wosr:concept ex:Wool ; wosr:result ?r }", 422, "a wosr:Search"),
        ("SELECT * { [] a wosr:Comparison ; wosr:requested ex:Wool ; wosr:lub ?l }", 422, "wosr:matched"),
        ("INSERT DATA { ex:a ex:b ex:c }", 403, "read-only"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_bad_queries(clothing, query, status, cause):
    answer = clothing.sparql(query)
    assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), answer.text


def test_bad_requests(clothing):
    http = clothing.http
    assert http.post("/sparql", data={"update": "CLEAR ALL"}).status_code == 403
    assert (
        http.post(
            "/sparql", content="CLEAR ALL", headers={"content-type": "application/sparql-update"}
        ).status_code
        == 403
    )
    assert http.post("/sparql", json={"query": "ASK {}"}).status_code == 415
    assert http.get("/sparql", params={"query": ["ASK {}", "ASK {}"]}).status_code == 400
    assert http.get("/sparql?query=%ff").status_code == 400
    assert clothing.sparql(PLAIN, accept="image/png").status_code == 406


def test_it_fetches_nothing(clothing):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        service = f"SERVICE SILENT <{url}> {{ ?s ?p ?o }}"
        for query in (
            f"SELECT * {{ {service} }}",
            f"SELECT * {{ FILTER EXISTS {{ {service} }} }}",
            f"SELECT (EXISTS {{ {service} }} AS ?x) {{ }}",
            f"SELECT * {{ {{ SELECT * {{ OPTIONAL {{ {service} }} }} }} }}",
            f"SELECT * FROM <{url}> {{ ?s ?p ?o }}",
            f"ASK FROM NAMED <{url}> {{ }}",
            f"LOAD <{url}>",
            f"SELECT * {{ FILTER(1<2)SERVICE#>\n<{url}> {{ ?s ?p ?o }} }}",
            f"ASK {{ FILTER('a'<'>') SERVICE <{url}> {{ ?s ?p ?o }} #'\n}}",
            f"ASK {{ SERVICESILENT <{url}> {{ ?s ?p ?o }} }}",
        ):
            assert clothing.sparql(query).status_code in (400, 403), query
        named = clothing.http.get("/sparql", params={"query": "ASK {}", "default-graph-uri": url})
        assert named.status_code == 400
        assert clothing.rows(f"SELECT * {{ GRAPH <{url}> {{ ?s ?p ?o }} }}") == []
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_searches_in_a_query_are_counted(guarded):
    rows = " ".join(f'"K{n}"' for n in range(5))
    assert (
        "at most 4 searches"
        in guarded.sparql(f"SELECT * {{ VALUES ?c {{ {rows} }} {ONE} }}").json()["detail"]
    )


def test_endless_work_is_stopped_and_stalls_nobody(guarded):
    with ThreadPoolExecutor(1) as pool:
        heavy = pool.submit(guarded.sparql, ENDLESS)
        eventually(lambda: "wosr_heavy_requests 1.0" in guarded.http.get("/metrics").text)
        assert len(guarded.hits("Dog", top=2)) == 2
        assert not heavy.done()
        assert guarded.sparql("ASK {}").json()["boolean"]
        assert (heavy.result().status_code, "after 3 s" in heavy.result().json()["detail"]) == (422, True)
    assert guarded.sparql("ASK {}").json()["boolean"]


def test_a_store_can_pass_the_token_in_the_url(guarded, oxigraph):
    url = f"{guarded.url}/sparql?access_token=sesame"
    query = f"SELECT ?rank {{ SERVICE <{url}> {{ {SEARCH.format(repr('Dog'))} }} }}"
    assert sorted(oxigraph.column(PREFIXES + query)) == ["1", "2"]
