"""What only a real OpenSearch server can show. Run by scripts/test-opensearch, not by the quick suite."""

import json
import os
from urllib.request import Request, urlopen

import pytest

from wosr_kg import terms
from wosr_kg.errors import OutputError, SourceError
from wosr_kg.terms.corpus import write_corpus
from wosr_kg.terms.relations import COUNT_RANKINGS, PATTERN_RANKINGS
from wosr_kg.terms.text import Passage

SERVER = os.environ["WOSR_OPENSEARCH"]


def ask(path, method="GET"):
    with urlopen(Request(SERVER + path, method=method)) as answer:
        return json.load(answer)


def texts(name, **limits):
    with terms.open_corpus(name, limits=terms.RemoteLimits(**limits)) as corpus:
        return [passage.text for passage in corpus.source.search(("text",), 10)]


def test_every_ranking_works_and_the_published_ones_agree_with_the_embedded_index(notes, finder):
    name = f"opensearch:{SERVER}/notes"
    terms.index_corpus([notes], name)
    with terms.open_corpus(name) as corpus:
        remote = terms.Finder(corpus)
        assert remote.find("anorak", "hypernym")[0].related == "jacket"
        for rank in (*PATTERN_RANKINGS, *COUNT_RANKINGS):
            here, there = (
                [(it.related, it.score) for it in one.find("sweater", "synonym", rank=rank)]
                for one in (finder, remote)
            )
            assert here == there != []


def test_an_index_is_replaced_whole_and_a_cache_does_not_outlive_it(tmp_path):
    name, cache = f"opensearch:{SERVER}/replaced", str(tmp_path / "cache")
    write_corpus([Passage("old text", "a")], name)
    assert texts(name, cache=cache) == texts(name, cache=cache, budget=0) == ["old text"]

    def failing():
        yield from [Passage("new text", "b")] * 2500
        raise SourceError("a bad line")

    with pytest.raises(SourceError, match="a bad line"):
        write_corpus(failing(), name)
    assert texts(name) == ["old text"]
    write_corpus([Passage("new text", "b")], name)
    assert texts(name, cache=cache) == ["new text"]
    assert len(ask("/replaced-*")) == 1


def test_an_index_of_someone_else_is_left_alone():
    ask("/theirs", "PUT")
    with pytest.raises(OutputError, match="did not make it"):
        write_corpus([Passage("text", "a")], f"opensearch:{SERVER}/theirs")
    assert list(ask("/theirs*")) == ["theirs"]


def test_a_missing_index_is_named():
    with pytest.raises(SourceError, match="/absent does not exist"):
        texts(f"opensearch:{SERVER}/absent")
