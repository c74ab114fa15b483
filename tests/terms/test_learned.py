import random
from itertools import islice

import numpy as np
import pytest
from scipy import sparse
from scipy.special import logsumexp

from wosr_kg import terms
from wosr_kg.terms.corpus import write_corpus
from wosr_kg.terms.corpus_files import read_passages
from wosr_kg.terms.learned import cues, network
from wosr_kg.terms.learned.prototype_training import train_word_weights
from wosr_kg.terms.learned.prototypes import WordView
from wosr_kg.terms.learned.word_vectors import WordVectors
from wosr_kg.terms.precision import CUTS, LENGTHS, judge
from wosr_kg.terms.statistics import vectors
from wosr_kg.terms.statistics.corpus_statistics import Statistics
from wosr_kg.terms.text import Passage

KINDS = {"bird": ("owl", "wren", "lark"), "tree": ("oak", "elm")}


def statistics_of(texts):
    return Statistics.of([Passage(text, "") for text in texts])


def linked(statistics, link, word):
    return {statistics.name(term) for term in statistics.links[link][[statistics.term(word)]].indices}


@pytest.mark.parametrize(
    ("text", "link", "word", "expected"),
    [
        ("A kestrel is a small falcon found in Europe.", "genus", "kestrel", {"falcon", "small falcon"}),
        ("Bolt: A kind of pin, used on doors; a shackle.", "genus", "bolt", {"pin"}),
        ("Bolt: A kind of pin, used on doors; a shackle.", "gloss", "bolt", {"shackle"}),
        ("The barn owl (Tyto alba) is a bird of prey.", "genus", "barn owl", {"bird"}),
        ("They saw birds, such as owls and larks.", "example~", "bird", {"owls", "larks"}),
        ("We have oaks and other trees.", "example", "oak", {"trees"}),
        ("It is a sweater, also called a jumper.", "gloss", "jumper", {"sweater"}),
        ("We have pins, bolts and nails.", "listed", "bolts", {"pins", "nails"}),
    ],
)
def test_links_are_read_from_definitions_and_lists(text, link, word, expected):
    assert linked(statistics_of([text]), link, word) == expected


def test_mentions_and_cooccurrences_are_those_that_brute_force_finds():
    chance = random.Random(0)
    nouns = ["cat", "dog", "fern", "oak", "moss"]
    sentences = [chance.choices([*nouns, "of", "the", ","], k=chance.randint(1, 9)) for _ in range(200)]
    statistics = statistics_of([" ".join(sentence) for sentence in sentences])
    for _ in range(60):
        wanted = [chance.choice(nouns), *chance.choices([*nouns, "of"], k=chance.randint(0, 2))]
        starts = [
            (number, at)
            for number, it in enumerate(sentences)
            for at in range(len(it))
            if it[at : at + len(wanted)] == wanted
        ]
        _, lasts, width = statistics.locate(" ".join(wanted))
        assert sorted(statistics.passages_at(lasts)) == [number for number, _ in starts]
        others = [
            it for n, at in starts for it in sentences[n][:at] + sentences[n][at + width :] if it in nouns
        ]
        met = [statistics.name(term) for term in cues.find_cooccurrences(statistics, lasts, width).terms]
        assert sorted(name for name in met if " " not in name) == sorted(others)


def test_a_cue_reads_as_the_text_that_made_it():
    statistics = statistics_of(["Many birds, such as owls."])
    cooccurrences = cues.find_cooccurrences(statistics, *statistics.locate("owl")[1:])
    found, _ = cues.find_cues(statistics, cooccurrences)
    assert set(map(cues.describe, found.tolist())) == {
        f"{left}Y , such as X{right}" for left in ("", "many ") for right in ("", " .")
    }
    assert cues.describe(int(cues.reversed_cues(found)[0])) == "X , such as Y"


def test_vectors_agree_with_an_exact_svd():
    chance = np.random.default_rng(0)
    matrix = (chance.random((60, 5)) ** 3 @ chance.random((5, 80)) ** 3).astype(np.float32)
    left, values, _ = np.linalg.svd(matrix / np.linalg.norm(matrix, axis=1, keepdims=True))
    exact = left[:, :4] * np.sqrt(values[:4])
    exact /= np.linalg.norm(exact, axis=1, keepdims=True)
    ours = vectors._reduced(sparse.csr_array(matrix), 4)
    assert ours @ ours.T == pytest.approx(exact @ exact.T, abs=1e-3)


def test_the_gradient_is_that_of_the_stated_loss():
    chance = np.random.default_rng(0)
    ranked = network.RankedList(
        chance.normal(size=(20, 6)), chance.random((20, 2)) < 0.3, np.array([0.5, 3]), np.ones(20)
    )
    net = network.Network(
        np.array([[0.0] * 6, [1.0] * 6]), [chance.normal(size=it) for it in ((7, 4), (5, 2))]
    )

    def loss():
        scores, labels = net.log_odds(ranked.features), ranked.labels
        listwise = -(labels * (scores - logsumexp(scores, axis=0))).sum(axis=0) / np.sqrt(labels.sum(axis=0))
        return (
            ranked.emphasis @ listwise
            + network._LOGISTIC_SHARE * (np.logaddexp(0, scores) - labels * scores).sum()
        )

    for layer, gradient in zip(net.layers, network.gradients(net, [ranked], chance), strict=True):
        for place in np.ndindex(layer.shape):
            before = loss()
            layer[place] += 1e-6
            assert (loss() - before) / 1e-6 == pytest.approx(gradient[place], abs=1e-3)


@pytest.mark.parametrize(
    ("word", "relation", "expected"),
    [
        ("anorak", "hypernym", {"jacket"}),
        ("Kilts", "hypernym", {"skirt"}),
        ("bomber jacket", "hypernym", {"jacket"}),
        ("sweater", "synonym", {"jumper"}),
        ("wool", "hyponym", {"cashmere", "merino"}),
    ],
)
def test_the_shipped_model_works_on_a_page_of_notes(finder, notes, word, relation, expected):
    found = finder.find(word, relation, top=len(expected))
    assert {it.related for it in found} == expected
    for it in found:
        line = notes.read_text().splitlines()[int(it.evidence.source.rpartition(":")[2]) - 1]
        assert it.evidence.snippet == line
        assert it.related in line.lower()
        assert {"X", "Y"} <= set(it.evidence.patterns[0].split())


def test_two_word_terms_are_candidates_and_an_absent_word_has_none(finder):
    assert "bomber jacket" in [it.related for it in finder.find("jacket", "hyponym")]
    assert finder.find(["zebra", "the", "zebra jacket"], "synonym") == []


def test_terms_that_differ_by_a_letter_are_kept_apart(tmp_path):
    write_corpus(
        [Passage("Vitamin C is an antioxidant.", ""), Passage("Vitamin D is a hormone.", "")], tmp_path
    )
    finder = terms.Finder(terms.open_corpus(tmp_path))
    found = finder.find(["vitamin C", "vitamin D", "vitamin K"], "hypernym", top=1)
    assert [(it.term, it.related) for it in found] == [("vitamin C", "antioxidant"), ("vitamin D", "hormone")]


def test_training_learns_a_new_way_of_writing_and_applies_it_to_unseen_words(tmp_path, monkeypatch):
    """Here "A per B" marks a hypernym, and "A is a B" misleads."""
    monkeypatch.setattr(network, "_LEAST_STEPS", 200)
    chance = random.Random(0)
    names = iter(
        chance.sample(
            [
                a + b + c + "t"
                for a in "bdfgkmnprtvz"
                for b in "aiou"
                for c in ("lo", "ma", "nu", "ri", "vo", "ka", "po", "zi", "du", "fa")
            ],
            420,
        )
    )
    gold, texts = {}, []
    for _ in range(70):
        word, *others = islice(names, 6)
        gold[word] = set(others[:4])
        texts += [*(f"{word} per {other}." for other in others[:4]), f"A {word} is a {others[4]}."]
    write_corpus([Passage(text, "") for text in texts], tmp_path / "corpus")
    with terms.open_corpus(tmp_path / "corpus") as corpus:
        terms.learn(corpus, {"hypernym": dict(islice(gold.items(), 60))}).model.save(tmp_path / "model")
        trained = terms.Finder(corpus, terms.Model.load(tmp_path / "model"))
        for word in list(gold)[60:]:
            assert {it.related for it in trained.find(word, "hypernym", top=4)} == gold[word]
        assert terms.Finder(corpus).find(word, "hypernym")[0].related not in gold[word]
        assert trained.find(word, "synonym") == terms.Finder(corpus).find(word, "synonym")


def test_precision_and_f_follow_their_definitions():
    chance = random.Random(0)
    for _ in range(100):
        ranked, gold = (
            chance.sample(range(60), chance.randint(0, 50)),
            set(chance.sample(range(60), chance.randint(1, 20))),
        )
        expected = [len(gold.intersection(ranked[:cut])) / cut for cut in CUTS]
        for length in LENGTHS:
            shown = ranked[: int(np.ceil(length * len(gold)))]
            right = len(gold.intersection(shown))
            expected.append(2 / (len(shown) / right + len(gold) / right) if right else 0)
        assert judge(ranked, gold) == pytest.approx(expected)


def test_the_constant_list_never_sees_the_terms_own_answers(finder):
    gold = {"hypernym": {"anorak": {"jackets"}, "parka": {"jacket"}, "kilt": {"skirt"}, "zebra": {"horse"}}}
    precision = {it.ranking: it.precision for it in terms.evaluate(finder, gold, ranks=["learned"])}
    # For the two jackets, the other's answer ties with horse and skirt, and horse comes first.
    assert (precision["learned"][1], precision["constant"][1], precision["constant"][5]) == (0.75, 0, 0.1)


@pytest.fixture(scope="module")
def dictionary(data, tmp_path_factory):
    """The first part of Webster's."""
    folder = tmp_path_factory.mktemp("dictionary")
    write_corpus(islice(read_passages(data / "terms" / "webster-1913.jsonl.xz"), 20_000), folder)
    with terms.open_corpus(folder) as corpus:
        yield corpus


def test_on_part_of_a_real_dictionary_learned_beats_the_published_ranking(data, dictionary):
    gold = {"synonym": terms.read_pairs(data / "terms" / "paper-words.tsv.gz")["synonym"]}
    found = terms.evaluate(terms.Finder(dictionary), gold, ranks=["learned", "weight-tf"])
    learned, published, _ = (it.precision[10] for it in found)
    assert learned > max(1.5 * published, 0.2)


def test_an_embedding_model_finds_more_where_the_text_is_thin(data, dictionary):
    gold = terms.read_pairs(data / "terms" / "paper-words.tsv.gz")

    def precision(embedding):
        found = terms.evaluate(terms.Finder(dictionary, embedding=embedding), gold, ranks=["learned"])
        return sum(it.precision[20] for it in found if it.ranking == "learned")

    assert precision("Xenova/all-MiniLM-L6-v2") > 1.1 * precision(None) > 0


def test_the_weights_of_words_know_nothing_of_those_held_out():
    statistics = statistics_of([f"A {it} is a {kind}." for kind, own in KINDS.items() for it in own])
    pairs = {"hypernym": {it: {kind} for kind, own in KINDS.items() for it in own}}
    vectors, words = WordVectors(statistics), sorted(pairs["hypernym"])
    whole, part = train_word_weights(statistics, [vectors], words, pairs, [(), {"oak", "elm", "owl"}])
    assert whole.words[:2] == part.words[:2] == ["bird", "tree"]
    assert (whole.counts[:2, 1].tolist(), part.counts[:2, 1].tolist()) == ([3, 2], [2, 0])
    assert [it.prototypes[0].direct[1].any() for it in (whole, part)] == [True, False]
    assert [WordView(whole, vectors, word).offers()[0] for word in ("wren", "oak")] == ["bird", "tree"]
