"""Any legal IRI and literal comes back as it went in: through every store, file format and output."""

import csv
import io
import json
import os
import random

import pyoxigraph
import pytest
import rdflib
from pyoxigraph import Literal, NamedNode, RdfFormat, Triple

import wosr_kg
from tests.servers import STORES
from tests.store.samples import LINKS, selected
from tests.support import lub_both, search_both
from wosr_kg.output.formats import answers_as, results_as
from wosr_kg.store import sparql
from wosr_kg.store.remote import paging
from wosr_kg.vocabulary import RDFS, WOSR

SEEDS = range(int(os.environ.get("WOSR_SEEDS", "1")))
IN_IRIS = [*",;'()!$&*+=:@~-._/?aZ0é猫😀\xa0\u2028\u3000", "%20", "%2C", "_:", "&amp;", "u0041", "e\u0301"]
IN_XML_TEXT = [
    *IN_IRIS,
    *'"\\<>{}|^`#%[] \t\n\r\x7f\x85\ufeff',
    "\\u0041",
    "\\n",
    '"""',
    "]]>",
    " .\n",
    '"^^<',
]
IN_TEXT = [*IN_XML_TEXT, *"\x01\x08\x0b\x0c\x1b\x1f"]
WHOLE_TEXTS = ["", " ", "1", "true", "_:b", "<urn:a>", "urn:a", '"', "\\", "end", "nodeID://b1"]
STARTS = ["http://example.org/a", "https://例え.example/a", "urn:x:", "tag:x,2020:", "http://[::1]:8/a#"]
on_every_store = pytest.mark.parametrize("place", STORES, indirect=True)


def texts(seed, pieces, count):
    """Every piece is used, at the start, in the middle or at the end."""
    chance = random.Random(seed)
    around = [[piece, *chance.choices(pieces, k=chance.randrange(3))] for piece in pieces * count]
    return ["".join(chance.sample(parts, len(parts))) for parts in around]


def iris(seed, kind, spaces=True):
    """Jena itself refuses Unicode's spaces in an IRI, and a table's cells are trimmed of them."""
    ends = texts(f"{seed}{kind}", [piece for piece in IN_IRIS if spaces or not piece.isspace()], 1)
    return [f"{STARTS[n % len(STARTS)]}{kind}{n}x{end}" for n, end in enumerate(ends)]


class OddWorld:
    """Pairs of concepts below a root each, and a resource for each concept."""

    def __init__(self, seed, pieces=IN_TEXT, spaces=True):
        self.concepts, self.resources = iris(seed, "c", spaces), iris(seed, "r", spaces)
        parts, count = texts(seed, pieces, 1), len(self.resources)
        labels = [f"a{'x'.join(parts[n::count])}z" for n in range(count)]
        self.labels = dict(zip(self.resources, labels, strict=True))
        self.roots = iris(seed, "t", spaces)
        self.ontology = [
            Triple(NamedNode(concept), NamedNode(RDFS + "subClassOf"), NamedNode(self.roots[n // 2]))
            for n, concept in enumerate(self.concepts)
        ]
        self.annotations = [
            Triple(NamedNode(resource), NamedNode(link), value)
            for resource, concept in zip(self.resources, self.concepts, strict=True)
            for link, value in (
                (WOSR + "annotatedWith", NamedNode(concept)),
                (RDFS + "label", Literal(self.labels[resource])),
            )
        ]

    def write(self, path, *, annotated=True):
        triples = self.ontology + self.annotations * annotated
        pyoxigraph.serialize(triples, path, RdfFormat.from_extension(path.suffix[1:]))
        return path

    def check(self, results):
        expected = [(resource, self.labels[resource]) for resource in sorted(self.resources)]
        assert sorted((hit.iri, hit.label) for hit in results) == expected
        paired = {(hit.iri, m.matched) for hit in results for m in hit.matches if m.similarity == 1}
        assert paired == set(zip(self.resources, self.concepts, strict=True))


@on_every_store
@pytest.mark.parametrize("seed", SEEDS)
def test_terms_through_a_store(place, seed, monkeypatch):
    subjects, link = iris(seed, "s", place.kind != "jena"), NamedNode("urn:p")
    literals = [*texts(seed, IN_TEXT, 2), *WHOLE_TEXTS]
    kinds = [{}, {"language": "en-gb"}, {"datatype": NamedNode("urn:type,1")}]
    values = [Literal(text, **kinds[n % 3]) for n, text in enumerate(literals)] + list(
        map(NamedNode, subjects)
    )
    triples = [Triple(NamedNode(subjects[n % len(subjects)]), link, value) for n, value in enumerate(values)]
    expected, graph = {(triple.subject.value, triple.object.value) for triple in triples}, subjects[seed % 9]
    place.store.write(graph, triples[::2], "half")
    place.store.write(graph, triples, "whole")
    by_subject = sparql.Query("", "SELECT ?s ?o WHERE { VALUES (?s ?unused) { } ?s <urn:p> ?o }")
    assert selected(place.store, by_subject.bind(s=sparql.column(subjects))) == expected
    monkeypatch.setattr(paging, "FIRST_ROWS", 10)
    assert selected(place.store, LINKS, [graph]) == expected
    place.store.drop(graph)
    assert selected(place.store, LINKS) == set()
    place.store.write(graph, triples + triples, "whole")
    with place.store.read() as reader:
        assert reader.is_intact(graph)


@on_every_store
@pytest.mark.parametrize("seed", SEEDS)
def test_a_search_in_a_store(place, seed, tmp_path):
    world = OddWorld(seed, spaces=place.kind != "jena")
    wosr_kg.load(place.location, world.write(tmp_path / "odd.ttl"))
    graph = wosr_kg.open(place.location)
    graph.weigh(write=True)
    world.check(search_both(graph, *world.concepts, top=None))
    assert lub_both(graph, *world.concepts[:2]).lub == world.roots[0]


@pytest.mark.parametrize("ending", ["ttl", "nt", "nq", "trig", "n3", "rdf", "jsonld"])
@pytest.mark.parametrize("seed", SEEDS)
def test_rdf_files_and_what_is_saved_from_them(seed, ending, tmp_path):
    world = OddWorld(seed, [piece for piece in IN_XML_TEXT if piece != "\r"] if ending == "rdf" else IN_TEXT)
    graph = wosr_kg.open(world.write(tmp_path / f"odd.{ending}"))
    world.check(graph.search(world.concepts, top=None))
    graph.index().save(tmp_path / "odd.wosr")
    world.check(wosr_kg.open(tmp_path / "odd.wosr").search(world.concepts, top=None))
    if ending in ("ttl", "nt", "rdf", "jsonld"):
        graph.weigh(tmp_path / f"weighed.{ending}", merge=True)
        world.check(wosr_kg.open(tmp_path / f"weighed.{ending}").search(world.concepts, top=None))
        graph.weigh(tmp_path / f"weights.{ending}")
        module = pyoxigraph.parse(path=tmp_path / f"weights.{ending}")
        assert {q.subject.value for q in module if q.predicate.value == WOSR + "weight"} >= set(
            world.concepts
        )


@pytest.mark.parametrize(("ending", "separator"), [("csv", ","), ("tsv", "\t")])
@pytest.mark.parametrize("seed", SEEDS)
def test_tables(seed, ending, separator, tmp_path):
    """Byte order marks and line endings are evened out, and a cell of lines with tabs is refused."""
    pieces = [piece for piece in IN_XML_TEXT if piece not in ("\ufeff", "\r", "\t" * (ending == "tsv"))]
    world, table = OddWorld(seed, pieces, spaces=False), tmp_path / f"odd.{ending}"
    rows = zip(world.resources, world.concepts, world.labels.values(), strict=True)
    with table.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("resource", "concept", "label"), *rows])
    files = world.write(tmp_path / "odd.ttl", annotated=False), table
    world.check(wosr_kg.open(*files).search(world.concepts, top=None))
    wosr_kg.load(tmp_path / "store", *files)
    world.check(wosr_kg.open(tmp_path / "store").search(world.concepts, top=None))


@pytest.mark.parametrize("seed", SEEDS)
def test_outputs(seed, tmp_path):
    world = OddWorld(seed)
    index = wosr_kg.open(world.write(tmp_path / "odd.nt")).index()
    results = index.search(world.concepts, top=None)
    hits = json.loads(results_as("json", results, explain=True))["results"]
    assert {hit["resource"]: hit["label"] for hit in hits} == world.labels
    for form, separator in (("csv", ","), ("tsv", "\t")):
        text = io.StringIO(results_as(form, results, explain=True), newline="")
        assert {
            row["resource"]: row["label"] for row in csv.DictReader(text, delimiter=separator)
        } == world.labels
    triples = rdflib.Graph().parse(data=results_as("rdf", results, explain=True))
    assert set(map(str, triples.objects(None, rdflib.URIRef(WOSR + "resource")))) == set(world.resources)
    assert len(results_as("table", results, explain=False).splitlines()) == 1 + len(results)
    answers = list(index.match_all(top=1))
    run = "".join(answers_as("trec", answers, explain=False))
    assert [len(line.split()) for line in run.splitlines()] == [6] * len(answers)
    lines = "".join(answers_as("jsonl", answers, explain=False)).split("\n")[:-1]
    assert {json.loads(line)["request"] for line in lines} == set(world.resources)
