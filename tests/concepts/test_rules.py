"""The rules for real graphs, each with its right value."""

import math

import owlready2
import pytest
import rdflib

import wosr_kg
from tests.support import EX, HEADER, LIFE, PETS, codes, lub_both, search_both, short, turtle, written
from wosr_kg import SourceError, UnknownConceptError, UsageError
from wosr_kg.vocabulary import TOP


@pytest.fixture
def graph(tmp_path):
    return lambda text, **options: wosr_kg.open(turtle(tmp_path, text), **options)


def weight(graph, name):
    return lub_both(graph, name, name).weight


def test_a_concept_takes_the_smallest_share_of_its_parents(graph):
    life = graph(LIFE + PETS + ":Odd rdfs:subClassOf :Animal, :Oak .")
    assert weight(life, "Odd") == pytest.approx(1 / 6)
    assert lub_both(life, "Odd", "Fern").label == "Plant"


def test_ties_between_bounds_go_to_depth_and_then_to_the_smallest_iri(graph):
    diamond = ":x rdfs:subClassOf :A, :B . :y rdfs:subClassOf :A, :B . :r dcterms:subject :x ."
    assert lub_both(graph(diamond), "x", "y").label == "A"
    assert lub_both(graph(diamond + ":B rdfs:subClassOf :Z ."), "x", "y").label == "B"


def test_identity_and_only_children(graph):
    chain = graph(
        LIFE
        + PETS
        + ":Animal rdfs:subClassOf :All . :Plant rdfs:subClassOf :All . :Kit rdfs:subClassOf :Cat ."
    )
    assert lub_both(chain, "Thing", "owl:Thing").similarity == 1
    assert lub_both(chain, "All", "All").similarity == 1
    assert lub_both(chain, "All", "rdfs:Resource").similarity == 0
    assert lub_both(chain, "Kit", "Cat").similarity == 1


def test_a_class_above_the_top_is_the_top(graph):
    life = graph(LIFE + PETS + "owl:Thing rdfs:subClassOf :Everything .")
    assert weight(life, "Everything") == 1
    assert weight(life, "Cat") == 0.25


def test_nested_intersections_give_parents_and_unions_do_not(graph):
    life = graph(
        LIFE.replace(":Dog rdfs:subClassOf :Animal .", "")
        + PETS
        + ":Dog rdfs:subClassOf [ owl:intersectionOf ([ owl:unionOf (:Oak :Fern) ]"
        + "[ owl:intersectionOf (:Animal) ]) ] ."
    )
    assert lub_both(life, "Dog", "Cat").similarity == 0.5
    assert lub_both(life, "Dog", "Oak").lub == TOP


def test_skos_concepts_win_unless_the_hierarchy_is_named(graph):
    mixed = LIFE + PETS + ":Zoo a skos:Concept . :r dcterms:subject :Zoo ."
    assert codes(search_both(graph(mixed), "Zoo")) == {"skos-preferred": 6, "unknown-annotation": 4}
    assert weight(graph(mixed, hierarchy="rdfs:subClassOf"), "Cat") == 0.25


def test_other_hierarchy_properties(graph):
    text = LIFE.replace("rdfs:subClassOf", "wdt:P279") + PETS + ":Animal :hasKind :Bird ."
    assert weight(graph(text, hierarchy="wdt:P279"), "Cat") == 0.25
    assert weight(graph(text, hierarchy=["wdt:P279", "^:hasKind"]), "Cat") == pytest.approx(1 / 6)
    with pytest.raises(UsageError, match="prefix 'wdx'"):
        graph(text, hierarchy="wdx:P279").lub("Cat", "Dog")


def test_part_of_counts_only_on_request(graph):
    text = (
        LIFE + PETS + ":Tail rdfs:subClassOf [ owl:onProperty obo:BFO_0000050 ; owl:someValuesFrom :Cat ] ."
    )
    assert lub_both(graph(text), "Tail", "Cat").lub == TOP
    assert lub_both(graph(text, part_of="BFO:0000050"), "Tail", "Dog").label == "Animal"


def test_a_root_fixes_the_scope(graph):
    life = graph(LIFE + PETS, root="animal")
    assert weight(life, "Cat") == 0.5
    assert codes(search_both(life, "Dog")) == {"unknown-annotation": 1}
    with pytest.raises(UnknownConceptError):
        life.search("Oak")


def test_a_scheme_fixes_the_scope(graph):
    text = LIFE.replace("rdfs:subClassOf", "skos:broader") + PETS
    text += ":zoo skos:hasTopConcept :Animal . :Plant skos:inScheme :garden ."
    assert weight(graph(text, scheme=":zoo"), "Cat") == 0.5
    with pytest.raises(SourceError, match=r"--scheme :farm matches nothing.*nearest: :garden, :zoo"):
        graph(text, scheme=":farm").lub("Cat", "Dog")


def test_deprecated_concepts(graph):
    life = graph(
        LIFE
        + """:Old owl:deprecated true ; rdfs:subClassOf :Animal ; dcterms:isReplacedBy :Older .
        :Older owl:deprecated true ; obo:IAO_0100001 :Cat .
        :Split a owl:Class ; owl:deprecated true ; obo:IAO_0100001 :Cat, :Dog .
        :Gone a owl:DeprecatedClass ; rdfs:subClassOf :Cat . :Orphan rdfs:subClassOf :Gone .
        :Loop a owl:Class ; owl:deprecated true ; obo:IAO_0100001 :Loop .
        :Dog owl:deprecated false .
        :a dcterms:subject :Old . :b dcterms:subject :Split, :Dog, :Mars, "cats" .
        [] dcterms:subject :Dog ."""
    )
    results = search_both(life, "Old")
    assert short(results) == [("a", 1), ("b", 0.5)]
    assert codes(results) == {
        "deprecated-concept": 1,
        "deprecated-annotation": 1,
        "obsolete-annotation": 1,
        "unknown-annotation": 2,
        "blank-resource": 1,
    }
    assert lub_both(life, "Orphan", "Cat").label == "House cat"
    for name in ("Split", "Gone", "Loop"):
        for opened in (life, life.index()):
            with pytest.raises(UnknownConceptError, match=f"'{name}' is deprecated"):
                opened.search(name)


def test_authored_weights_are_the_default_and_are_checked(graph):
    life = graph(LIFE + PETS + ":Animal wosr:authoredWeight 0.8 . :Cat wosr:authoredWeight 0.1 .")
    assert [weight(life, name) for name in ("Animal", "Cat", "Dog", "Oak")] == [0.8, 0.1, 0.4, 0.25]
    assert lub_both(life, "Cat", "Dog").similarity == pytest.approx(2 * math.log(0.8) / math.log(0.04))
    assert life.search("Cat").weights == "authored"
    for value in ("0", "-1", "1.5", '"heavy"', "0.1, 0.2", '"NaN"'):
        text = LIFE + PETS + f":Cat wosr:authoredWeight {value} ."
        with pytest.raises(SourceError, match=f"authored weight of {EX}Cat"):
            graph(text).search("Dog")
        assert weight(graph(text, weights="uniform"), "Cat") == 0.25


def test_only_the_most_specific_types_count(graph):
    life = graph(
        LIFE + ":tom a :Cat, :Animal, owl:Thing, owl:NamedIndividual . :den dcterms:subject :Cat, :Animal .",
        via=["rdf:type", "dcterms:subject"],
    )
    assert short(search_both(life, "Cat", "Animal")) == [("den", 1), ("tom", 0.5)]


@pytest.mark.parametrize(
    "via", [":has/:is", "^:of/:is", "(:has|:lacks)/<http://example.org/is>", "(:has+/:is)"]
)
def test_annotation_paths(graph, via):
    assert short(search_both(graph(LIFE + ":box :has :x . :x :is :Cat ; :of :box .", via=via), "Dog")) == [
        ("box", 0.5)
    ]


@pytest.mark.parametrize("via", [":a } DROP ALL #", "!:a", ":a/", "nope:a", "(" * 50 + ":a" + ")" * 50])
def test_a_path_is_only_a_path(graph, via):
    with pytest.raises(UsageError):
        graph(LIFE + PETS, via=via).search("Cat")


def test_no_annotations_names_the_properties_tried_and_suggests_others(graph):
    life = graph(LIFE + ":tom :kind :Cat .")
    for ask in (lambda: life.search("Cat"), life.index):
        with pytest.raises(
            SourceError, match=r"looked for wosr:annotatedWith, dcterms:subject.*--via: :kind"
        ):
            ask()
    with pytest.raises(SourceError, match="no concepts"):
        graph(PETS).search("Cat")


def test_named_graphs_are_a_union_unless_narrowed(tmp_path):
    sources = (
        turtle(tmp_path, LIFE),
        turtle(tmp_path, ":a { :x foaf:topic :Cat } :b { :y schema:about :Dog }", "d.trig"),
    )
    assert short(search_both(wosr_kg.open(*sources), "Cat")) == [("x", 1), ("y", 0.5)]
    assert short(search_both(wosr_kg.open(*sources, graph=":b"), "Cat")) == [("y", 0.5)]
    with pytest.raises(SourceError, match=f"no graph {EX}c"):
        wosr_kg.open(*sources, graph=":c").search("Cat")


def test_objects_and_files_are_read_as_they_are_now(tmp_path):
    triples = rdflib.Graph().parse(data=HEADER + LIFE + PETS)
    graph = wosr_kg.open(triples)
    assert graph.lub(rdflib.URIRef(EX + "Cat"), "Dog").similarity == 0.5
    triples.set((rdflib.URIRef(EX + "Dog"), rdflib.RDFS.subClassOf, rdflib.URIRef(EX + "Plant")))
    assert graph.lub("Cat", "Dog").similarity == 0

    with (ontology := owlready2.World().get_ontology(EX + "o#")):
        animal, _ = type("Animal", (owlready2.Thing,), {}), type("Plant", (owlready2.Thing,), {})
        cat = type("Cat", (animal,), {})
        graph = wosr_kg.open(ontology)
        assert graph.lub(cat, cat).weight == 0.5
        type("Dog", (animal,), {})
        assert graph.lub(cat, cat).weight == 0.25

    table = written(tmp_path, "resource,concept\na,Cat\n", "t.csv")
    graph = wosr_kg.open(turtle(tmp_path, LIFE), table)
    assert short(search_both(graph, "Cat")) == [("a", 1)]
    table.write_text("resource,concept\nbb,Dog\n")
    assert short(search_both(graph, "Cat")) == [("bb", 0.5)]


def test_five_thousand_deep(graph):
    """Each level halves the weight, which underflows long before the bottom."""
    levels = "".join(
        f":c{n} rdfs:subClassOf :c{n - 1} . :s{n} rdfs:subClassOf :c{n - 1} ." for n in range(1, 5001)
    )
    deep = graph(levels + "".join(f":r{n} dcterms:subject :s{n} ." for n in range(100, 5001, 100)))
    assert short(search_both(deep, "c5000", top=2)) == [
        ("r5000", round(4999 / 5000, 4)),
        ("r4900", round(2 * 4899 / 9900, 4)),
    ]
    assert lub_both(deep, "c5000", "s2500").information_content == pytest.approx(2499 * math.log(2))


def test_a_hundred_thousand_siblings(graph):
    siblings = "".join(f":c{n} rdfs:subClassOf :Wide ." for n in range(100_000))
    wide = graph(siblings + ":Other a owl:Class . :a dcterms:subject :c7 . :b dcterms:subject :c99999 .")
    assert short(search_both(wide, ":c7")) == [("a", 1), ("b", round(math.log(2) / math.log(200_000), 4))]


def test_thirty_stacked_diamonds(graph):
    diamond = (
        ":l{n} rdfs:subClassOf :j{m} . :r{n} rdfs:subClassOf :j{m} . :j{n} rdfs:subClassOf :l{n}, :r{n} ."
    )
    stack = graph("".join(diamond.format(n=n, m=n - 1) for n in range(1, 31)) + ":x dcterms:subject :l30 .")
    assert short(search_both(stack, "r30")) == [("x", round(29 / 30, 4))]
    assert lub_both(stack, "j30", "j15").weight == 2**-15


def test_an_imported_file_is_a_source_like_any_other(tmp_path):
    imported = turtle(tmp_path, LIFE, "life.ttl")
    catalog = '<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">'
    catalog += '<uri name="urn:life" uri="life.ttl"/></catalog>'
    written(tmp_path, catalog, "catalog-v001.xml")
    graph = wosr_kg.open(
        turtle(tmp_path, PETS + "<urn:pets> a owl:Ontology ; owl:imports <urn:life>, <urn:gone> .")
    )
    assert codes(search_both(graph, "Cat")) == {"unresolved-import": 1}
    turtle(tmp_path, LIFE + ":Cow rdfs:subClassOf :Animal .", "life.ttl")
    assert weight(graph, "Cat") == pytest.approx(1 / 6)
    with pytest.raises(UsageError, match="also a source"):
        graph.weigh(imported)
