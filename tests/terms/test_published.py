import math
import random
from collections import Counter

import pytest
from scipy.stats import chi2_contingency

from wosr_kg import terms
from wosr_kg.errors import SourceError, UsageError
from wosr_kg.terms.corpus import write_corpus
from wosr_kg.terms.published.pattern_selection import patterns_in, select
from wosr_kg.terms.published.patterns import Pattern
from wosr_kg.terms.text import Passage


def corpus_of(folder, texts):
    write_corpus([Passage(text, f"line {number}") for number, text in enumerate(texts)], folder)
    return terms.open_corpus(folder)


def test_the_spans_are_those_that_brute_force_finds():
    chance = random.Random(0)
    for _ in range(200):
        snippet = tuple(chance.choices("xyabc", k=chance.randint(2, 12)))
        expected = Counter()
        for start in range(len(snippet)):
            for end in range(start + 2, len(snippet) + 1):
                span = snippet[start:end]
                for x in (at for at, word in enumerate(span) if word == "x"):
                    for y in (at for at, word in enumerate(span) if word == "y"):
                        if min(x, y) <= 2 and abs(x - y) <= 4 and len(span) - max(x, y) <= 3:
                            expected[
                                " ".join({x: "X", y: "Y"}.get(at, it) for at, it in enumerate(span))
                            ] += 1
        assert Counter(patterns_in(snippet, ("x",), ("y",))) == expected


def test_chi_square_is_scipys_and_patterns_of_unrelated_pairs_are_dropped():
    chance = random.Random(1)
    positive, negative = (Counter({f"X {n} Y": chance.randint(1, 50) for n in range(30)}) for _ in range(2))
    selected = select(positive, negative)
    leaning = {it for it in positive if positive[it] / positive.total() >= negative[it] / negative.total()}
    assert {pattern.text for pattern in selected} == leaning != set(positive)
    assert [it.chi_square for it in selected] == sorted((it.chi_square for it in selected), reverse=True)
    for pattern in selected:
        table = [[it[pattern.text], it.total() - it[pattern.text]] for it in (positive, negative)]
        assert pattern.chi_square == pytest.approx(chi2_contingency(table, correction=False).statistic)


@pytest.fixture(scope="module")
def wizards(tmp_path_factory):
    texts = [
        *["A magician or wizard."] * 2,
        "Magician or wizards!",
        "The sorcerer, called magician.",
        "A magician (or sorcerer).",
        "A magician or witch doctor.",
        "A magician or the like.",
        "A magician or magicians.",
        *["A wizard alone."] * 4,
    ]
    model = terms.Model({"synonym": [Pattern("X or Y", 9, 0.25), Pattern("the Y called X", 5, 2.0)]})
    return terms.Finder(corpus_of(tmp_path_factory.mktemp("wizards"), texts), model)


@pytest.mark.parametrize(
    ("rank", "wizard", "sorcerer"),
    [
        ("pf", 1, 2),
        ("tf", 3, 2),
        ("weight-pf", 0.25, 2.25),
        ("weight-tf", 0.75, 2.25),
        # Of 12 passages, 8 hold magician; 6 hold wizard, 2 of them with it; 2 hold sorcerer, both with it.
        ("web-jaccard", 2 / 12, 2 / 8),
        ("web-overlap", 2 / 6, 2 / 2),
        ("web-dice", 4 / 14, 4 / 10),
        ("web-pmi", math.log2(2 * 12 / (8 * 6)), math.log2(2 * 12 / (8 * 2))),
    ],
)
def test_each_ranking_gives_the_score_worked_by_hand(wizards, rank, wizard, sorcerer):
    found = wizards.find("Magician", "synonym", rank=rank)
    scores = {it.related: it.score for it in found}
    assert scores.keys() == {"wizard", "sorcerer", "witch", "witch doctor"}
    assert (scores["wizard"], scores["sorcerer"]) == pytest.approx((wizard, sorcerer))
    assert list(scores.values()) == sorted(scores.values(), reverse=True)
    assert [it.rank for it in found] == [1, 2, 3, 4]


def test_the_evidence_is_the_snippet_of_the_weightiest_pattern(wizards):
    (best,) = wizards.find("magician", "synonym", rank="weight-tf", top=1)
    assert vars(best.evidence) == {
        "patterns": ("the Y called X", "X or Y"),
        "snippet": "The sorcerer, called magician.",
        "source": "line 3",
    }


def test_a_relation_without_patterns_is_refused(wizards):
    with pytest.raises(UsageError, match="no hyponym patterns"):
        wizards.find("magician", "hyponym", rank="pf")


def test_a_planted_pattern_is_learned_and_weighed_by_its_f_measure(tmp_path):
    names = [f"{a}{b}o" for a in "bdfgklmnpr" for b in ("al", "im", "un", "ek")]
    related = {name: {f"{name}x", f"{name}z"} for name in names}
    texts = [f"{name} alias {name}x" for name in names]
    texts += [f"{name} beside {other}{end}" for name in names for other in names for end in "xz"]
    with corpus_of(tmp_path / "corpus", texts) as corpus:
        learned = terms.learn(corpus, {"synonym": related})
    best = learned.model.patterns["synonym"][0]
    assert (best.text, best.weight) == ("X alias Y", pytest.approx(2 * 1 * 0.5 / 1.5))
    assert "X beside Y" not in [pattern.text for pattern in learned.model.patterns["synonym"]]
    assert [notice.code for notice in learned.notices] == ["shipped-ranker"]


def test_pairs_that_never_meet_are_refused(finder):
    with pytest.raises(SourceError, match="nothing to learn"):
        terms.learn(finder.corpus, {"synonym": {"quark": {"gluon"}}})
