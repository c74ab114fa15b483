"""What can be a source, and how much is read again after a change."""

import os

import pandas
import polars
import pyoxigraph
import pytest

import wosr_kg
from tests.support import EX, HEADER, LIFE, PETS, search_both, short, turtle, written
from wosr_kg import SourceError, UsageError
from wosr_kg.api.watching import IndexBuilder
from wosr_kg.files.documents import Document
from wosr_kg.sources import knowledge_base

COLUMNS = {"resource": ["a", "b"], "concept": ["Cat", "Dog"]}


@pytest.mark.parametrize(
    "source", [pandas.DataFrame(COLUMNS), polars.DataFrame(COLUMNS), {"a": ["Cat"], "b": "Dog"}]
)
def test_frames_and_mappings_are_sources(source):
    store = pyoxigraph.Store()
    store.load(HEADER + LIFE, pyoxigraph.RdfFormat.TURTLE)
    assert short(search_both(wosr_kg.open(store, source), "Cat")) == [("a", 1), ("b", 0.5)]


@pytest.mark.parametrize("source", [["a.ttl"], b"a.ttl", 7, None, {"a.ttl"}, iter(()), pandas.Index(["a"])])
def test_anything_else_is_refused_by_its_kind(source):
    with pytest.raises(UsageError, match=f"{type(source).__name__} is not a source"):
        wosr_kg.open("example:clothing", source)


def test_relative_sources_are_found_from_any_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wosr_kg.load("store", turtle(tmp_path, PETS))
    turtle(tmp_path, LIFE), written(tmp_path, "resource,concept\na,Cat\n", "t.csv")
    graph = wosr_kg.open("store", "graph.ttl", "t.csv")
    os.chdir("/")
    written(tmp_path, "resource,concept\nbb,Cat\n", "t.csv")
    assert short(search_both(graph, "Cat", top=2)) == [("tom", 1), ("bb", 1)]


@pytest.mark.parametrize("kind", ["table", "triples", "store"])
def test_a_change_to_the_annotations_alone_reuses_the_weighted_ontology(
    kind, tmp_path, monkeypatch, oxigraph
):
    def annotate(resource):
        if kind == "table":
            return written(tmp_path, f"resource,concept\n{EX}{resource},Cat\n", "t.csv")
        if kind == "triples":
            return turtle(tmp_path, f":{resource} dcterms:subject :Cat .", "t.ttl")
        triple = f"<{EX}{resource}> <http://purl.org/dc/terms/subject> <{EX}Cat>"
        oxigraph.update(f"CLEAR DEFAULT ; INSERT DATA {{ {triple} }}")
        return oxigraph.location

    oxigraph.empty()
    ontology = turtle(tmp_path, LIFE)
    if kind == "store":
        wosr_kg.load(oxigraph.location, ontology)
    builder = IndexBuilder([str(source) for source in [annotate("a"), ontology][: 1 + (kind != "store")]], {})
    _, watch, state = builder.build()
    annotate("bb")
    assert watch.state() != state
    with monkeypatch.context() as patch:
        load, parsed = Document.load, []
        patch.setattr(Document, "load", lambda own, store: parsed.append(own.name) or load(own, store))
        for name in ("StatedHierarchy", "weights_of", *(["read_statements"] if kind != "triples" else [])):
            patch.delattr(knowledge_base, name)
        assert short(builder.build()[0].search("Dog")) == [("bb", 0.5)]
        assert not any("graph.ttl" in name for name in parsed)
    turtle(tmp_path, LIFE + ":Cow rdfs:subClassOf :Animal .")
    if kind == "store":
        wosr_kg.load(oxigraph.location, ontology, replace=True)
    assert short(builder.build()[0].search("Dog")) == [("bb", 0.3869)]


def test_a_file_that_breaks_is_not_answered_from_its_remains(tmp_path):
    graph = wosr_kg.open(turtle(tmp_path, LIFE), turtle(tmp_path, PETS, "pets.ttl"))
    turtle(tmp_path, ":tom dcterms:subject", "pets.ttl")
    for _ in range(2):
        with pytest.raises(SourceError, match=r"pets\.ttl"):
            graph.search("Cat")
    turtle(tmp_path, ":bo dcterms:subject :Cat .", "pets.ttl")
    assert short(graph.search("Cat")) == [("bo", 1)]


def test_a_catalog_that_is_added_or_edited_is_read_again(tmp_path):
    source = turtle(tmp_path, LIFE + PETS + "<urn:shop> owl:imports <urn:more> .")
    for name in ("kit", "pup"):
        turtle(tmp_path, f"<urn:more> a owl:Ontology . :{name} dcterms:subject :Dog .", f"{name}.ttl")
    graph, builder = wosr_kg.open(source), IndexBuilder([str(source)], {})
    for name in ("kit", "pup"):
        _, watch, state = builder.build()
        assert EX + name not in graph.index().resources
        written(tmp_path, f'<catalog><uri name="urn:more" uri="{name}.ttl"/></catalog>', "catalog-v001.xml")
        assert watch.state() != state
        assert EX + name in builder.build()[0].resources
        assert (name, 1) in short(graph.search("Dog"))
