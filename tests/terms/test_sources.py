"""One contract for every snippet source, checked against brute force on seeded text.

scripts/test-opensearch runs it on a real OpenSearch server too.
"""

import os
import random

import pytest

from wosr_kg.terms import RemoteLimits, open_corpus
from wosr_kg.terms.corpus import write_corpus
from wosr_kg.terms.snippets.snippet_source import ANY, CountingSource
from wosr_kg.terms.text import Passage
from wosr_kg.terms.text import words as words_of

OPENSEARCH = os.environ.get("WOSR_OPENSEARCH")
WORDS = ["cat", "dog", "café", "the", "a", "of", "or", "fern", "λογος", "x1", "cats", "and"]
FAST = RemoteLimits(rate=10_000, budget=10_000)


def seeded_passages(count):
    chance = random.Random(0)
    for number in range(count):
        words = chance.choices(WORDS, k=chance.randint(1, 9))
        written = [
            chance.choice([word, word.title(), word.upper()])
            + chance.choice([" ", " ", ", ", "-", "; (", "_"])
            for word in words
        ]
        yield Passage("".join(written).strip(), f"https://example.org/{number}"), words


WORDS_OF = dict(seeded_passages(300))
PASSAGES = list(WORDS_OF)


def holds(words, phrase):
    spans = (words[start : start + len(phrase)] for start in range(len(words) - len(phrase) + 1))
    return any(
        all(wanted in (ANY, word) for wanted, word in zip(phrase, span, strict=True)) for span in spans
    )


@pytest.fixture(scope="module", params=["embedded", "searxng", *(["opensearch"] if OPENSEARCH else [])])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def source(kind, searxng, tmp_path_factory):
    with searxng(PASSAGES) as server:
        names = {
            "embedded": tmp_path_factory.mktemp("contract"),
            "opensearch": f"opensearch:{OPENSEARCH}/contract",
        }
        if kind in names:
            assert write_corpus(PASSAGES, names[kind]) == len(PASSAGES)
        with open_corpus(names.get(kind, server.name), limits=FAST) as corpus:
            yield corpus.source


def test_a_wildcard_is_exactly_one_word(source, kind):
    chance, found_any = random.Random(1), 0
    for _ in range(80):
        phrase = [chance.choice([ANY, *chance.sample(WORDS, 2)]) for _ in range(chance.randint(1, 5))]
        phrase[chance.randrange(len(phrase))] = chance.choice(WORDS)
        expected = {passage for passage, words in WORDS_OF.items() if holds(words, phrase)}
        found = source.search(tuple(phrase), 300)
        assert len(found) == len(set(found))
        # The web is never read to its end.
        assert set(found) <= expected if kind == "searxng" else set(found) == expected, phrase
        found_any += bool(found)
    assert found_any > 30


@pytest.mark.parametrize("word", ["ΛΟΓΟΣ", "İstanbul", "STRAẞE", "ǅungla", "हिन्दी"])
def test_a_word_is_found_as_it_is_written_in_any_script(kind, searxng, tmp_path, word):
    passages = [Passage(f"The {word} is written here.", "https://example.org/1")]
    with searxng(passages) as server:
        name = {"embedded": tmp_path, "opensearch": f"opensearch:{OPENSEARCH}/scripts"}.get(kind, server.name)
        if kind != "searxng":
            write_corpus(passages, name)
        with open_corpus(name, limits=FAST) as corpus:
            assert corpus.source.search(words_of(f"{word} is"), 5) == passages


def test_the_limit_is_kept_and_the_choice_is_repeatable(source):
    assert len(source.search(("cat",), 22)) == 22
    assert source.search(("cat",), 7) == source.search(("cat",), 7)


@pytest.mark.parametrize("phrase", [("zebra",), ("cat", ANY, "zebra"), ('"', "or", "text:cat"), ("c.*",)])
def test_what_is_absent_or_looks_like_syntax_finds_nothing(source, phrase):
    assert source.search(phrase, 10) == []


def test_counts_are_exact_or_not_offered(source, kind):
    assert isinstance(source, CountingSource) == (kind != "searxng")
    chance = random.Random(2)
    for _ in range(40 if kind != "searxng" else 0):
        phrases = [tuple(chance.choices(WORDS, k=chance.randint(1, 2))) for _ in range(chance.randint(0, 2))]
        expected = sum(all(holds(words, phrase) for phrase in phrases) for words in WORDS_OF.values())
        assert source.count(phrases) == expected, phrases
