"""How concepts, resources and table cells are named."""

import pytest

import wosr_kg
from tests.support import EX, LIFE, PETS, codes, lub_both, search_both, short, turtle, written
from wosr_kg import AmbiguousConceptError, LimitError, SourceError, UnknownConceptError, UsageError

NAMES = """
:Cat skos:altLabel "Moggy", "Dog", "Pet", "猫", "Γάτα" .
:Dog skos:altLabel "Pet", "Straße" ; rdfs:label "Hound" .
:Oak rdfs:label "Fern", "Chêne"@fr . obo:LIFE_01 rdfs:subClassOf :Fern ; rdfs:label "+++" .
<http://example.org/a%20b> rdfs:subClassOf :Fern ; rdfs:label 'say "}" # <x>' . :cat rdfs:subClassOf :Fern .
"""


@pytest.fixture(params=["live", "indexed"])
def opened(request, tmp_path):
    graph = wosr_kg.open(turtle(tmp_path, LIFE + PETS + NAMES), prefix={"my": EX})
    return graph if request.param == "live" else graph.index()


@pytest.mark.parametrize(
    ("name", "concept"),
    [
        (EX + "Cat", "Cat"),
        (EX + "cat", "cat"),
        (f"<{EX}Dog>", "Dog"),
        (EX.upper() + "DOG", "Dog"),
        ("my:Dog", "Dog"),
        (":Dog", "Dog"),
        ("life:01", "LIFE_01"),
        ("  house\u00a0 CAT ", "Cat"),
        ("katze", "Cat"),
        ("Fern", "Oak"),  # a label comes before a local name
        ("dog", "Dog"),  # and that before a synonym
        ("MOGGY", "Cat"),
        ("猫", "Cat"),
        ("ΓΆΤΑ", "Cat"),
        ("STRASSE", "Dog"),
        ("Che\u0302ne", "Oak"),
        ("+++", "LIFE_01"),
        ("a b", "a%20b"),
        ('say "}" # <x>', "a%20b"),
    ],
)
def test_names(opened, name, concept):
    assert opened.lub(name, name).lub.endswith("/" + concept)


def test_an_unknown_name_is_refused_with_the_nearest_labels(opened):
    with pytest.raises(UnknownConceptError, match="'house kat'; nearest: House cat") as refusal:
        opened.search(["Dog", "house kat"])
    assert refusal.value.name == "house kat"
    with pytest.raises(UnknownConceptError, match="that is several"):
        opened.search("Dog; Moggy")


@pytest.mark.parametrize(
    "name",
    [
        "",
        " ",
        "x> } DROP ALL #",
        "http://x/> ?p ?o",
        '"',
        "\\u003E",
        "a\0b",
        "\udcff",
        "x:\udcff",
        "<relative>",
        "http://x/%zz#a#[b]",
        "http://x:y/",
        "http://x/\\u003e",
    ],
)
def test_hostile_names_are_only_unknown(opened, name):
    with pytest.raises(UnknownConceptError):
        opened.search(name)


@pytest.mark.parametrize("name", ["pet", "CAT"])
def test_several_matches_in_a_tier_are_listed(opened, name):
    with pytest.raises(AmbiguousConceptError, match=f"{EX}Cat, {EX}"):
        opened.search(name)


def test_bad_options(opened):
    for options in (
        {"top": 0},
        {"top": "many"},
        {"threshold": -1},
        {"threshold": float("nan")},
        {"colour": 1},
    ):
        with pytest.raises(UsageError):
            opened.search("Dog", **options)
    with pytest.raises(UsageError, match="choose from lin, resnik, jiang-conrath"):
        opened.search("Dog", measure="wu")
    with pytest.raises(UsageError, match="at least one concept"):
        opened.search([])
    with pytest.raises(LimitError, match="1,000"):
        opened.search(["Dog"] * 1001)


def test_languages(tmp_path):
    path = turtle(tmp_path, LIFE + PETS + ':Dog rdfs:label "Katze"@nl . :tom rdfs:label "Kater"@de-AT .')
    with pytest.raises(AmbiguousConceptError):
        wosr_kg.open(path).search("Katze")
    results = search_both(wosr_kg.open(path, language="de"), "Katze")
    assert (results[0].label, results.label(results.request[0])) == ("Kater", "Katze")


def test_tables_name_concepts_in_every_way_and_keep_their_resources(tmp_path):
    rows = "SKU-1;Moggy | :Oak;First\nSKU 2/ü;Hound;\nmy:three;Pet|Mars;\nmy:three;Chêne;\nTotal;;\n"
    table = written(tmp_path, "Stock\n\nSKU;Concept;label\n" + rows, "stock.csv")
    graph = wosr_kg.open(
        turtle(tmp_path, LIFE + NAMES), table, column={"resource": "SKU"}, prefix=[f"my={EX}"]
    )
    results = search_both(graph, "Moggy", ":Oak")
    assert short(results) == [("SKU-1", 1), ("three", 0.5), ("SKU 2/ü", 0.25)]
    assert [hit.label for hit in results] == ["First", None, None]
    assert results[2].iri == "urn:wosr:resource:SKU%202%2F%C3%BC"
    assert codes(results) == {"unknown-annotation": 1, "ambiguous-annotation": 1, "empty-annotation": 1}
    assert short(graph.search(like="first")) == short(graph.search(like="SKU-1")) == short(results[1:])


@pytest.mark.parametrize(
    ("row", "fault"), [(",Cat,", "the resource is missing"), ("a,Cat,40", "the frequency '40'")]
)
def test_a_bad_row_is_refused_by_line(tmp_path, row, fault):
    with pytest.raises(SourceError, match=f"t.csv, line 3: {fault}"):
        wosr_kg.open(written(tmp_path, f"resource,concept,frequency\na,Dog,1/2\n{row}\n", "t.csv"))


def test_the_type_filter_follows_subclasses(tmp_path):
    types = ":tom a :Person . :rex a :Robot . :Robot rdfs:subClassOf :Agent ."
    types += ':Person rdfs:subClassOf :Agent ; rdfs:label "Human" .'
    graph = wosr_kg.open(turtle(tmp_path, LIFE + PETS + types), root=["Animal", "Plant"])
    assert short(graph.search("Dog", type="human", top=1)) == [("tom", 0.5)]
    assert short(graph.search("Dog", type=":Agent")) == [("rex", 1), ("tom", 0.5)]
    with pytest.raises(UnknownConceptError, match="unknown resource type 'Ship'"):
        graph.search("Dog", type="Ship")


@pytest.mark.parametrize(("language", "shown"), [("en-US", "Color"), ("en-AU", "Hue"), ("en_gb", "Colour")])
def test_a_language_falls_back_to_its_shorter_tag(tmp_path, language, shown):
    labels = ':c a owl:Class ; rdfs:label "Hue"@en, "Colour"@en-GB, "Color"@en-US, "Farbe"@de .'
    graph = wosr_kg.open(turtle(tmp_path, labels), language=language)
    assert graph.lub("hue", "hue").label == shown
    with pytest.raises(UnknownConceptError):
        graph.lub("Farbe", "Farbe")


TAXONOMY = """
:c1 a skos:Concept ; skos:prefLabel "Toys" ; skos:notation "1", "Toys" .
:c2 a skos:Concept ; skos:prefLabel "Pets" ; skos:notation "2", "Pets" .
:c3 skos:broader :c1 ; skos:prefLabel "Balls" ; skos:notation "59.1"^^:code, "Toys > Balls" .
:c4 skos:broader :c2 ; skos:prefLabel "Toys" ; skos:notation "4", "Pets > Toys" .
:c5 skos:broader :c4 ; skos:prefLabel "Balls" ; skos:notation "5", "Pets > Toys > Balls" .
:r dcterms:subject :c5 .
"""


@pytest.mark.parametrize(
    ("name", "concept"),
    [
        ("59.1", "c3"),
        ("toys>balls", "c3"),
        ("Pets >  Toys> Balls", "c5"),
        ("4 - Pets > Toys", "c4"),
        ("Toys", "c1"),
    ],
)
def test_notations_and_paths(tmp_path, name, concept):
    assert lub_both(wosr_kg.open(turtle(tmp_path, TAXONOMY)), name, name).lub == EX + concept


def test_a_label_under_two_parents_is_refused_with_the_paths(tmp_path):
    graph = wosr_kg.open(turtle(tmp_path, TAXONOMY))
    for opened in (graph, graph.index()):
        with pytest.raises(AmbiguousConceptError, match=r"c3 \(59.1, Toys > Balls\), .*Pets > Toys > Balls"):
            opened.search("Balls")
        for name in ("59.2", "5 - Pets > Toys", "Pets > Balls"):
            with pytest.raises(UnknownConceptError):
                opened.search(name)
