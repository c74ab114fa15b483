"""Look-up with a real sentence-embedding model."""

import pickle
import shutil
import sys

import pytest

import wosr_kg
from benchmarks.vocabularies import MODEL
from tests.support import codes, turtle, wosr
from wosr_kg import SourceError, UnknownConceptError, WosrError
from wosr_kg.names.embedding import EmbeddingModel

MEANT = {"physician": "Doctor", "automobile": "Car", "sofa": "Couch", "puppy": "Dog"}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    labels = [*MEANT.values(), "Physics", "Soft drink", "Poppy", "Automation", "Tent"]
    triples = "".join(
        f':c{n} a owl:Class ; rdfs:label "{label}" . :r{n} dcterms:subject :c{n} .\n'
        for n, label in enumerate(labels)
    )
    return turtle(tmp_path_factory.mktemp("embedding"), triples)


@pytest.fixture
def embedded(monkeypatch):
    """How many texts each call of a model was given."""
    sizes, embed = [], EmbeddingModel.embed
    monkeypatch.setattr(
        EmbeddingModel, "embed", lambda self, texts: sizes.append(len(texts)) or embed(self, texts)
    )
    return sizes


def firsts(opened):
    return {found.name: found.label for found in opened.lookup(list(MEANT), top=1)}


def test_a_model_finds_what_spelling_cannot(source):
    assert not firsts(wosr_kg.open(source)).items() & MEANT.items()
    graph = wosr_kg.open(source, embedding=MODEL)
    assert firsts(graph) == MEANT
    for opened in (graph, graph.index()):
        assert codes(opened.search("sofa")) == {"substituted": 1}
        with pytest.raises(UnknownConceptError, match="nearest: Physics"):
            opened.search("pyhsics")
        for stranger in ("coach", "test", "wolf"):
            with pytest.raises(UnknownConceptError):
                opened.search(stranger)


def test_a_saved_index_keeps_the_vectors_and_the_name(source, tmp_path, embedded):
    graph = wosr_kg.open(source, embedding=MODEL)
    graph.search("tents")
    assert not embedded
    expected = graph.lookup(list(MEANT))
    graph.index().save(tmp_path / "names.wosr")
    saved = wosr_kg.open(tmp_path / "names.wosr")
    for opened in (
        saved,
        pickle.loads(pickle.dumps(saved)),
        wosr_kg.open(tmp_path / "names.wosr", embedding=MODEL),
    ):
        assert opened.lookup(list(MEANT)) == expected
    assert embedded.count(9) == 1


def test_a_model_in_a_folder(source, tmp_path):
    folder = shutil.copytree(EmbeddingModel(MODEL).folder(), tmp_path / "model")
    index = wosr_kg.open(source, embedding=folder).index()
    assert firsts(index) == MEANT
    index.save(tmp_path / "names.wosr")

    (folder / "onnx/model_quantized.onnx").write_bytes(b"cut short")
    with pytest.raises(SourceError, match="cannot be loaded"):
        wosr_kg.open(source, embedding=folder).lookup("sofa")
    (folder / "tokenizer.json").unlink()
    with pytest.raises(SourceError, match=r"needs tokenizer\.json"):
        wosr_kg.open(source, embedding=folder)
    shutil.rmtree(folder)
    saved = wosr_kg.open(tmp_path / "names.wosr")
    assert saved.search("tents") == index.search("Tent")
    with pytest.raises(SourceError, match="does not exist"):
        saved.lookup("sofa")


def test_only_a_model_that_the_user_names_is_downloaded(source, tmp_path, monkeypatch):
    wosr_kg.open(source, embedding=MODEL).index().save(tmp_path / "names.wosr")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert (
        f"give --embedding {MODEL}" in wosr("lookup", "-s", tmp_path / "names.wosr", "sofa", status=1).stderr
    )
    refusal = wosr("lookup", "-s", source, "sofa", "--embedding", MODEL, status=1).stderr
    assert f"{MODEL} is no folder, and Hugging Face did not give it" in refusal


@pytest.mark.parametrize("module", ["onnxruntime", "tokenizers", "huggingface_hub"])
def test_without_the_extra(source, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(WosrError, match="needs the 'embeddings' extra"):
        wosr_kg.open(source, embedding=MODEL).lookup("sofa")
    assert wosr_kg.open(source).lookup("tents")[0].label == "Tent"
