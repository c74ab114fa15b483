"""Real ontologies, and HPO in every kind of store."""

import re
import subprocess
import sys

import pytest

import wosr_kg
from tests.support import ROOT, codes, lub_both, search_both, written


@pytest.fixture(scope="module")
def hpo(data):
    return data / "hpo" / "hp.obo.gz", data / "hpo" / "annotations.tsv.gz"


@pytest.fixture(scope="module")
def hpo_index(hpo, tmp_path_factory):
    path = tmp_path_factory.mktemp("hpo") / "hpo.wosr"
    wosr_kg.open(*hpo).index().save(path)
    return wosr_kg.open(path)


@pytest.fixture(scope="module")
def requests(data):
    rows = (data / "hpo" / "requests.tsv").read_text().splitlines()[1:4]
    return [["Seizure", "Ataxia", "Microcephaly"], *(row.split("\t")[1].split("|") for row in rows)]


def test_hpo_from_files(hpo, hpo_index, requests):
    assert (len(hpo_index.concepts) - 1, len(hpo_index.resources)) == (
        19_034,
        8_351,
    )  # one has only frequencies of 0
    graph = wosr_kg.open(*hpo)
    for request in requests:
        assert graph.search(request) == hpo_index.search(request)
    assert "Ataxia-telangiectasia" in [hit.label for hit in hpo_index.search(requests[0])]


def test_hpo_in_a_store(place, hpo, hpo_index, requests):
    wosr_kg.load(place.location, *hpo)
    graph = wosr_kg.open(place.location)
    assert graph.weigh(write=True).concepts == 19_034
    index = graph.index()
    assert list(index.resources) == list(hpo_index.resources)
    for request in requests[::2]:
        lub, expected = graph.lub(*request[:2]), hpo_index.lub(*request[:2])
        assert (lub.lub, lub.similarity) == (expected.lub, expected.similarity)
        live = graph.search(request)
        assert live == index.search(request) == hpo_index.search(request)
        assert codes(live) == {}
        assert index.search(request, score="likelihood") == hpo_index.search(request, score="likelihood")


def test_stw(data):
    graph = wosr_kg.open(data / "stw" / "stw.ttl.gz", data / "stw" / "papers.tsv.gz")
    assert len(graph.index().concepts) - 1 == 6_243  # one more is deprecated
    assert wosr_kg.check(graph).ok
    assert search_both(graph, "Inflation", "Geldpolitik") == graph.search(["inflation", "Monetary policy"])


def test_schema_org(data, tmp_path):
    table = written(tmp_path, "resource,concept\ncafe,schema:Bakery\nfilm,schema:Movie\n", "things.csv")
    graph = wosr_kg.open(data / "ontologies" / "schemaorg.ttl.gz", table)
    assert lub_both(graph, "Bakery", "Winery").lub == "https://schema.org/FoodEstablishment"
    assert search_both(graph, "Restaurant")[0].resource == "cafe"


def test_pizza(data, tmp_path):
    table = written(tmp_path, "resource,concept\nhot,AmericanHot\nice,IceCream\n", "menu.csv")
    graph = wosr_kg.open(data / "ontologies" / "pizza.owl", table)
    assert lub_both(graph, "CheeseyPizza", "Margherita").lub.endswith("#Pizza")  # only its definition says so
    assert [hit.resource for hit in search_both(graph, "Margherita")] == ["hot", "ice"]


def test_wordnet(tmp_path):
    nouns = tmp_path / "nouns.ttl"
    subprocess.run([sys.executable, ROOT / "scripts" / "convert-wordnet", nouns], check=True)
    graph = wosr_kg.open(nouns, written(tmp_path, "resource,concept\nbed,petunia\nzoo,aardvark\n", "t.csv"))
    assert len(graph.index().concepts) > 80_000
    assert search_both(graph, "armadillo")[0].resource == "zoo"


def test_defined_classes_and_restrictions_in_a_store(place, data):
    def digests(source):
        parts = re.search(r'xml:base="(.*?)"', pizza.read_text())[1] + "#hasTopping"
        graphs = wosr_kg.open(source), wosr_kg.open(source, part_of=parts)
        return [graph.sources.ask(lambda knowledge: knowledge.weighted.digest) for graph in graphs]

    wosr_kg.load(place.location, pizza := data / "ontologies" / "pizza.owl")
    plain, with_parts = digests(pizza)
    assert plain != with_parts
    assert digests(place.location) == [plain, with_parts]
