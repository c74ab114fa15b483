import csv

import owlready2
import pyoxigraph
import pytest

import wosr_kg
from wosr_kg import terms
from wosr_kg.errors import OutputError, SourceError, UnknownConceptError, UsageError
from wosr_kg.terms.growth.review import read_accepted
from wosr_kg.terms.relations import Evidence, Proposal

CLOTHING = "https://w3id.org/wosr/clothing#"
PREFIXES = """@prefix : <http://example.org/> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""


@pytest.fixture(scope="module")
def clothing():
    return wosr_kg.open("example:clothing")


@pytest.fixture
def table(tmp_path):
    def write(*rows):
        path = tmp_path / "review.csv"
        path.write_text("\n".join(["accept,term,action,concept", *rows]))
        return path

    return write


def test_new_terms_are_found_and_placed(clothing, finder):
    proposals = terms.propose(clothing, finder).proposals
    best = {it.term: (it.action, it.concept_label) for it in reversed(proposals)}
    assert best["jumper"] == ("label", "Sweat")
    for term, parent in {"anorak": "Jacket", "kilt": "Skirt", "cashmere": "Wool", "parka": "Jacket"}.items():
        assert best[term] == ("concept", parent)
    assert not {"jacket", "jackets", "sweater", "warehouse", "courier"} & best.keys()
    assert all(it.evidence.snippet and it.evidence.patterns and it.evidence.source for it in proposals)


def test_named_words_that_get_no_row_are_accounted_for(clothing, finder):
    done = terms.propose(clothing, finder, ["Tuxedo", "skirts", "zebra"], per_term=1)
    assert [(it.term, it.concept) for it in done.proposals] == [("tuxedo", CLOTHING + "Suit")]
    assert {it.code: it.examples for it in done.notices} == {
        "already-known": ("skirts",),
        "unplaced": ("zebra",),
    }


def test_a_compound_goes_under_its_head_word_when_the_text_says_nothing(clothing, tmp_path):
    (tmp_path / "a.txt").write_text("We sold a pencil skirt, a jacket and a suit.")
    terms.index_corpus([tmp_path / "a.txt"], tmp_path / "corpus")
    finder = terms.Finder(terms.open_corpus(tmp_path / "corpus"))
    assert terms.propose(clothing, finder, ["pencil skirt"]).proposals[0].concept_label == "Skirt"


def test_a_label_too_long_to_be_a_candidate_can_still_be_a_parent(tmp_path):
    (tmp_path / "a.ttl").write_text(PREFIXES + ":BirdOfPrey rdfs:subClassOf :Animal .")
    (tmp_path / "a.txt").write_text(
        "A kestrel is a bird of prey.\nBirds of prey such as kestrels hunt by day."
    )
    terms.index_corpus([tmp_path / "a.txt"], tmp_path / "corpus")
    finder = terms.Finder(terms.open_corpus(tmp_path / "corpus"))
    first = next(
        it for it in terms.propose(wosr_kg.open(tmp_path / "a.ttl"), finder).proposals if it.term == "kestrel"
    )
    assert first.concept == "http://example.org/BirdOfPrey"


def test_text_stays_text_in_the_spreadsheet_and_in_the_ontology(clothing, tmp_path):
    term, snippet = '=x" . <urn:a> <urn:b> "y\\', '@SUM(1;2), "quoted"'
    path = tmp_path / "review.csv"
    terms.write_proposals(
        [Proposal(term, "concept", "Jacket", "+J", 0.5, Evidence(("- X",), snippet, "=s"))], path
    )
    header, row = csv.reader(path.read_text("utf-8-sig").splitlines())
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in row)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, ["Yes", *row[1:]]])
    assert [(it.term, it.snippet, it.score) for it in read_accepted(path)] == [(term, snippet, 0.5)]
    with pytest.raises(OutputError, match="holds a review"):
        terms.write_proposals([], path)

    terms.apply(clothing, path, tmp_path / "new.ttl")
    quads = list(pyoxigraph.parse(path=tmp_path / "new.ttl"))
    assert {term, snippet, "=s"} <= {quad.object.value for quad in quads}
    assert "urn:b" not in {quad.predicate.value for quad in quads}


def test_the_owl_file_opens_in_owlready2_and_weights_follow(clothing, table, tmp_path):
    rows = (
        "yes,cagoule,concept,anorak",
        "x,anorak,concept,Jacket",
        "yes,parka,concept,Jacket",
        "no,kilt,concept,Suit",
    )
    done = terms.apply(
        clothing, table(*rows, "y,jumper,label,Sweat"), tmp_path / "new.owl", namespace="http://example.org/"
    )
    assert (done.labels, done.concepts) == (1, 3)
    module = owlready2.World().get_ontology((tmp_path / "new.owl").as_uri()).load()
    assert {it.label.first() for it in module.classes()} == {"anorak", "cagoule", "parka"}
    grown = wosr_kg.open("example:clothing", tmp_path / "new.owl")
    assert grown.lub("cagoule", "parka").label == "Jacket"
    assert grown.lub("anorak", "anorak").weight == pytest.approx(clothing.lub("Jacket", "Jacket").weight / 2)
    assert grown.lub("jumper", "Sweat").similarity == 1


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["yes,OuterW,concept,Jacket"], "line 2: this would make a cycle: .*OuterW under Jacket"),
        (["yes,ab,concept,cd", "yes,cd,concept,ab"], "line 3: this would make a cycle"),
        (["yes,ab,concept,ab"], "cycle: ab under ab"),
        (["yes,ab,concept,Jacket", "yes,Kind,concept,ab"], "line 3: this would make a cycle"),
        (["yes,ab,concept,Jackit"], "line 2: unknown concept 'Jackit'; nearest: Jacket"),
        (["yes,ab,label,Suit", "yes,AB,label,Skirt"], "line 3: 'AB' would name both"),
        (["yes,ab,label,Suit", "yes,ab,concept,Skirt"], "would name both"),
        (["yes,sweater,label,Suit"], "would name both"),
        (["maybe,ab,label,Suit"], "neither yes nor no"),
        (["yes,ab,merge,Suit"], "neither label nor concept"),
        (["yes,,label,Suit"], "needs both"),
        ([",ab,label,Suit"], "no accepted row"),
    ],
)
def test_a_bad_table_is_refused_whole(clothing, table, tmp_path, rows, message):
    with pytest.raises(SourceError, match=message):
        terms.apply(clothing, table(*rows), tmp_path / "new.owl")
    assert not (tmp_path / "new.owl").exists()


@pytest.mark.parametrize(
    ("turtle", "options"),
    [
        (":Cat a skos:Concept; skos:broader :Animal . :Dog skos:broader :Animal .", {}),
        (":Animal :has :Cat, :Dog .", {"hierarchy": "^http://example.org/has"}),
    ],
)
def test_additions_use_the_ontologys_own_hierarchy(table, tmp_path, turtle, options):
    (source := tmp_path / "a.ttl").write_text(PREFIXES + turtle)
    graph, rows = wosr_kg.open(source, **options), table("yes,tabby,concept,Cat")
    with pytest.raises(UsageError, match="also a source"):
        terms.apply(graph, rows, source)
    terms.apply(graph, rows, tmp_path / "new.ttl")
    assert wosr_kg.open(source, tmp_path / "new.ttl", **options).lub("tabby", "Cat").label == "Cat"


def test_in_a_store_it_is_a_graph_of_its_own_and_stored_weights_follow(table, tmp_path):
    def quads():
        return {
            quad
            for quad in pyoxigraph.Store.read_only(store)
            if quad.graph_name.value.startswith("urn:wosr:file:")
        }

    wosr_kg.load(store := str(tmp_path / "store"), "example:clothing")
    wosr_kg.open(store, weights="intrinsic").weigh(write=True)
    before, weight = quads(), wosr_kg.open(store).lub("Jacket", "Jacket").weight
    rows = table("yes,anorak,concept,Jacket")
    done = terms.apply(wosr_kg.open(store), rows, write=True)
    assert terms.apply(wosr_kg.open(store), rows, write=True) == done
    after = wosr_kg.open(store).lub("anorak", "Jacket")
    assert (after.label, after.weights, list(after.notices)) == ("Jacket", "intrinsic", [])
    assert after.weight > weight
    assert quads() == before != set()

    wosr_kg.drop(store, done.target)
    assert wosr_kg.open(store).lub("Jacket", "Jacket").weight == weight
    with pytest.raises(UnknownConceptError):
        wosr_kg.open(store).search("anorak")


@pytest.mark.parametrize("place", ["oxigraph", "virtuoso"], indirect=True)
def test_an_endpoint_gives_its_literals_and_takes_additions(place, table, tmp_path):
    (tmp_path / "a.ttl").write_text(
        PREFIXES + ':Cat rdfs:subClassOf :Animal; rdfs:comment "A small feline." .'
    )
    wosr_kg.load(place.location, tmp_path / "a.ttl")
    graph = wosr_kg.open(place.location)
    assert terms.index_corpus([], tmp_path / "corpus", graph=graph).passages == 1
    done = terms.apply(graph, table("yes,tabby,concept,Cat"), write=True)
    assert graph.lub("tabby", "Cat").label == "Cat"
    wosr_kg.drop(place.location, done.target)
    with pytest.raises(UnknownConceptError):
        graph.lub("tabby", "Cat")


@pytest.mark.parametrize("indexed", [False, True])
def test_search_substitutes_and_says_so(clothing, finder, indexed):
    graph = clothing.index() if indexed else clothing
    results = terms.search(graph, finder, ["bomber jacket", "Cotton", "skirts"], top=3)
    assert results == graph.search(["Jacket", "Cotton", "Skirt"], top=3)
    assert [it.examples for it in results.notices] == [
        (f"bomber jacket → {CLOTHING}Jacket",),
        (f"skirts → {CLOTHING}Skirt",),
    ]
    assert "A bomber jacket is a short jacket" in results.notices[0].message


def test_a_substitute_keeps_the_importance_of_the_word(clothing, finder):
    expected = clothing.search({"Jacket": 3, "Cotton": 1})
    for request in ({"bomber jacket": 3, "Cotton": 1}, ["bomber jacket^3", "Cotton"]):
        assert terms.search(clothing, finder, request) == expected != clothing.search(["Jacket", "Cotton"])


def test_weak_evidence_is_refused_with_suggestions(clothing, finder):
    with pytest.raises(UnknownConceptError, match="nearest: Shirt"):
        terms.search(clothing, finder, ["invoice"])
    with pytest.raises(UnknownConceptError, match="nearest: Jacket"):
        terms.search(clothing, finder, ["jackit"])
    with pytest.raises(UnknownConceptError, match="bomber jacket"):
        terms.search(clothing, finder, ["Cotton"], without="bomber jacket")


def test_the_look_up_takes_the_evidence_of_a_corpus(clothing, finder):
    found = clothing.lookup("cashmere", related=terms.related_concepts(clothing, finder))
    assert found[0].label == "Wool" != clothing.lookup("cashmere")[0].label
    assert sum(it.score for it in found) <= 1.001


def test_another_spelling_becomes_a_label_though_the_corpus_lacks_it(clothing, finder):
    first = terms.propose(clothing, finder, ["sweatter"]).proposals[0]
    assert (first.action, first.concept_label, first.evidence.snippet) == ("label", "Sweat", "")


def test_pairs_come_from_names_and_edges(tmp_path):
    turtle = ':BarnOwl rdfs:subClassOf :c1 . :c1 rdfs:label "Owl"; skos:altLabel "hooter" .'
    (tmp_path / "a.ttl").write_text(PREFIXES + turtle)
    assert terms.ontology_pairs(wosr_kg.open(tmp_path / "a.ttl")) == {
        "synonym": {"owl": {"hooter"}, "hooter": {"owl"}},
        "hypernym": {"barn owl": {"owl", "hooter"}},
        "hyponym": {"owl": {"barn owl"}, "hooter": {"barn owl"}},
    }


def test_literals_are_indexed_with_the_name_of_what_they_define(tmp_path):
    (tmp_path / "a.ttl").write_text(
        PREFIXES + ':Owl skos:definition "A night bird."@en-GB, "Ein bird."@de; :legs 2 .'
    )
    (tmp_path / "b.obo").write_text(
        'format-version: 1.2\n\n[Term]\nid: X:1\nname: lark\ndef: "A song bird." []\n'
    )
    terms.index_corpus([], tmp_path / "corpus", graph=wosr_kg.open(tmp_path / "a.ttl", tmp_path / "b.obo"))
    assert sorted(terms.open_corpus(tmp_path / "corpus").source.search(("bird",), 5)) == [
        ("lark: A song bird.", "http://purl.obolibrary.org/obo/X_1"),
        ("owl: A night bird.", "http://example.org/Owl"),
    ]
