"""/sparql against Oxigraph, which holds the same facts and every search's results as plain triples."""

import random
import re
from collections import Counter

import pyoxigraph
import pytest

from tests.service.running import EX, PREFIXES

OUTPUT = "wosr:result [ wosr:resource ?item ; wosr:rank ?rank ]"
# Each search as the service takes it, and as the plain store finds its node.
CALLS = {
    "TOP5": ("a wosr:Search ; wosr:concept ex:Cotton, ex:CHN ; wosr:top 5", 'ex:asked "top 5"'),
    "COTTON": ("a wosr:Search ; wosr:concept ex:Cotton ; wosr:top 3", "ex:asked ex:Cotton"),
    "EACH": ("a wosr:Search ; wosr:concept ?c ; wosr:top 3", "ex:asked ?c"),
}
TRIPLES = [
    f"[] TOP5 ; {OUTPUT}",
    f"[] COTTON ; {OUTPUT}",
    f"VALUES ?c {{ ex:Wool ex:Cotton ex:Natural }} [] EACH ; {OUTPUT}",
    f"[] EACH ; {OUTPUT} . ex:R6 wosr:annotatedWith ?c",
    "[] COTTON ; wosr:result/wosr:resource ?item",
    "?item wosr:annotatedWith ?c",
    "?item wosr:annotatedWith/wosr:parent ?c",
    "?item wosr:annotatedWith ex:Cotton",
    "?item wosr:annotatedWith ex:CHN, ?c",
    "?other wosr:annotatedWith ?c",
    "?item rdfs:label ?label",
    '?item rdfs:label "R3"^^<http://www.w3.org/2001/XMLSchema#string>',
    "?c rdfs:label ?label",
    "?c wosr:parent ?parent",
    "?c wosr:parent/wosr:weight ?weight",
    "?parent wosr:weight ?weight",
    "?c wosr:parent* ex:Natural",
    "?c ^wosr:annotatedWith ?other",
    "ex:R2 wosr:annotatedWith [ wosr:parent+ ?parent ]",
    "ex:Cotton ?link ?parent",
    "VALUES ?item { ex:R2 ex:R6 ex:R11 }",
    "VALUES (?item ?c) { (ex:R2 UNDEF) (UNDEF ex:Cotton) (ex:R3 ex:Silk) }",
]
SHAPES = [
    "{{ {} }}",
    "{{ {} }} UNION {{ {} }}",
    "OPTIONAL {{ {} }}",
    "OPTIONAL {{ {} }}",
    "MINUS {{ {} }}",
    "FILTER EXISTS {{ {} }}",
    "FILTER NOT EXISTS {{ {} }}",
    "FILTER(!BOUND(?rank) || ?rank<3)",
    "FILTER(?c != ex:Cotton)",
    "FILTER(?c = ex:Wool || ?item = ex:R2 || !BOUND(?parent))",
    "FILTER(!BOUND(?label) || ?c = ex:Wool)",
    "{{ SELECT DISTINCT ?item {{ {} }} ORDER BY ?item LIMIT 3 }}",
    "{{ SELECT ?item (COUNT(*) AS ?count) {{ {} }} GROUP BY ?item }}",
    "{{ SELECT * {{ {} }} }}",
]
ENDINGS = ["", "", "VALUES ?item { ex:R2 ex:R6 }", "VALUES ?c { ex:Cotton ex:Wool }"]


@pytest.fixture(scope="module")
def plain(index):
    def double(number):
        return f'"{number!r}"^^<http://www.w3.org/2001/XMLSchema#double>'

    triples, snapshot = [], index.snapshot
    for number, iri in enumerate(index.concepts):
        lub = index.lub(iri, iri)
        triples.append(f'<{iri}> rdfs:label "{lub.label}" ; wosr:weight {double(lub.weight)}')
        triples.append(f"<{iri}> wosr:informationContent {double(lub.information_content)}")
        triples += [
            f"<{iri}> wosr:parent <{index.concepts[n]}>" for n in snapshot.hierarchy.parents_of(number)
        ]
    for iri in index.resources:
        triples.append(f'<{iri}> rdfs:label "{iri.removeprefix(EX)}"')
        triples += [f"<{iri}> wosr:annotatedWith <{concept}>" for concept in index.annotations(iri)]
    searches = {f"<{iri}>": index.search([iri], top=3) for iri in index.concepts}
    for asked, hits in (searches | {'"top 5"': index.search(["Cotton", "CHN"], top=5)}).items():
        results = "".join(
            f"; wosr:result [ wosr:resource <{hit.iri}> ; wosr:rank {hit.rank} ]" for hit in hits
        )
        triples.append(f"[] ex:asked {asked} {results}")
    store = pyoxigraph.Store()
    store.load(PREFIXES + " .\n".join(triples) + " .", pyoxigraph.RdfFormat.TURTLE)
    return store


def compare(service, store, query):
    def rows(solutions):
        names = sorted(solutions.variables, key=str)
        return names, Counter(tuple(row[name] for name in names) for row in solutions)

    ours = theirs = query
    for name, (call, node) in CALLS.items():
        ours, theirs = ours.replace(name, call), theirs.replace(name, node)
    answer = service.sparql(ours)
    assert answer.status_code == 200, (query, answer.text)
    expected = rows(store.query(PREFIXES + theirs))
    assert (
        rows(pyoxigraph.parse_query_results(answer.content, pyoxigraph.QueryResultsFormat.JSON)) == expected
    ), query
    return expected[1].total()


@pytest.mark.parametrize(
    ("rest", "count"),
    [
        ("{ ?item wosr:annotatedWith ex:Cotton } UNION { ?item wosr:annotatedWith ex:CHN } }", 3),
        ("{ SELECT ?item (COUNT(?c) AS ?n) { ?item wosr:annotatedWith ?c } GROUP BY ?item } }", 5),
        ("OPTIONAL { ?item wosr:annotatedWith ?c } } VALUES ?item { ex:R2 ex:R6 }", 7),
        ('?item rdfs:label "R3"^^<http://www.w3.org/2001/XMLSchema#string> }', 1),
    ],
)
def test_joins_after_a_search(clothing, plain, rest, count):
    assert compare(clothing, plain, f"SELECT * {{ [] TOP5 ; {OUTPUT} . {rest}") == count


@pytest.mark.parametrize(
    "where",
    [
        "OPTIONAL { ex:R1 wosr:parent ?c } OPTIONAL { ex:R6 wosr:annotatedWith ?c } CALL",
        "ex:R6 wosr:annotatedWith ?c . CALL ?item rdfs:label ?l FILTER(?c = ex:White || ?item = ex:R2)",
        "ex:R6 wosr:annotatedWith ?c . CALL OPTIONAL { ?item wosr:annotatedWith ?c, ?d } FILTER(!BOUND(?d))",
        "VALUES ?c { ex:Wool ex:Silk } CALL BIND(?rank + 1 AS ?next) FILTER(?next < 3 || ?c = ex:Silk)",
    ],
)
def test_every_input_that_reaches_a_call_is_searched_for(clothing, plain, where):
    assert compare(clothing, plain, f"SELECT * {{ {where.replace('CALL', f'[] EACH ; {OUTPUT} .')} }}") > 3


def group(chance, depth):
    def element():
        if depth and chance.random() < 0.5:
            return chance.choice(SHAPES).format(group(chance, depth - 1), group(chance, depth - 1))
        return chance.choice(TRIPLES[:5] if chance.random() < 0.2 else TRIPLES)

    return " . ".join(element() for _ in range(chance.randint(1, 3)))


def test_generated_queries(clothing, plain):
    chance, answered = random.Random(5), 0
    for _ in range(200):
        query = f"SELECT * {{ {group(chance, 2)} }} {chance.choice(ENDINGS)}"
        oracle = query
        for name, (_, node) in CALLS.items():
            oracle = oracle.replace(name, node)
        if not list(plain.query(f"{PREFIXES} SELECT * {{ {oracle} }} OFFSET 2000 LIMIT 1")):
            answered += bool(compare(clothing, plain, query))
    assert answered > 60


EXPRESSIONS = r'''
    CONCAT(?label, "!", '$x') ; COALESCE(?none, ?rank) ; isBLANK(BNODE()) ; SUBSTR(?label, 2)
    REGEX(?label, "r\\d$", "i")
    ?rank IN (1, 2) ; ?rank NOT IN () ; -?rank ; 1-?rank ; 2*-3/4 ; ?rank<=1||?rank>=4&&?rank!=5 ; 1.5e0+.5
    IF(?rank<2, "a"@en-GB, """"b" # c""") ; <http://www.w3.org/2001/XMLSchema#string>(?rank) ; STR(ex:a.b\-c)
    NOT EXISTS{?item wosr:annotatedWith/(wosr:parent|ex:none)* ex:Silk} ; EXISTS { ?item !(a|^a) [] }
'''


def test_expressions_reach_oxigraph_as_they_were_written(clothing, plain):
    expressions = re.split(r" ; |\n +", EXPRESSIONS.strip())
    columns = " ".join(f"({expression} AS $v{place})" for place, expression in enumerate(expressions))
    where = f"[] TOP5 ; {OUTPUT} . ?item rdfs:label ?label # a comment\n"
    assert compare(clothing, plain, f"select{columns}where{{{where}}}") == 5
    totals = '(COUNT(DISTINCT ?label) AS ?n) (STRLEN(GROUP_CONCAT(?label; separator="||")) AS ?all)'
    assert (
        compare(clothing, plain, f"SELECT {totals} {{ {where} }} GROUP BY (?rank>2) HAVING (SUM(?rank)>3)")
        == 1
    )
    assert clothing.rows('SELECT ( CONCAT ( "a", "b" ) AS ?v ) { }') == [("ab",)]
