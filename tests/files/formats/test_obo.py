import gzip
import re

import pytest
from pyoxigraph import CanonicalizationAlgorithm, Dataset, NamedNode, RdfFormat, Store, parse

from wosr_kg.errors import SourceError
from wosr_kg.files.documents import load_documents, open_document
from wosr_kg.vocabulary import OBO, OBO_IN_OWL, OWL, PREFIXES, RDF, RDFS

SAMPLE = r"""format-version: 1.2
data-version: 2024
ontology: life
idspace: ex http://example.org/ "Examples"
default-namespace: biology
import: other

! A comment
[Term]
id: L:1 ! Cat
name: Cat ! a comment
alt_id: L:9
def: "Says \"miaow\"! Often." [X:1 "source"] {by="me"}
synonym: "Puss" EXACT layperson []
synonym: "Pet" BROAD []
synonym: "Moggy" []
narrow_synonym: "Kitten" []
xref: UMLS:C1 "Cat" {a="b"}
subset: slim
is_a: ex:Animal {source="a ! b"} ! Animal
is_a: L:7 {gci_relation="part_of", gci_filler="L:8"}
relationship: part_of L:2
relationship: part_of L:3 {cardinality="0"}
relationship: seen_with L:4
property_value: ex:legs "4" xsd:integer
unknown_tag: whatever

[Term]
id: L:5
namespace: other
is_obsolete: true
replaced_by: L:1
consider: L:2
equivalent_to: L:6
intersection_of: L:1
intersection_of: part_of L:2

[Instance]
id: ex:tom
instance_of: L:1

[Typedef]
id: part_of
xref: BFO:0000050
is_transitive: true
is_a: seen_with

[Typedef]
id: seen_with
is_metadata_tag: true
"""
MEANING = r"""
@prefix : <http://purl.obolibrary.org/obo/life#> . @prefix ex: <http://example.org/> .
@prefix o: <http://www.geneontology.org/formats/oboInOwl#> .
obo:life.owl a owl:Ontology ; owl:imports obo:other.owl ; owl:versionIRI obo:life\/2024\/life.owl .
obo:L_1 a owl:Class ; o:id "L:1" ; o:hasOBONamespace "biology" ; rdfs:label "Cat" ; o:hasAlternativeId "L:9" ;
  obo:IAO_0000115 "Says \"miaow\"! Often." ; o:hasExactSynonym "Puss" ; o:hasBroadSynonym "Pet" ;
  o:hasRelatedSynonym "Moggy" ; o:hasNarrowSynonym "Kitten" ; o:hasDbXref "UMLS:C1" ; o:inSubset :slim ;
  rdfs:subClassOf ex:Animal,
    [ a owl:Restriction ; owl:onProperty obo:BFO_0000050 ; owl:someValuesFrom obo:L_2 ] ;
  :seen_with obo:L_4 ; ex:legs 4 .
obo:L_5 a owl:Class ; o:id "L:5" ; o:hasOBONamespace "other" ; owl:deprecated true ; obo:IAO_0100001 obo:L_1 ;
  o:consider "L:2" ; owl:equivalentClass obo:L_6, [ a owl:Class ; owl:intersectionOf
    ( obo:L_1 [ a owl:Restriction ; owl:onProperty obo:BFO_0000050 ; owl:someValuesFrom obo:L_2 ] ) ] .
ex:tom a owl:NamedIndividual, obo:L_1 ; o:id "ex:tom" ; o:hasOBONamespace "biology" .
obo:BFO_0000050 a owl:ObjectProperty, owl:TransitiveProperty ; o:id "part_of" ; o:hasOBONamespace "biology" ;
  o:hasDbXref "BFO:0000050" ; rdfs:subPropertyOf :seen_with .
:seen_with a owl:AnnotationProperty ; o:id "seen_with" ; o:hasOBONamespace "biology" .
"""


def canonical(quads):
    dataset = Dataset(quads)
    dataset.canonicalize(CanonicalizationAlgorithm.UNSTABLE)
    return set(map(str, dataset))


@pytest.mark.parametrize(
    "content",
    [
        SAMPLE,
        "\ufeff" + SAMPLE.replace("\n", " \r\n "),
        SAMPLE.encode("utf-16"),
        SAMPLE.replace("is_a:", "IS_A :"),
    ],
    ids=["plain", "spaced", "utf-16", "case"],
)
def test_obo_maps_to_owl(write, content):
    prologue = "".join(f"@prefix {name}: <{iri}> ." for name, iri in PREFIXES.items())
    document = open_document(write("life.owl", content))
    assert canonical(document.quads()) == canonical(parse(prologue + MEANING, RdfFormat.TURTLE))
    assert document.prefixes == {"ex": "http://example.org/"}


@pytest.mark.parametrize(
    ("written", "label"),
    [
        (r"a\, b\Wc\nd \! e \\", "a, b c\nd ! e \\"),
        ("Yahoo! {2,3}-diol {x}", "Yahoo! {2,3}-diol {x}"),
        ('5" nail {source="x}", y="z"} ! note', '5" nail'),
        ('" . <a:a> <a:b> "', '" . <a:a> <a:b> "'),
    ],
)
def test_names_lose_their_escapes_and_trailers_only(write, written, label):
    quads = open_document(write("a.obo", f"[Term]\nid: L:1\nname: {written}\n")).quads()
    assert [quad.object.value for quad in quads if quad.predicate.value == RDFS + "label"] == [label]


@pytest.mark.parametrize(
    ("identifier", "iri"),
    [
        ("L:a-b.c", OBO + "L_a-b.c"),
        (r"L:a\Wb>", OBO + "L_a%20b%3E"),
        ("L:1!note", OBO + "L_1"),
        ("plain", OBO + "a#plain"),
        ("owl:Thing", OWL + "Thing"),
        ("https://example.org/a", "https://example.org/a"),
    ],
)
def test_identifiers_become_iris(write, identifier, iri):
    quads = open_document(write("a.obo", f"[Term]\nid: L:0\nis_a: {identifier}\n")).quads()
    assert [quad.object.value for quad in quads if quad.predicate.value == RDFS + "subClassOf"] == [iri]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[Term]\nname: Cat\n", "line 1: .* exactly one id"),
        ("[Term]\nid: L:1\n\nid: L:2\n", "line 4: .* exactly one id"),
        ("id: L:1\n", r"line 1: an id needs a \[Term\]"),
        ("[Trem]\nid: L:1\n", r"line 1: \[Trem\] is not one of"),
        ("[Term]\nid: L:1\nis_a L:2\n", "line 3: expected 'tag: value'"),
        ("[Term]\nid: L:1\nis_a: L:2 L:3\n", "line 3: expected 1 identifier"),
        ("[Term]\nid: L:1\nrelationship: L:2\n\n[Term]\nid: L:2\n", "line 3: expected 2 identifiers"),
        ('[Term]\nid: L:1\nsynonym: "Puss EXACT []\n', "line 3: .* two quotes"),
        ("[Term]\nid: L:1\nis_obsolete: yes\n", "line 3: expected true or false"),
        (b"[Term]\nid: L:1\nname: Ch\xeane\n", "line 3: this is not UTF-8"),
    ],
)
def test_malformed_obo_is_refused_with_its_line(write, content, message):
    with pytest.raises(SourceError, match=rf"a\.obo, {message}"):
        open_document(write("a.obo", content))


def count(store, predicate, value=None):
    return sum(1 for _ in store.quads_for_pattern(None, NamedNode(predicate), value and NamedNode(value)))


def test_descriptions_are_loaded_on_request(write):
    brief, whole = Store(), Store()
    load_documents([write("a.obo", SAMPLE)], brief)
    load_documents([write("a.obo", SAMPLE)], whole, descriptions=True)
    assert (count(brief, OBO + "IAO_0000115"), count(whole, OBO + "IAO_0000115")) == (0, 1)


@pytest.mark.parametrize(
    ("name", "idspace"), [("hpo/hp", ""), ("hpo/hp", "idspace: HP http://example.org/\n"), ("go/go", "")]
)
def test_plain_terms_give_the_triples_of_the_long_way(data, write, name, idspace):
    with gzip.open(data / f"{name}.obo.gz", "rt", encoding="utf-8") as file:
        text = idspace + file.read(600_000).rpartition("\n\n")[0]
    quick, slow = (
        {re.sub(r"_:\w+", "[]", str(quad)) for quad in open_document(path, descriptions=False).quads()}
        for path in (write("a.obo", text), write("again/a.obo", text.replace("\nname:", "\nNAME:")))
    )
    assert quick == slow
    with pytest.raises(SourceError, match=f"line {text.count(chr(10)) + 2}: expected 'tag: value'"):
        open_document(write("a.obo", text + "\nis_a"), descriptions=False)


def test_hpo_gives_what_search_reads(data):
    store = Store()
    load_documents([data / "hpo" / "hp.obo.gz"], store)
    assert count(store, RDF + "type", OWL + "Class") - count(store, OWL + "deprecated") == 19_034
    assert count(store, RDFS + "subClassOf") == 23_392
    assert count(store, OBO_IN_OWL + "hasAlternativeId") == 3832
    assert count(store, OBO + "IAO_0100001") == 357
