"""Vocabularies in the forms that people keep them in: each says the same as shapes/ and awkward/."""

import io
import json
import zipfile

import pytest

import wosr_kg
from tests.support import EX, codes, lub_both, search_both, short
from wosr_kg.errors import AmbiguousConceptError, SourceError, StoreError
from wosr_kg.vocabulary import OBO, SKOS

PATHS = "Animal > Cat\nAnimal > Dog\nPlant > Oak\nPlant > Fern\n"
NUMBERED = "".join(f"{number} - {path}\n" for number, path in enumerate(PATHS.splitlines(), 3))
PARENTS = "Cat,Animal\nDog,Animal\nOak,Plant\nFern,Plant\n"
EDGES = [line.split(",") for line in PARENTS.split()]
JSKOS = [
    {"uri": EX + child, "prefLabel": {"en": child, "-": ""}, "broader": [{"uri": EX + parent}, None]}
    for child, parent in EDGES
]
SCHEME = {
    "@context": "https://gbv.github.io/jskos/context.json",
    "uri": EX,
    "topConcepts": [
        {"uri": EX + top, "narrower": [{"uri": EX + a, "notation": [a[0]]} for a, b in EDGES if b == top]}
        for top in ("Animal", "Plant")
    ],
}


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def assert_is_life(graph):
    lub = graph.lub("cat", "dog")
    assert (lub.label, lub.weight, lub.similarity) == ("Animal", 0.5, pytest.approx(0.5))
    assert graph.lub("cat", "oak").similarity == 0


@pytest.mark.parametrize(
    "name",
    [
        "cardinality.owx",
        "functional.ofn",
        "hyphen-prefix.obo",
        "obographs.json",
        "parent-child.csv",
        "paths.txt",
    ],
)
def test_each_shape_is_read_plain_zipped_and_loaded(data, write, tmp_path, name):
    path = data / "shapes" / name
    assert_is_life(wosr_kg.open(path, write("nothing.ttl", "")))
    packed = zipped(**{f"life/{name}": path.read_bytes(), "README.txt": "a", "__MACOSX/._life": "b"})
    wosr_kg.load(tmp_path / "store", write("life.zip", packed))
    assert_is_life(wosr_kg.open(tmp_path / "store"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", PATHS),
        ("a.txt", "Life, as we know it\n\n" + NUMBERED.replace(" > ", ">") + "1 - animal".title()),
        (
            "a.txt",
            "".join(f"gid://shop/{path[-1]}{n}   : {path}\n" for n, path in enumerate(PATHS.splitlines())),
        ),
        ("a.txt", (PATHS + "ANIMAL > cat\n").encode("utf-16")),
        ("a.csv", "Category\n" + "".join(f'"{path}"\n' for path in PATHS.splitlines())),
        ("a.csv", "nr;Kategorie\n" + NUMBERED.replace(" - ", ";")),
        ("a.tsv", NUMBERED.replace(" - ", "\t")),
        (
            "a.csv",
            "owner,ID,Path\n" + "".join(f"me,{line}\n" for line in NUMBERED.replace(" - ", ",").splitlines()),
        ),
        ("a.csv", "concept,parent\n" + PARENTS),
        ("a.csv", "Child;Parent\nAnimal;NULL\nPlant;Plant\n" + PARENTS.replace(",", ";").replace(";P", ";p")),
        ("a.csv", "id,name,parent_id\n1,Animal,0\n2,Plant,\n3,Cat,1.0\n4,Dog,animal\n5,Oak,2\n6,Fern,2\n"),
        ("a.json", json.dumps(JSKOS)),
        ("a.ndjson", "\n".join(map(json.dumps, JSKOS))),
        ("a.json", json.dumps(SCHEME)),
    ],
)
def test_a_taxonomy_as_people_keep_it(write, name, content):
    assert_is_life(wosr_kg.open(write(name, content)))


def test_a_taxonomy_may_be_a_workbook_or_have_other_titles(write, xlsx):
    cells = {
        f"{column}{row}": text
        for row, edge in enumerate([["concept", "parent"], *EDGES], 1)
        for column, text in zip("AB", edge, strict=True)
    }
    assert_is_life(wosr_kg.open(xlsx(cells)))
    assert_is_life(
        wosr_kg.open(write("a.csv", "is,under\n" + PARENTS), column={"concept": "is", "parent": "under"})
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("shop.txt", "7 - Men > Shoes\n8 - Women > Shoes\n9 - Women > Hats, caps\n"),
        ("shop.csv", 'concept,parent,label\n1,,Men\n2,,Women\n7,1,Shoes\n8,2,Shoes\n9,Women,"Hats, caps"\n'),
    ],
)
def test_concepts_are_named_by_id_label_or_path(write, name, content):
    stock = write("stock.tsv", "resource\tconcept\nboot\t7\npump\twomen>shoes\nberet\tHats, caps\n")
    graph = wosr_kg.open(write(name, content), stock)
    assert (
        short(search_both(graph, "8"))
        == short(search_both(graph, "Women > Shoes"))
        == [("pump", 1), ("beret", 0.5)]
    )
    with pytest.raises(AmbiguousConceptError):
        graph.search("Shoes")


def test_the_ids_of_two_taxonomies_stay_apart(write):
    graph = wosr_kg.open(
        write("life.txt", NUMBERED), write("colours.txt", "3 - Warm > Red\n4 - Warm > Orange\n")
    )
    assert graph.lub("Cat", "Red").similarity == 0


def test_a_table_keeps_iris_synonyms_and_several_parents(write):
    text = "concept,parent,label,synonym\nHP:1,,Top,\nex:a,HP:1,A,x|y\n"
    text += f"{EX}b,HP:1,B,\nc,ex:a|Top > B,C,\nd,gone,D,\n"
    graph = wosr_kg.open(write("a.csv", text), {"r": "c"}, prefix={"ex": EX})
    assert [lub_both(graph, name, "C").lub for name in ("Top", "y", "B")] == [
        OBO + "HP_1",
        EX + "a",
        EX + "b",
    ]
    assert codes(graph.search("Top > B > C")) == {"implied-parent": 1}


def test_an_id_under_two_parents_is_one_concept_with_its_children(write):
    graph = wosr_kg.open(
        write("a.txt", "1 - Pet > Cat\n1 - Hunter > Cat\nPet > Cat > Manx\nHunter > Cat > Manx\n")
    )
    assert [graph.lub("Manx", parent).label for parent in ("Pet", "Hunter")] == ["Pet", "Hunter"]


def test_a_table_read_under_other_settings_is_other_content(write, tmp_path):
    path = write("a.csv", "concept,parent\nex:Cat,ex:Animal\n")
    wosr_kg.load(tmp_path / "store", path)
    assert wosr_kg.load(tmp_path / "store", path)[0].triples is None
    with pytest.raises(StoreError, match="other content"):
        wosr_kg.load(tmp_path / "store", path, prefix={"ex": EX})


def test_a_first_line_that_may_be_a_title_is_pointed_out(write):
    assert codes(wosr_kg.open(write("a.txt", "My export\n" + PATHS)).lub("cat", "dog")) == {
        "possible-title": 1
    }


def test_obo_graphs_give_synonyms_replacements_and_relations(data, write):
    graph = wosr_kg.open(data / "shapes" / "obographs.json")
    assert graph.lub("Puss", "LIFE:0000009").label == "Cat"
    nodes = [
        {"id": f"L:{n}", "lbl": label, "type": "CLASS"}
        for n, label in enumerate(["Limb", "Hand", "Arm", "Eye"])
    ]
    content = {
        "nodes": nodes,
        "edges": [{"sub": "L:1", "pred": "BFO:0000050", "obj": "L:0"}],
        "logicalDefinitionAxioms": [{"definedClassId": "L:2", "genusIds": ["L:0"], "restrictions": [None]}],
    }
    path = write("a.json", json.dumps({"graphs": [content]}))
    assert wosr_kg.open(path).lub("Hand", "Arm").similarity == 0
    assert wosr_kg.open(path, part_of="BFO:0000050").lub("Hand", "Arm").label == "Limb"


def test_a_jskos_scheme_is_no_concept(write):
    scheme = {"uri": EX, "type": [SKOS + "ConceptScheme"], "prefLabel": {"en": "Life"}}
    assert_is_life(wosr_kg.open(write("a.json", json.dumps([scheme, *JSKOS]))))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", PATHS + "Plant > > Moss\n", "line 5: .* an empty step"),
        ("a.txt", NUMBERED + "3 - Plant > Moss\n", "line 5: the id '3' is already that of 'Cat'"),
        ("a.txt", NUMBERED + "9 - Plant > Oak\n", "line 5: .* already has the id '5'"),
        ("a.csv", "sku,price,tag\nx,1,A > B\ny,2,A > C\n", "no column called"),
        ("a.csv", "sku,concept\nx1,A > B\nx2,A > C\n", "no column called 'resource'"),
        ("a.csv", "concept,parent,label\n1,,A\n1,,B\n", "line 3: '1' is labelled 'B' here"),
        ("a.csv", "concept,parent,label\n1,,A\n2,,A\n3,A,B\n", "line 4: the parent 'A' names 2"),
        ("a.csv", "concept,parent\nA,\n,A\n", "line 3: the concept is missing"),
        (
            "a.json",
            '{"graphs": [{"nodes": [{"id": "L:1", "lbl": "{"},\n{"lbl": "x"}]}]}',
            'line 2: "id" is missing',
        ),
        ("a.json", '{"graphs": [{\n"edges": [\n{"sub": 1}]}]}', 'line 3: "sub" must be a text'),
        ("a.ndjson", '{"uri": "a:b", "notation": ["1"]}\n{"uri": "c"}', "line 2: 'c' is not an IRI"),
        ("a.ndjson", '{"uri": "a:b", "notation": ["1"]}\n{"uri": ', "line 2: malformed JSON"),
        pytest.param(
            "a.zip", zipped(**{"a.ttl": "", "b.ttl": ""}), r"holds 2 files \(a.ttl, b.ttl\)", id="two"
        ),
        pytest.param("a.zip", zipped(**{"a.ttl": "<a:s> <a:p> 1 ."})[:-30], "damaged zip", id="cut"),
    ],
)
def test_a_malformed_vocabulary_is_refused_and_nothing_is_loaded(write, tmp_path, name, content, message):
    good = write("good.ttl", "<a:s> <a:p> 1 .")
    with pytest.raises(SourceError, match=f"{name}.*{message}"):
        wosr_kg.load(tmp_path / "store", good, write(name, content))
    assert wosr_kg.load(tmp_path / "store", good)[0].triples == 1
