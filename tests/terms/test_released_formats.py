"""A corpus and both kinds of model, as 0.1.0 wrote them, with the answers that 0.1.0 gave from them."""

import json
import shutil

import pytest

from tests.support import ROOT
from wosr_kg import terms
from wosr_kg.terms.corpus_files import read_passages

STORED = ROOT / "tests" / "stored"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    shutil.unpack_archive(STORED / "term-corpus-1.zip", folder := tmp_path_factory.mktemp("released"))
    with terms.open_corpus(folder) as corpus:
        yield corpus


def test_the_corpus_keeps_every_passage(corpus, notes):
    for passage in read_passages(notes):
        found = corpus.source.search(tuple(passage.text.lower().replace(",", "").split()[:3]), 30)
        assert (passage.text, f"notes.txt:{passage.source.rpartition(':')[2]}") in found
    assert corpus.source.count([]) == 23
    assert terms.Finder(corpus).find("kilt", "hypernym")[0].related == "skirt"


@pytest.mark.parametrize(
    ("name", "rank"), [("term-ranker-1.model", "learned"), ("term-patterns-1.model", "weight-tf")]
)
def test_a_model_gives_the_answers_that_it_gave_and_survives_saving(corpus, tmp_path, name, rank):
    expected = json.loads((STORED / "term-answers-1.json").read_text())[name]
    terms.Model.load(STORED / name).save(tmp_path / name)
    for path in (STORED / name, tmp_path / name):
        finder = terms.Finder(corpus, terms.Model.load(path))
        found = finder.find(["anorak", "kilt"], "hypernym", rank=rank, top=3)
        assert [it.related for it in found] == [it["related"] for it in expected] != []
        assert [it.score for it in found] == pytest.approx([it["score"] for it in expected], rel=1e-3)
        assert [it.evidence.snippet for it in found] == [it["evidence"]["snippet"] for it in expected]
