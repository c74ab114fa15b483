"""Saved indexes, and what earlier releases stored."""

import pickle
from dataclasses import dataclass, replace

import numpy as np
import pandas
import pytest

import wosr_kg
from tests.support import EX, LIFE, PETS, ROOT, codes, short, turtle
from wosr_kg import OutputError, SourceError, UsageError
from wosr_kg.names.strings import Strings
from wosr_kg.scoring.arrays import Floats
from wosr_kg.search.index import file
from wosr_kg.search.index.snapshot import Snapshot
from wosr_kg.sources.knowledge_base import KnowledgeBase

STORED = ROOT / "tests" / "stored"


@pytest.fixture
def saved(tmp_path):
    wosr_kg.open(turtle(tmp_path, LIFE + PETS), root="Animal").index().save(tmp_path / "life.wosr")
    return tmp_path / "life.wosr"


def test_a_saved_index_answers_as_it_did(saved, tmp_path):
    fresh, index = wosr_kg.open(tmp_path / "graph.ttl", root="Animal").index(), wosr_kg.open(saved)
    assert index.search(":Cat").to_dict() | {"as_of": ""} == fresh.search(":Cat").to_dict() | {"as_of": ""}
    assert index.as_of < fresh.as_of
    assert codes(index) == {"unknown-annotation": 1}


def test_an_open_index_survives_its_file_being_replaced(saved):
    index = wosr_kg.open(saved)
    wosr_kg.open("example:clothing").index().save(saved)
    assert short(index.search("Cat")) == [("tom", 1)]


@pytest.mark.parametrize("cut", [0, 100, None])
def test_an_open_index_does_not_change_when_its_file_is_overwritten_in_place(saved, tmp_path, cut):
    wosr_kg.open("example:clothing").index().save(tmp_path / "other.wosr")
    index, whole = wosr_kg.open(saved), b"".join(file.blocks(wosr_kg.open(saved).snapshot))
    saved.write_bytes((tmp_path / "other.wosr").read_bytes()[:cut])
    assert b"".join(file.blocks(index.snapshot)) == whole
    assert short(index.search("Cat")) == [("tom", 1)]


def test_optional_parts_are_kept_and_take_their_defaults_where_a_file_lacks_them(saved, monkeypatch):
    @dataclass(frozen=True)
    class Extended(Snapshot):
        matrix: Floats | None = None
        words: Strings | None = None

    monkeypatch.setattr(file, "Snapshot", Extended)
    Extended.__annotations__.update(Snapshot.__annotations__)
    plain = file.load(saved)
    assert (plain.matrix, plain.words) == (None, None)
    matrix = np.zeros((300, 200)).T  # whole blocks of zeros are not copied
    matrix[-1, -1] = 7
    file.save(replace(plain, matrix=matrix, words=Strings.of(["a", "é"])), saved)
    np.testing.assert_array_equal(file.load(saved).matrix, matrix)
    assert list(file.load(saved).words) == ["a", "é"]


def test_conflicting_options_are_refused(saved):
    assert wosr_kg.open(saved, root="animal", weights="uniform", prefix={"x": EX}).search("x:Cat")
    for option in ({"root": "Cat"}, {"weights": "intrinsic"}, {"via": "rdf:type"}, {"language": "de"}):
        with pytest.raises(UsageError, match=f"life.wosr was made with another --{next(iter(option))}"):
            wosr_kg.open(saved, **option)
    with pytest.raises(UsageError, match="does not combine"):
        wosr_kg.open(saved, "example:clothing")


def test_a_cut_damaged_foreign_or_later_file_is_refused_by_name(saved):
    whole = saved.read_bytes()
    faults = [(whole[:length], "cut short") for length in (5, 20, 100, len(whole) - 1)]
    faults += [
        (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :], "damaged") for at in (16, 40, len(whole) - 70)
    ]
    faults += [(b"", "not a wosr index"), (b"\x80\x04pickle", "not a wosr index")]
    for content, fault in [*faults, (whole[:8] + b"\x02" + whole[9:], "index format 2")]:
        saved.write_bytes(content)
        with pytest.raises(SourceError, match=f"life.wosr .*{fault}"):
            wosr_kg.open(saved)


def test_an_unwritable_path_is_named(saved, tmp_path):
    with pytest.raises(OutputError, match="missing"):
        wosr_kg.open(saved).save(tmp_path / "missing" / "x.wosr")


@pytest.mark.parametrize("name", ["index-1.wosr", "store-1"])
def test_released_formats_open_whole(name, tmp_path, monkeypatch):
    """These files must never be made again: they stand for what users have."""
    source = STORED / name
    if name == "store-1":
        import pyoxigraph

        pyoxigraph.Store(source := tmp_path / name).load(path=STORED / "store-1.nq")
    opened = wosr_kg.open(source)
    assert opened.index().search("Dog", type=EX + "Pet")[0].label == "Tom"
    assert sorted(opened.index().snapshot.collection.frequency.tolist(), key=str)[0] == 0.25
    opened.lub("Cat", "Dog")  # which shows the stored weights to be those of today's rules too
    monkeypatch.delattr(KnowledgeBase, "statements")  # so a store must now answer from them
    results = opened.search(["kitty", "Oak"])
    assert short(results) == [("park", 0.75), ("SKU 1", 0.75), ("tom", 0.5), ("rex", 0.25)]
    assert codes(results) == {"deprecated-concept": 1}


def test_an_index_and_its_results_can_go_to_another_process(saved):
    index = wosr_kg.open(saved)
    results = index.search("Dog")
    assert pickle.loads(pickle.dumps(results)).to_dict() == results.to_dict()
    assert pickle.loads(pickle.dumps(index)).search("Dog") == results
    assert list(pandas.DataFrame(results)["score"]) == [hit.score for hit in results]
    assert index.resources[-1] == EX + "tom"
