"""The pattern of `where`: what it finds wherever its triples are, and what is refused."""

import pickle

import pytest

import wosr_kg
from tests.store.proxy import proxy
from tests.support import EX, LIFE, PETS, short, turtle, wosr, wosr_json, written
from wosr_kg import LimitError, UsageError

PRICES = """
:tom schema:offers [ schema:price 60.5 ] ; schema:name "Tom; {a} #1"@en ; :sold true .
:rex schema:offers [ schema:price 20 ] ; :maker :acme .
:park schema:offers [ schema:price "45"^^xsd:double ] .
"""
MAKERS = ':acme :country "NL" .'
PREFIX = {"ex": EX}
FOUND = {
    "?resource schema:offers/schema:price ?p FILTER(?p<50&&?p>30)": ["park"],
    "{ ?resource schema:offers [ schema:price ?p ] FILTER (?p <= 45) } # cheap": ["park", "rex"],
    '?resource ex:maker/ex:country "NL"': ["rex"],
    "?resource ex:maker ?m . ?m ex:country '\\u004eL' .": ["rex"],
    '?resource schema:name """Tom; {a} #1"""@en': ["tom"],
    "?resource dcterms:subject ?c FILTER NOT EXISTS { ?resource ex:maker [] }": ["park", "tom"],
    "{ SELECT ?resource { ?resource schema:offers/schema:price ?p } ORDER BY DESC(?p) LIMIT 1 }": ["tom"],
    "{ ?resource ex:sold true } UNION { ?other ex:maker ?m }": ["tom"],
    "VALUES ?resource { ex:rex ex:nobody }": ["rex"],
    '?resource ex:note "needs SERVICE"': [],
}


def check_patterns(graph):
    everything = short(graph.search("Dog"))
    for pattern, names in FOUND.items():
        expected = [hit for hit in everything if hit[0] in names]
        assert len(expected) == len(names)
        assert short(graph.search("Dog", where=pattern)) == expected, pattern
        assert short(graph.index().search("Dog", where=pattern, top=1)) == expected[:1], pattern


def test_in_files(tmp_path):
    check_patterns(wosr_kg.open(turtle(tmp_path, LIFE + PETS + PRICES + MAKERS), prefix=PREFIX))


def test_in_a_store_and_split_between_it_and_a_file(place, tmp_path):
    makers = turtle(tmp_path, MAKERS, "makers.ttl")
    wosr_kg.load(place.location, turtle(tmp_path, LIFE + PETS + PRICES), update_url=place.update_url)
    check_patterns(wosr_kg.open(place.location, makers, prefix=PREFIX))
    cheap = turtle(tmp_path, ":tom schema:offers [ schema:price 31 ] .", "sale.ttl")
    hits = wosr_kg.open(place.location, cheap).search("Dog", where=next(iter(FOUND)))
    assert short(hits) == [("park", 1), ("tom", 0.5)]
    wosr_kg.load(place.location, makers, update_url=place.update_url)
    check_patterns(wosr_kg.open(place.location, prefix=PREFIX))


def test_a_table_counts_as_the_triples_that_load_makes_of_it(tmp_path):
    table = written(tmp_path, f"resource,concept,label\nS1,Dog,Red\nS2,Katze,Blue\n{EX}rex,Cat,\n", "t.csv")
    sources = turtle(tmp_path, LIFE + PRICES), table
    wosr_kg.load(tmp_path / "store", *sources)
    for graph in (wosr_kg.open(*sources, prefix=PREFIX), wosr_kg.open(tmp_path / "store", prefix=PREFIX)):
        for pattern, expected in {
            '?resource rdfs:label "Blue"': [("S2", 0.5)],
            '?resource wosr:identifier "S1"': [("S1", 1)],
            "?resource wosr:annotatedWith ex:Cat ; ex:maker ?m": [("rex", 0.5)],
            "?resource ex:maker ?m": [("rex", 0.5)],
        }.items():
            assert short(graph.search("Dog", where=pattern)) == expected
    with pytest.raises(UsageError, match="must name each property"):
        wosr_kg.open(*sources).search("Dog", where='?resource ?any "Blue"')


def test_a_table_keeps_the_iris_that_it_writes_whether_it_is_loaded_or_not(tmp_path):
    table = written(tmp_path, "resource,concept\nS1,ex:Hound\nS2,Cat|ex:Unlisted\n", "t.csv")
    sources = turtle(tmp_path, LIFE + ":Hound owl:equivalentClass :Dog ."), table
    wosr_kg.load(tmp_path / "store", *sources, prefix=PREFIX)
    for graph in (wosr_kg.open(tmp_path / "store", prefix=PREFIX), wosr_kg.open(*sources, prefix=PREFIX)):
        for concept, expected in {"Hound": ["S1"], "Unlisted": ["S2"], "Dog": []}.items():
            hits = graph.search("Dog", where=f"?resource wosr:annotatedWith ex:{concept}")
            assert [hit.resource for hit in hits] == expected


def test_a_bad_pattern_is_refused_before_anything_is_sent(oxigraph):
    with proxy(oxigraph) as server:
        graph = wosr_kg.open(server.url)
        for pattern, cause in {
            "": "must bind",
            "?item schema:price ?p FILTER(?resource)": "must bind",
            "?item a ?c MINUS { ?resource a ?c }": "must bind",
            "?resource a": "not a valid",
            "?resource a ?c } UNION { ?resource ?p ?o": "closes nothing",
            "?resource a ?c \\u007D": "stray",
            '?resource a "open': "stray",
            "?resource shop:price ?p": "prefix 'shop'",
            f"SERVICE <{server.url}> {{ ?resource a ?c }}": "SERVICE",
            f"?resource a ?c FILTER EXISTS {{ ?resource a trueservice<{server.url}>{{}} }}": "SERVICE",
            f"?resource a ?c FILTER(1<'>') SERVICE <{server.url}> {{}} FILTER('a'='a')": "SERVICE",
            "{" * 500 + "?resource a ?c" + "}" * 500: "nested",
            "?resource a ?c ." * 5000: "characters",
        }.items():
            with pytest.raises((UsageError, LimitError), match=cause):
                graph.search("Dog", where=pattern)
        assert not server.calls


def test_a_saved_index_points_to_among(tmp_path):
    index = wosr_kg.open(turtle(tmp_path, LIFE + PETS)).index()
    index.save(tmp_path / "pets.wosr")
    for saved in (wosr_kg.open(tmp_path / "pets.wosr"), pickle.loads(pickle.dumps(index))):
        with pytest.raises(UsageError, match="--among"):
            saved.search("Dog", where="?resource a ?c")


def test_on_the_command_line(tmp_path):
    source = ["-s", turtle(tmp_path, LIFE + PETS + PRICES)]
    cheap = ["--where", "?resource schema:offers/schema:price ?p FILTER(?p < 50)"]
    among = ["--among", written(tmp_path, f"{EX}rex\n\nTom\nnobody\n", "among.txt")]
    answer = wosr_json("search", *source, "Cat", *cheap, *among)
    assert [hit["resource"] for hit in answer["results"]] == [EX + "rex"]
    assert answer["notices"][0]["examples"] == ["nobody"]
    requests = written(tmp_path, "request,concept\na,Cat\nb,Oak\n", "requests.csv")
    rows = wosr("match", *source, requests, *cheap, "--top", "1").stdout.splitlines()[1:]
    assert [row.split("\t")[2] for row in rows] == [EX + "park"] * 2
