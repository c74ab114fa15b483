"""Damaged files are read or refused, and nothing else. WOSR_FUZZ=50 runs fifty times as many."""

import os
import random
from collections import Counter

import pytest
from pyoxigraph import RdfFormat, parse, serialize

from wosr_kg.errors import WosrError
from wosr_kg.files.documents import open_document
from wosr_kg.files.formats import holds_annotations, read_annotation_rows
from wosr_kg.files.tables.row_filter import RowFilter
from wosr_kg.settings import Settings
from wosr_kg.vocabulary import OWL, RDF

SAMPLES = {
    "a.csv": 'Title\nresource,concept,label\nr1,Cat,"a, ""b""\nc"\nr2,Dog,\nr3,Oak,x\n',
    "a.tsv": 'resource\tconcept\nr1\t"Cat"\nr2\t5" nail\nr3\tOak\n',
    "a.obo": """ontology: a\nidspace: ex http://example.org/\nimport: b.obo\ndata-version: 1
[Term]\nid: L:1\nname: Cat {a="b"} ! c\nsynonym: "P\\"s" EXACT []\nis_a: ex:A ! d\nrelationship: p L:2
intersection_of: L:3\nproperty_value: ex:p "4" xsd:integer\nxref: X:1 "x"\nis_obsolete: false
[Typedef]\nid: p\nxref: BFO:1\nis_a: q\n""",
    "a.ttl": '@prefix : <http://a/> .\n:s :p <b c>, "x"@en, "1"^^:t, [ :q ( 1 ) ], <<( :s :p :o )>> .\n',
    "a.jsonld": '{"@context": {"e": "http://a/", "p": {"@id": "e:p"}}, "@id": "e:s", "p": {"@id": "b c"}}',
    "a.rdf": f"""<?xml version="1.0" encoding="utf-8"?><!DOCTYPE r [<!ENTITY e "http://a/">]>
<r:RDF xmlns:r="{RDF}"><r:Seq r:about="&e;s"><r:li xml:lang="en">x</r:li>
<r:li r:nodeID="n"/></r:Seq></r:RDF>""",
    "a.owx": f"""<Ontology xmlns="{OWL}" xml:base="http://a/b"><Prefix name="e" IRI="http://a/"/>
<SubClassOf><Class IRI="c"/><Class abbreviatedIRI="e:d"/></SubClassOf><AnnotationAssertion>
<AnnotationProperty IRI="#p"/><IRI>#c</IRI>
<Literal xml:lang="en">x</Literal></AnnotationAssertion></Ontology>""",
    "a.ofn": 'Prefix(:=<a:>) Ontology(<a:o>\nSubClassOf(:c :d) AnnotationAssertion(rdfs:label :c "x"@en))',
    "a.json": """{"graphs": [{"id": "http://a/o", "nodes": [{"id": "L:1", "type": "CLASS", "lbl": "x",
"meta": {"synonyms": [{"pred": "hasExactSynonym", "val": "y"}]}}],
"edges": [{"sub": "L:1", "pred": "p", "obj": "L:2"}]}]}""",
    "a.ndjson": '{"uri": "a:c", "prefLabel": {"en": "x"}, "broader": [{"uri": "a:d"}]}\n{"uri": "a:d"}',
    "parents.csv": "concept,parent,label,synonym\n1,,A,\nL:2,1,Cat,Puss|Moggy\nhttp://a/3,A > Cat,Manx,\n",
    "paths.txt": "# Life\n1 - Animal\n2 - Animal > Cat\n3 - Plant > Tree > Oak\n",
    "a.gaf": "!gaf-version: 2.2\n"
    + "DB\t1\tA\tNOT|enables\tGO:1\tR:1\tIEA\t\tF\t\t\tgene\ttaxon:1\t20240101\tX\t\t\n" * 2,
    "a.hpoa": "database_id\tqualifier\thpo_id\tfrequency\taspect\nD:1\t\tHP:1\t1/2\tP\nD:1\t\tHP:1\t10%\tP\n",
}
PIECES = [*(bytes([byte]) for byte in b'"\\\n\r\t ,;:!{}[]<>&#%@=_\0\xff'), "é".encode(), b"://", b"\\u"]


def damaged(content, rng):
    for _ in range(rng.randint(1, 3)):
        start, source = rng.randrange(len(content) + 1), rng.randrange(len(content) + 1)
        piece = rng.choice([b"", rng.choice(PIECES), rng.choice(PIECES), content[source : source + 12]])
        content = content[:start] + piece + content[start + rng.choice([0, 0, 1, 5]) :]
    return content


def check_reading(path):
    if holds_annotations(path, Settings()):
        for chunk in read_annotation_rows(path, Settings(), RowFilter([])):
            assert list(chunk.lines) == sorted(set(chunk.lines))
            assert {len(column) for column in chunk.columns.values()} == {len(chunk.lines)}
    else:
        quads = list(open_document(path).quads())
        assert list(parse(serialize(quads, format=RdfFormat.N_QUADS), RdfFormat.N_QUADS)) == quads


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused_by_name(write, name):
    rng, outcomes = random.Random(name), Counter()
    for _ in range(150 * int(os.environ.get("WOSR_FUZZ", 1))):
        path = write(name, damaged(SAMPLES[name].encode(), rng))
        try:
            check_reading(path)
            outcomes["read"] += 1
        except WosrError as error:
            outcomes["refused" if name in str(error) else str(error)] += 1
    assert set(outcomes) == {"read", "refused"}
