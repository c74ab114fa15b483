"""Vocabularies in the shapes that are published, and the settings that name their properties."""

import pytest

import wosr_kg
from tests.oracle import Oracle, World, by_the_rules
from tests.support import EX, LIFE, PETS, codes, lub_both, search_both, short, turtle, written
from wosr_kg import SourceError, UnknownConceptError, UsageError
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.vocabulary import OBO

ISO = "<http://purl.org/iso25964/skos-thes#{}>"
EDGES = {"Cat": "Animal", "Dog": "Animal", "Oak": "Plant", "Fern": "Plant"}
PARTS = """
:Tail rdfs:subClassOf :Part, [ owl:onProperty :p ; owl:someValuesFrom :Cat ] .
:Cub rdfs:subClassOf :Animal, [ owl:onProperty :p ; owl:someValuesFrom :Cat ] .
:p a owl:ObjectProperty ; rdfs:label "belongs to" ; oboInOwl:id "piece_of" .
"""


@pytest.fixture
def graph(tmp_path):
    return lambda text, **options: wosr_kg.open(turtle(tmp_path, text + PETS), **options)


def assert_is_life(graph):
    lub = graph.lub("cat", "dog")
    assert (lub.label, lub.weight, lub.similarity) == ("Animal", 0.5, 0.5)


@pytest.mark.parametrize(
    "name",
    [
        "broader-transitive.ttl",
        "classes-typed-skos.ttl",
        "concept-subclass.ttl",
        "defined-datatype.ttl",
        "hyphen-prefix.obo",
    ],
)
def test_published_shapes(data, name):
    assert_is_life(opened := wosr_kg.open(data / "shapes" / name))
    assert not wosr_kg.check(opened).problems
    if name.endswith(".obo"):
        assert opened.lub("LIFE-X:0003", "LIFE-X:0004").label == "Animal"


@pytest.mark.parametrize(
    ("edge", "schema"),
    [
        ("{1} skos:narrowerTransitive {0}", ""),
        ("{0} " + ISO.format("broaderGeneric") + " {1}", ""),
        ("{1} " + ISO.format("narrowerInstantial") + " {0}", ""),
        (
            "{0} :under {1}",
            f":under rdfs:subPropertyOf :in . :in rdfs:subPropertyOf {ISO.format('broaderPartitive')} .",
        ),
        ("{1} :over {0}", ":over rdfs:subPropertyOf skos:narrower ."),
        ("{1} :over {0}", ":over owl:inverseOf skos:broader ."),
        (
            "{0} skos:broader {1}",
            "skos:broadMatch rdfs:subPropertyOf skos:broader . :Cat skos:broadMatch :Pet .",
        ),
    ],
)
def test_links_of_a_thesaurus(graph, edge, schema):
    assert_is_life(graph(schema + "".join(edge.format(f":{a}", f":{b}") + " ." for a, b in EDGES.items())))


def test_a_thesaurus_is_read_alike_from_every_store(place, tmp_path):
    text = ":under rdfs:subPropertyOf skos:broader . :Term rdfs:subClassOf :Entry . :Plant a :Term ."
    text += (
        ":Entry rdfs:subClassOf skos:Concept . :Cat :under :Animal . :Dog a :Term ; rdfs:subClassOf :Animal ."
    )
    wosr_kg.load(place.location, turtle(tmp_path, text))
    (graph := wosr_kg.open(place.location)).weigh(write=True)
    assert_is_life(graph)
    place.update(f"INSERT DATA {{ GRAPH <{EX}g> {{ <{EX}Stone> a <{EX}Entry> }} }}")
    assert graph.lub("Cat", "Dog").weight == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    "datatype",
    [":age owl:equivalentClass [ a rdfs:Datatype ] .", ":age a rdfs:Class ; rdfs:subClassOf xsd:integer ."],
)
def test_a_datatype_is_no_concept(graph, datatype):
    assert_is_life(graph(LIFE + datatype + ":adult rdfs:subClassOf :age ."))


def test_a_root_sets_the_scope_by_is_a_alone(graph):
    animals = graph(LIFE + PARTS, root="Animal", part_of=":p")
    assert lub_both(animals, "Cub", "Cat").label == "House cat"
    with pytest.raises(UnknownConceptError):
        animals.lub("Tail", "Cat")


def test_part_of_may_be_a_plain_triple(graph):
    life = graph(LIFE + ":Tail a owl:Class ; wdt:P361 :Cat . :tom wdt:P361 :park .", part_of="wdt:P361")
    assert lub_both(life, "Tail", "Dog").weight == 0.5


@pytest.mark.parametrize("name", ["belongs to", "Belongs_To", "piece_of", "p"])
def test_a_property_by_its_label_or_obo_name(graph, name, tmp_path):
    life = graph(LIFE + PARTS, part_of=name, via="subject", hierarchy="is_a")
    assert lub_both(life, "Tail", "Dog").label == "Animal"
    life.index().save(tmp_path / "life.wosr")
    assert wosr_kg.open(tmp_path / "life.wosr", part_of=name, via="subject").search("Cat") == life.search(
        "Cat"
    )


def test_a_scheme_by_its_label(graph):
    text = LIFE.replace("rdfs:subClassOf", "skos:broader")
    text += ':zoo a skos:ConceptScheme ; dcterms:title "The zoo" ; skos:hasTopConcept :Animal .'
    assert graph(text, scheme="the zoo").lub("Cat", "Cat").weight == 0.5


@pytest.mark.parametrize(
    ("options", "nearest"),
    [
        ({"part_of": ":pp"}, ":p "),
        ({"part_of": "belong to"}, ":p "),
        ({"hierarchy": ["rdfs:subClassOf", "rdfs:subclassOf"]}, "rdfs:subClassOf"),
        ({"via": ["dcterms:subject", "dcterms:subjet"]}, "dcterms:subject"),
        ({"via": "subjet"}, "dcterms:subject"),
    ],
)
def test_a_setting_that_matches_nothing_is_refused_with_the_nearest(graph, options, nearest):
    for ask in (lambda life: life.search("Cat"), lambda life: life.index(), wosr_kg.check):
        with pytest.raises(
            (SourceError, UsageError), match=f"matches nothing in the sources; nearest: {nearest}"
        ):
            ask(graph(LIFE + PARTS, **options))


def test_check_names_the_properties_that_link_a_flat_hierarchy(graph):
    concepts = "".join(f":{name} a skos:Concept ." for name in {*EDGES, *EDGES.values()})
    links = "".join(f":{a} :includedIn :{b} ; skos:related :Cat ." for a, b in EDGES.items())
    (problem,) = wosr_kg.check(graph(concepts + links)).problems
    assert (problem.code, problem.examples) == ("flat-hierarchy", ("--hierarchy :includedIn",))
    assert wosr_kg.check(graph(concepts + links, hierarchy=":includedIn")).ok
    (problem,) = wosr_kg.check(
        graph(concepts + "".join(f":{b} :has :{a} ." for a, b in EDGES.items()))
    ).problems
    assert problem.examples == ("--hierarchy ^:has",)
    report = wosr_kg.check(graph(concepts))
    assert (report.ok, [warning.code for warning in report.warnings]) == (True, ["flat-vocabulary"])


@pytest.mark.parametrize(
    ("link", "options", "schema"),
    [
        ("wdt:P31", {}, ":Pet wdt:P279 :Being ."),
        (":kind", {}, ":kind rdfs:subPropertyOf rdf:type . :Pet rdfs:subClassOf :Being ."),
        (":instanceOf", {"hierarchy": ["rdfs:subClassOf", ":under"]}, ":Pet :under :Being ."),
    ],
)
def test_type_follows_the_sources_own_property(graph, link, options, schema):
    life = graph(f"{LIFE} {schema} :rex {link} :Pet .", **options)
    assert [name for name, _ in short(search_both(life, "Cat", type=":Being"))] == ["rex"]


@pytest.mark.parametrize("apart", [False, True])
def test_statements_of_absence_are_no_annotations_and_cancel_none(place, tmp_path, apart):
    header, seen = "resource,concept,frequency\n", "mixed,Dog,1\nboth,Cat,\n"
    denied = "never,Cat,0\nmixed,Cat,0\nboth,Cat,0\n"
    tables = enumerate([denied, seen] if apart else [denied + seen])
    files = turtle(tmp_path, LIFE), *(written(tmp_path, header + rows, f"{n}.csv") for n, rows in tables)
    wosr_kg.load(place.location, *files)
    for life in (wosr_kg.open(*files), wosr_kg.open(place.location)):
        results = search_both(life, "Cat")
        assert (short(results), codes(results)) == ([("both", 1), ("mixed", 0.5)], {"absent-annotation": 3})
        assert short(search_both(life, "Dog", require="Cat")) == [("both", 0.5)]
        assert short(search_both(life, "Dog", without="Cat")) == [("mixed", 1)]
        assert short(life.search("Dog", where=f"?resource wosr:annotatedWith <{EX}Cat>")) == [("both", 0.5)]
        assert len(life.search("Dog", where=f"?resource wosr:notAnnotatedWith <{EX}Cat>")) == 2


def test_absence_may_be_stated_beside_an_annotation_as_the_release_loaded_it(graph):
    results = search_both(graph(LIFE + ":never wosr:frequency 0 . :tom :never :Cat ."), "Cat")
    assert (short(results)[0], codes(results)) == (("park", 0.5), {"absent-annotation": 1})


@pytest.mark.parametrize("seed", range(24))
def test_random_vocabularies_are_weighed_as_the_oracle_weighs_them(seed, tmp_path):
    world = World(seed, concepts=14)
    rng, up, down, term = world.random, EX + "up", EX + "down", EX + "Term"
    upwards = [
        "rdfs:subClassOf",
        EX + "partOf",
        *["skos:broaderTransitive", "iso:broaderGeneric", up] * (seed % 2),
    ]
    kinds = ["owl:Class", *["skos:Concept", term] * (seed % 4 > 0)]
    triples = {
        (up, "rdfs:subPropertyOf", "skos:broader"),
        (down, "rdfs:subPropertyOf", "iso:narrowerPartitive"),
    }
    triples |= {(term, "rdfs:subClassOf", "skos:Concept"), (EX + "age", "rdf:type", "rdfs:Datatype")}
    triples |= {(EX + "teen", "rdfs:subClassOf", EX + "age"), (EX + "x", EX + "partOf", EX + "y")}
    triples |= {(iri, "rdf:type", rng.choice(kinds)) for iri in world.classes}
    for child, parent in sorted(world.edges):
        triples.add(
            (parent, down, child) if seed % 2 and rng.random() < 0.2 else (child, rng.choice(upwards), parent)
        )

    root = rng.choice([None, min(by_the_rules(triples)[0])])
    concepts, edges = by_the_rules(triples, root, EX + "partOf")
    oracle = Oracle(concepts, edges, {})
    leaves = sorted(set(oracle.above) - set().union(*oracle.parents.values()))
    authored = {leaf: rng.choice([0.01, 0.3, 0.9]) for leaf in leaves if rng.random() < 0.3}
    oracle = Oracle(concepts, edges, {}, "authored", authored)

    text = f"@prefix iso: {ISO.format('')} ." + "".join(
        f"<{c}> wosr:weight {w} ." for c, w in authored.items()
    )
    text += "".join(
        " ".join(f"<{t}>" if t.startswith(EX) else t for t in triple) + " ." for triple in triples
    )
    text += "".join(f":r dcterms:subject <{iri}> ." for iri in concepts)
    index = wosr_kg.open(turtle(tmp_path, text), root=root, part_of=":partOf").index()
    weights = {iri: index.lub(iri, iri).weight for iri in index.concepts}
    assert weights == pytest.approx({iri: oracle.weight(iri) for iri in oracle.above})


def test_an_obo_prefix_may_hold_a_hyphen_or_a_dot_but_another_scheme_stays():
    expand = Prefixes({}).expand
    assert [expand("LIFE-X:0003"), expand("ncbi.gene:7")] == [OBO + "LIFE-X_0003", OBO + "ncbi.gene_7"]
    assert expand("my-graph:v1") == "my-graph:v1"


def test_a_concept_outside_the_root_is_refused_with_that_cause(graph):
    animals = graph(LIFE, root="Animal", language="en")
    for opened in (animals, animals.index()):
        with pytest.raises(
            UnknownConceptError, match=r"unknown concept 'Oak'.*within --root and --language count$"
        ):
            opened.search("Oak")
