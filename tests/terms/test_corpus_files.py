"""Corpus files, index folders, tables of pairs and model files."""

import gzip
import json
import lzma
import pickle
import random
import zipfile

import numpy as np
import pytest

from wosr_kg import terms
from wosr_kg.errors import OutputError, SourceError
from wosr_kg.terms import model
from wosr_kg.terms.corpus_files import read_passages
from wosr_kg.terms.text import passages


def texts(folder, word):
    with terms.open_corpus(folder) as corpus:
        return sorted(corpus.source.search((word,), 10))


def test_a_folder_of_mixed_and_compressed_files(tmp_path):
    (docs := tmp_path / "docs" / "deep").mkdir(parents=True)
    (docs / "a.txt.gz").write_bytes(gzip.compress("\nOne café cat.\n".encode("utf-16")))
    rows = [{"text": "Two\tcat.\nNo more.", "url": "https://example.org/2"}, {"text": "Three cat \ud800."}]
    (docs / "b.jsonl.xz").write_bytes(lzma.compress("\n\n".join(map(json.dumps, rows)).encode()))
    (docs / "photo.png").write_bytes(b"\x89PNG cat")
    (docs / ".hidden.txt").write_text("Hidden cat.")
    done = terms.index_corpus([tmp_path / "docs", docs / "a.txt.gz"], tmp_path / "corpus")
    assert texts(tmp_path / "corpus", "cat") == [
        ("One café cat.", f"{docs / 'a.txt.gz'}:2"),
        ("Three cat .", "b.jsonl.xz:3"),
        ("Two cat.", "https://example.org/2"),
    ]
    assert (done.passages, done.notices[0].examples) == (4, (str(docs / "photo.png"),))


def test_wrapped_lines_are_joined_and_separate_lines_are_not(tmp_path):
    lines = [
        "# Birds",
        "A kestrel is a small bird of prey that is found all over",
        "Europe and",
        "beyond.",
        "- Owl: a bird",
    ]
    (tmp_path / "a.md").write_text("\n".join(lines))
    assert [it.text for it in read_passages(tmp_path / "a.md")] == [
        "Birds",
        " ".join(lines[1:4]),
        "Owl: a bird",
    ]


def test_passages_lose_no_text_and_stay_short():
    chance = random.Random(0)
    for _ in range(50):
        pieces = chance.choices(
            ["word", "End.", "Dr.", "J.", "é", "\t", "x" * 1500], [300, 3, 2, 2, 5, 5, 1], k=900
        )
        found = [it.text for it in passages(" ".join(pieces), "")]
        assert "".join("".join(found).split()) == "".join("".join(pieces).split())
        assert max(map(len, found)) <= 1001


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "A dog."}\n{"text": ', "line 2: not JSON Lines"),
        ("a.jsonl", '{"body": "A dog."}', 'line 1: expected an object with a "text"'),
        ("a.txt", " \n...\n", "no text to index"),
        ("a.pdf", "%PDF", "not plain text"),
    ],
)
def test_a_bad_file_is_named_and_leaves_the_index_as_it_was(tmp_path, name, content, message):
    (tmp_path / "good.txt").write_text("A cat.")
    (tmp_path / name).write_text(content)
    terms.index_corpus([tmp_path / "good.txt"], tmp_path / "old")
    before = set((tmp_path / "old").iterdir())
    for folder in ("old", "new"):
        with pytest.raises(SourceError, match=message):
            terms.index_corpus([tmp_path / name], tmp_path / folder)
    assert set((tmp_path / "old").iterdir()) == before
    assert texts(tmp_path / "old", "cat")
    assert not (tmp_path / "new").exists()


def test_an_index_is_replaced_under_a_reader_and_other_folders_are_not(tmp_path, notes):
    (tmp_path / "new.txt").write_text("A zebra.")
    terms.index_corpus([notes], tmp_path / "corpus")
    with terms.open_corpus(tmp_path / "corpus") as old:
        terms.index_corpus([tmp_path / "new.txt"], tmp_path / "corpus")
        assert old.source.search(("kilt",), 1)
    assert (len(texts(tmp_path / "corpus", "zebra")), texts(tmp_path / "corpus", "kilt")) == (1, [])
    assert len(list((tmp_path / "corpus").iterdir())) == 2
    for path in (tmp_path, tmp_path / "new.txt"):
        with pytest.raises(OutputError, match="is not a corpus index"):
            terms.index_corpus([notes], path)


def test_an_index_that_is_damaged_or_of_another_version_is_refused(tmp_path, notes):
    terms.index_corpus([notes], tmp_path)
    next(tmp_path.glob("*/terms.npy")).write_bytes(b"")
    with pytest.raises(SourceError, match="damaged"):
        terms.open_corpus(tmp_path)
    manifest = tmp_path / "corpus.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 99}))
    with pytest.raises(SourceError, match="index format 99"):
        terms.open_corpus(tmp_path)


def test_pairs_as_a_spreadsheet_saves_them(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("Term;Relation;Related\r\nBarn_Owl;Hypernym;owl\r\nowl;synonym;OWL\r\n", "utf-8-sig")
    assert terms.read_pairs(path) == {"hypernym": {"barn owl": {"owl"}}}
    path.write_text("term,relation,related\nowl,synonym,hooter\nowl,antonym,lark\n")
    with pytest.raises(SourceError, match="line 3: the relation 'antonym' is none of synonym"):
        terms.read_pairs(path)


def test_a_saved_model_gives_the_same_results(finder, tmp_path):
    finder.model.save(tmp_path / "copy")
    copy = terms.Finder(finder.corpus, terms.Model.load(tmp_path / "copy"))
    for rank in ("learned", "weight-tf"):
        assert (
            copy.find("sweater", "synonym", rank=rank) == finder.find("sweater", "synonym", rank=rank) != []
        )


def test_the_shipped_model_is_small_and_holds_only_arrays():
    assert model.SHIPPED.stat().st_size < 1_000_000
    with np.load(model.SHIPPED, allow_pickle=False) as arrays:
        assert {arrays[name].dtype.kind for name in arrays} == {"f", "i", "u"}


def test_a_file_that_is_no_model_of_this_version_is_refused(tmp_path, monkeypatch):
    (tmp_path / "pickle").write_bytes(pickle.dumps({"patterns": {}}))
    (tmp_path / "cut").write_bytes(model.SHIPPED.read_bytes()[:5000])
    with (tmp_path / "objects").open("wb") as file:
        np.savez(file, header=np.array([{}], object))
    zipfile.ZipFile(tmp_path / "empty", "w").close()
    for name in ("pickle", "cut", "objects", "empty"):
        with pytest.raises(SourceError, match="not a model"):
            terms.Model.load(tmp_path / name)
    monkeypatch.setattr(model, "VERSION", 1)
    with pytest.raises(SourceError, match="model format 2, and this wosr reads up to 1"):
        terms.Model.load(model.SHIPPED)
